"""A whole site on real Forge modules, and Puppet 7's catalog for each of its nodes."""
