"""Manifests, and what `puppet apply` does to a host with them."""
