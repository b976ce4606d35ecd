"""Whole runs: applying a catalog, with targets, plans and pruning around the transaction."""
