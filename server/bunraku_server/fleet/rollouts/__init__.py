"""Moves an environment to a new commit, some nodes at a time."""
