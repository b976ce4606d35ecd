"""Opening a database, and its Alembic revisions."""
