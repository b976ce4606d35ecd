"""Each module has the pages of one subject."""
