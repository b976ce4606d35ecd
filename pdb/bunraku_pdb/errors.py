"""What the store refuses."""

import reprlib

from bunraku_catalog.errors import BunrakuError

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 80
_BRIEF.maxlevel = 2


class CommandError(BunrakuError):
    """Facts, a catalog or a report that cannot be stored. Nothing of it was."""


class QueryError(BunrakuError):
    """A query that is malformed, or past a limit."""


class QueryTimeout(QueryError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"the query was stopped at its time limit of {seconds:g} s (query_timeout)")


def brief(value: object) -> str:
    """A part of a query, short enough for a message."""
    return _BRIEF.repr(value)
