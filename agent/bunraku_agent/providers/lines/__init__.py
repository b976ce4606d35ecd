"""Types whose resources are lines or entries of a text file."""
