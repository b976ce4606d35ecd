"""The transaction, which orders a catalog's resources, applies them and reports what happened."""
