"""Runs modules' Ruby code: one bridge to a ruby process, and one shim that stands in for Puppet and Facter there."""
