"""Errors on their way between the compile and Ruby code."""

from bunraku_catalog.errors import BunrakuError, Code
from bunraku_compiler.errors import BadArgument, CompileError, KeyNotFound, Position
from bunraku_compiler.evaluator.jumps import Break, Jump, NotFound
from bunraku_ruby.errors import RubyError
from bunraku_ruby.fork import Raise

NOT_FOUND = "Bunraku::Functions::NotFound"


class RubyFailure(CompileError):
    """A Ruby exception as an error of the compile. Ruby code further out gets the exception itself."""

    code: Code = "ruby"

    def __init__(self, message: str, cause: RubyError, position: Position | None = None) -> None:
        super().__init__(message, position)
        self.cause = cause


class NotProvided(CompileError):
    """Something that Puppet would do for Ruby code, and bunraku does not. That code cannot rescue it."""

    code: Code = "ruby"

    def __init__(self, part: str) -> None:
        super().__init__(f"{part} is not among the parts of Puppet's Ruby API that bunraku provides")
        self.part = part


class VardirRefused(CompileError):
    """The server may not use its vardir. Ruby code cannot rescue this, as it would go on without its passwords."""


def misused(subject: str, question: object) -> CompileError:
    return BadArgument(f"Ruby code asked the {subject} for '{question}' with arguments of the wrong type")


def in_ruby(error: Exception, position: Position | None) -> Raise | None:
    """The exception that Puppet would raise in the Ruby code that runs at `position`."""
    match error:
        case RubyFailure():
            return Raise("Puppet::Error", error.message, error.cause)
        case VardirRefused():
            return None
        case NotProvided():
            return Raise("Bunraku::Unsupported", error.part)
        case KeyNotFound() if error.position in (None, position):
            return Raise("Puppet::DataBinding::LookupError", error.message)
        case BadArgument() if error.position in (None, position):
            return Raise("ArgumentError", error.message)
        case CompileError():
            return Raise("Puppet::PreformattedError", error.message)
        case BunrakuError():
            return Raise("Puppet::Error", str(error))
        case NotFound():
            return Raise(NOT_FOUND, "not_found")
        case Break():
            return Raise("StopIteration", "break")
        case Jump():
            return Raise("Bunraku::Channel::Jump", "next or return")
    return None
