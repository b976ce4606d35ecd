"""The type file, and the types that make or remove files."""
