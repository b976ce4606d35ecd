"""The compiler: Puppet code and a node's facts in, a catalog out."""
