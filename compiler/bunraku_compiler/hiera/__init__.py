"""Hiera 5."""
