"""The data types of the Puppet language."""
