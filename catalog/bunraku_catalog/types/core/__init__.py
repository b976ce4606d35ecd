"""Puppet's own types. No module can replace these."""
