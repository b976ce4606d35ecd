"""Puppet Server, its CA and PuppetDB as one program. Only this package is public."""
