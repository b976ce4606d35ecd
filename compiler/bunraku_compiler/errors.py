"""Errors in users' code, and how they are shown."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import Self, TypeAlias

from bunraku_catalog.errors import BunrakuError, Code, Location

_SECRET_LITERAL = re.compile(r"""(Sensitive(?:\.new)?\(\s*(['"]))(.*?)(?=(?<!\\)\2|$)""")
_SHOWN_WIDTH = 160
_SHOWN_FRAMES = 24


class Source:
    """The text of a file. It pickles without it, so that one cached tree serves every file with the same content."""

    __slots__ = ("_line_starts", "path", "templates", "text")

    def __init__(self, path: str = "", text: str = "", templates: frozenset[str] = frozenset()) -> None:
        self.path = path
        self.text = text
        self.templates = templates  # its literal strings that look like templates
        self._line_starts: list[int] = []

    def __reduce__(self) -> tuple[type["Source"], tuple[str, str, frozenset[str]]]:
        return Source, ("", "", self.templates)

    def line_of(self, offset: int) -> int:
        if not self._line_starts:
            self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        return bisect_right(self._line_starts, offset)

    def locate(self, offset: int) -> Location:
        line = self.line_of(offset)
        return Location(self.path, line, offset - self._line_starts[line - 1] + 1)

    def offset_of(self, line: int, column: int = 1) -> int:
        self.line_of(0)
        return self._line_starts[max(min(line, len(self._line_starts)), 1) - 1] + column - 1


Position: TypeAlias = tuple[Source, int]


def locate(position: Position) -> Location:
    return position[0].locate(position[1])


class CompileError(BunrakuError):
    """Raised where a fault is known, and located by the nearest syntax node on its way out."""

    def __init__(self, message: str, position: Position | None = None, *, code: Code | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.message = message
        self.position = position
        # What led here, innermost first.
        self.frames: list[tuple[str, Position | None]] = []
        self.traced = False
        self.secrets: Iterable[str] = ()

    def __reduce__(self) -> tuple[type[BunrakuError], tuple[str], dict[str, Code]]:
        return BunrakuError, (str(self),), {"code": self.code}

    def at(self, position: Position | None) -> Self:
        self.position = self.position or position
        return self

    def coded(self, code: Code) -> Self:
        """Gives it a code, unless it has one that says more."""
        if self.code == "error":
            self.code = code
        return self

    def within(self, description: str, position: Position | None = None) -> Self:
        self.frames.append((description, position))
        return self

    @property
    def location(self) -> Location | None:
        return locate(self.position) if self.position else None

    @property
    def detail(self) -> str:
        """What is shown below the message: the line of code, and what led there."""
        return conceal("\n".join(self._detail_lines()), self.secrets)

    def __str__(self) -> str:
        heading = f"{self.location}: {self.message}" if self.position else self.message
        return conceal("\n".join([heading, *self._detail_lines()]), self.secrets)

    def _detail_lines(self) -> list[str]:
        excerpt = _excerpt(self.position) if self.position else []
        frames = [f"  {text} at {locate(position)}" if position else f"  {text}" for text, position in self.frames]
        if len(frames) > _SHOWN_FRAMES:
            half = _SHOWN_FRAMES // 2
            frames[half:-half] = [f"  ... {len(frames) - 2 * half} more"]
        return excerpt + frames


class BadArgument(CompileError):
    """A call that fits none of a function's signatures, or names no function."""

    code = "type_mismatch"


class KeyNotFound(CompileError):
    """A lookup that found no value, and has no default."""

    code = "key_not_found"


def conceal(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[redacted]")
    return text.encode(errors="backslashreplace").decode()


def _excerpt(position: Position) -> list[str]:
    source, offset = position
    _, line, column = source.locate(offset)
    text = source.text[offset - column + 1 :].partition("\n")[0].rstrip().replace("\t", " ")
    if not text:
        return []
    text = _SECRET_LITERAL.sub(lambda found: found[1] + "*" * len(found[3]), text)
    start = max(column - _SHOWN_WIDTH + 20, 0)
    gutter = " " * len(str(line))
    return [f"  {line} | {text[start : start + _SHOWN_WIDTH]}", f"  {gutter} | {' ' * (column - 1 - start)}^"]


def did_you_mean(name: str, known: Iterable[str], prefix: str = "") -> str:
    """A sentence to append to a message, or nothing."""
    from difflib import get_close_matches

    return "".join(f" Did you mean '{prefix}{close}'?" for close in get_close_matches(name[:200], set(known), 1, 0.7))
