"""Errors in users' code, and how they are shown."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable
from itertools import takewhile
from operator import eq
from typing import Self, TypeAlias

from bunraku_catalog.errors import BunrakuError, Code, Location

_SECRET_LITERAL = re.compile(r"""(Sensitive(?:\.new)?\(\s*(['"]))(.*?)(?=(?<!\\)\2|$)""")
# A shorter secret is hidden only where it stands alone: hiding every `a` or `1` would leave no message to read.
SHORTEST_CONCEALED = 4
# So many characters in a row that a secret has too are taken to be a part of it.
_PIECE = 12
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
        self.secrets: Collection[str] = ()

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
        # Short secrets are in no line of code, and would hide the numbers of lines.
        secrets = [secret for secret in self.secrets if len(secret) >= SHORTEST_CONCEALED]
        return conceal("\n".join(self._detail_lines()), secrets)

    def __str__(self) -> str:
        message = conceal(self.message, self.secrets)
        heading = f"{conceal(str(self.location), ())}: {message}" if self.position else message
        return f"{heading}\n{detail}" if (detail := self.detail) else heading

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
    """The text with `[redacted]` for each stretch that secrets cover. They may overlap, or be cut short by `...`."""
    spans = []
    is_cut = "..." in text
    for secret in secrets:
        if secret in text:
            pattern = re.escape(secret) if len(secret) >= SHORTEST_CONCEALED else rf"(?<!\w){re.escape(secret)}(?!\w)"
            spans += [found.span() for found in re.finditer(pattern, text)]
        if is_cut and len(secret) > SHORTEST_CONCEALED and secret[:SHORTEST_CONCEALED] in text:
            for found in re.finditer(re.escape(secret[:SHORTEST_CONCEALED]), text):
                start = found.start()
                end = start + len(list(takewhile(bool, map(eq, secret, text[start:]))))
                if "..." in text[max(end - 2, start) : end + 3]:
                    spans.append((start, end))
    parts, shown_from = [], 0
    for start, end in sorted(spans):
        if start >= shown_from:
            parts += [text[shown_from:start], "[redacted]"]
        shown_from = max(shown_from, end)
    return "".join([*parts, text[shown_from:]]).encode(errors="backslashreplace").decode()


def quoted_parts(text: str, secrets: Collection[str]) -> set[str]:
    """The stretches of a text that are parts of secrets."""
    whole = "\0".join(secrets)
    spans: list[list[int]] = []
    for at in range(len(text) - _PIECE + 1):
        if text[at : at + _PIECE] in whole:
            if spans and at <= spans[-1][1]:
                spans[-1][1] = at + _PIECE
            else:
                spans.append([at, at + _PIECE])
    return {text[start:end] for start, end in spans}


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
