"""Finds more than the first syntax error of a manifest, by blanking the statement at fault and parsing again."""

import itertools
import re
from collections.abc import Callable, Iterator

from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.syntax.definitions import Program
from bunraku_compiler.syntax.lexer import tokenize

_OPENERS = ("LPAREN", "_GROUP", "LBRACK", "LISTSTART", "LBRACE", "_CHOICES", "QUOTE")
_CLOSERS = ("_RPAREN", "_RBRACK", "_RBRACE", "_UNQUOTE")
_MOST_ERRORS = 50


def later_errors(source: Source, error: CompileError, parse: Callable[[Source], Program]) -> Iterator[CompileError]:
    """There are none if the brackets or the quotes do not pair up, as any error could then be an echo of the first."""
    starts = _line_starts(source)
    for _ in range(_MOST_ERRORS):
        if error.position is None:
            return
        for start, end in _spans(starts, error.position[1]):
            text = source.text
            blanked = Source(source.path, text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:])
            try:
                parse(blanked)
            except CompileError as later:
                # An error at the very next token is most likely one that the blanking made.
                if later.position and later.position[1] > end:
                    source, error = blanked, later
                    yield later
                    break
            else:
                return
        else:
            return


def _line_starts(source: Source) -> list[tuple[int, int]]:
    """The offset of each line's first token, and how many brackets are open there. The last is the file's end."""
    try:
        tokens = tokenize(source)
    except CompileError:
        return []
    starts, depth = [], 0
    for token in tokens:
        offset = token.position[1]
        if not source.text[source.text.rfind("\n", 0, offset) + 1 : offset].strip("\ufeff \t"):
            starts.append((offset, depth))
        depth += (token.type in _OPENERS) - (token.type in _CLOSERS)
    return [] if depth else [*sorted(starts), (len(source.text), 0)]


def _spans(starts: list[tuple[int, int]], offset: int) -> Iterator[tuple[int, int]]:
    """Runs of whole lines around an offset whose brackets pair up, the smallest first."""
    before = [each for each in starts if each[0] <= offset]
    after = starts[len(before) :]
    depths = itertools.accumulate((depth for _, depth in reversed(before)), min)
    for depth in dict.fromkeys(depths):
        start = next(at for at, each in reversed(before) if each == depth)
        end, depth_there = next((each for each in after if each[1] <= depth), (0, -1))
        if depth_there == depth:
            yield start, end
