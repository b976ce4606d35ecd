"""What can go wrong in running Ruby code."""

from collections.abc import Sequence

from bunraku_catalog.errors import BunrakuError, Code, Location


class RubyError(BunrakuError):
    """An exception that Ruby code raised and did not rescue."""

    code: Code = "ruby"

    def __init__(self, message: str, class_name: str, backtrace: Sequence[Location], number: int) -> None:
        super().__init__(message)
        self.message = message
        self.class_name = class_name
        self.backtrace = backtrace  # innermost first, without the shim's own frames
        self.number = number  # by which its process knows the exception


class RubyUnavailable(BunrakuError):
    """Ruby is not installed, or its process has ended. No Ruby code can rescue this."""

    code: Code = "ruby"


class RubyTimeout(RubyUnavailable):
    """Ruby code took too long, and its process was killed."""

    code: Code = "limit"
