"""Finds more than the first syntax error of a file, by blanking the statement or tag at fault and parsing again."""

import itertools
import re
from collections.abc import Callable, Iterator

from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.syntax.definitions import Program
from bunraku_compiler.syntax.lexer import tokenize

_MOST_ERRORS = 50
# By what a tag's code looks like, sound code that opens the same kind of block.
_OPENERS = {r":\s*\{$": "1:{", r"\bcase\b": "case 1{", r"\belsif\b": "elsif 1{", r"\belse\b": "else{", "": "if 1{"}
_TAG = re.compile(r"<%(?![%#])[-=]?(.*?)-?%>", re.DOTALL)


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


def later_template_errors(
    source: Source, error: CompileError, parse: Callable[[Source], Program]
) -> Iterator[CompileError]:
    """The tag at fault gives way to one that opens and closes the same blocks."""
    for _ in range(_MOST_ERRORS):
        offset = error.position[1] if error.position else -1
        tag = next((each for each in _TAG.finditer(source.text) if each.start() <= offset < each.end()), None)
        if tag is None or (stand_in := _stand_in(tag)) is None:
            return
        source = Source(source.path, source.text[: tag.start()] + stand_in + source.text[tag.end() :])
        try:
            parse(source)
        except CompileError as later:
            if not later.position or later.position[1] < tag.end():
                return
            yield (error := later)
        else:
            return


def _stand_in(tag: re.Match[str]) -> str | None:
    """Of the tag's own length and lines. None if it is not plain which blocks the tag was to open or close."""
    code, blank = tag[1].strip(), re.sub(r"[^\n]", " ", tag[0])
    braces = re.sub(r"[^{}]", "", code)
    while "{}" in braces:
        braces = braces.replace("{}", "")
    opener = next(text for pattern, text in _OPENERS.items() if re.search(pattern, code))
    start = f"<%{'-' * tag[0].startswith('<%-')}{braces.replace('{', opener)}"
    end = "-%>" if tag[0].endswith("-%>") else "%>"
    if braces.count("{") > 1 or "\n" in blank[: len(start)] or len(blank) < len(start + end):
        return None
    return f"{start}{blank[len(start) : -len(end)]}{end}"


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
        depth += token.nesting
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
