"""Commands in: facts, catalogs and reports become rows."""
