"""The root of every error that is the user's to mend. Anything else is a bug, and keeps its traceback."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

# Programs match these, so none is ever renamed. docs/troubleshooting.md says what each means.
Code = Literal[
    "error",
    "syntax",
    "unknown_variable",
    "unknown_function",
    "unknown_class",
    "unknown_type",
    "unknown_parameter",
    "missing_parameter",
    "type_mismatch",
    "duplicate_declaration",
    "missing_relationship_target",
    "key_not_found",
    "fail",
    "template",
    "ruby",
    "limit",
    "no_store",
]

_MOST_PROBLEMS_SHOWN = 20


class Location(NamedTuple):
    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class BunrakuError(Exception):
    """Shown as a message, with exit status 1. The message never holds a secret."""

    code: Code = "error"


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
