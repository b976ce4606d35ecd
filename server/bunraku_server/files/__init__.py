"""File serving: mounts, listings and metadata."""
