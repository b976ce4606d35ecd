"""Taking over a Puppet site: its CA, its PuppetDB's data, and a comparison of catalogs."""
