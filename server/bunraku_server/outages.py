"""Failures of the database itself, such as a full disk or a lost connection."""

import sqlite3

from sqlalchemy import exc

DATABASE_FAILURES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, sqlite3.OperationalError)


def database_failure(error: Exception) -> str:
    """The driver's first line. The rest may quote a statement."""
    cause = str(error.orig if isinstance(error, exc.DBAPIError) else error).strip().partition("\n")[0]
    return f"the database failed: {cause}"
