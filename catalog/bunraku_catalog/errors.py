"""The root of every error that is the user's to mend. Anything else is a bug, and keeps its traceback."""

from collections.abc import Sequence
from typing import NamedTuple

_MOST_PROBLEMS_SHOWN = 20


class Location(NamedTuple):
    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class BunrakuError(Exception):
    """Shown as a message, with exit status 1. The message never holds a secret."""


class DataError(BunrakuError):
    """A fault in YAML, JSON or HOCON. The message follows "it is", and never quotes the data."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(f"at line {line}, it is {message}" if line else f"it is {message}")
        self.message = message
        self.line = line
        self.column = column


def refuse_all(problems: Sequence[str]) -> None:
    """Raises one error that lists the problems, if there are any."""
    if problems:
        more = len(problems) - _MOST_PROBLEMS_SHOWN
        raise BunrakuError("\n".join([*problems[:_MOST_PROBLEMS_SHOWN], *([f"and {more} more"] if more > 0 else [])]))
