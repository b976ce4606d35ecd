"""Puppet Server's routes. Who may call each is in `access`."""
