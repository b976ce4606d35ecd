"""The type package, and the package managers."""
