"""Failures of the database itself, such as a full disk or a lost connection."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exc

from bunraku_catalog.errors import BunrakuError

DATABASE_FAILURES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, sqlite3.OperationalError)


def database_failure(error: Exception) -> str:
    """The driver's first line. The rest may quote a statement."""
    cause = str(error.orig if isinstance(error, exc.DBAPIError) else error).strip().partition("\n")[0]
    return f"the database failed: {cause}"


@contextmanager
def worded_failures() -> Iterator[None]:
    """For commands, which end with a message."""
    try:
        yield
    except DATABASE_FAILURES as error:
        raise BunrakuError(database_failure(error)) from None
    except (exc.DatabaseError, sqlite3.DatabaseError) as error:
        # The class itself stands for a damaged file. Its subclasses are our own bugs.
        if type(getattr(error, "orig", error)) is not sqlite3.DatabaseError:
            raise
        raise BunrakuError(f"{database_failure(error)}. Restore it from a backup") from None
