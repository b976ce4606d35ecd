"""Moving a site: in from Puppet, between databases, and through a backup."""
