"""What goes wrong on a node."""

import re

from bunraku_catalog.errors import BunrakuError


class Invalid(BunrakuError):
    """A resource that cannot be applied as it is written. `attribute` is set when one value alone is at fault."""

    def __init__(self, message: str, attribute: str | None = None) -> None:
        super().__init__(message)
        self.attribute = attribute


class Failure(BunrakuError):
    """Reading or changing the host failed. It fails one resource, and the run goes on."""


class CannotStart(Failure):
    """A program is missing, or may not be run."""


class TimedOut(Failure):
    pass


class Unfinished(BunrakuError):
    """A plan, a prune or a destroy was refused, or failed. The message says what became of the run."""


class Interrupted(BaseException):
    """A signal ended the run. Like KeyboardInterrupt, it passes every handler of errors."""


def without_credentials(text: str) -> str:
    """Less the user and password of each URL in it."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def describe(error: BunrakuError | OSError) -> str:
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        return f"{path}: {error.strerror}" if path else error.strerror
    return str(error)
