"""Puppet's functions."""
