"""Finding code by name."""
