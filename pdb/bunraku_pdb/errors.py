"""What the store refuses."""

import reprlib

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wording import some_of

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 80
_BRIEF.maxlevel = 2


class CommandError(BunrakuError):
    """Facts, a catalog or a report that cannot be stored. Nothing of it was."""


class LostSecrets(BunrakuError):
    """Some exported resources were encrypted under a key that is gone. `readable` is the JSON of the others."""

    def __init__(self, exporters: list[str], readable: bytes) -> None:
        super().__init__(
            f"secrets that {some_of(exporters, 5)} exported were encrypted under another CA's key. "
            "Run the agent there, so that they are exported again, or deactivate the exporter"
        )
        self.readable = readable

    def __reduce__(self) -> tuple[type[BunrakuError], tuple[str]]:
        return BunrakuError, (str(self),)


class QueryError(BunrakuError):
    """A query that is malformed, or past a limit. `about` is the name at fault, and `span` its place in PQL text."""

    def __init__(self, message: str, *, about: object = None, span: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.about = about
        self.span = span


class Withheld(QueryError):
    """A query names a field that its caller may not read."""


class QueryTimeout(QueryError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"the query was stopped at its time limit of {seconds:g} s (query_timeout)")


def brief(value: object) -> str:
    """A part of a query, short enough for a message."""
    return _BRIEF.repr(value)
