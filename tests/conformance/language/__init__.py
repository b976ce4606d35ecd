"""Small manifests, and what Puppet 7 and 8 compile them to."""
