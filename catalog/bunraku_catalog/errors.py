"""The root of every error that is the user's to mend. Anything else is a bug, and keeps its traceback."""

from typing import NamedTuple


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
