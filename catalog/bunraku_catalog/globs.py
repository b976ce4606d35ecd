"""Patterns for a file's name, as Ruby's `File.fnmatch` reads them. Python's differ: to it `[^a]` matches `a`."""

import re
from functools import lru_cache

_MEMBER = r"\\.|[^\]\\]"
_TOKEN = re.compile(rf"\[([!^]?)((?:{_MEMBER})*)\]|\*+|\\?.", re.DOTALL)
_RANGE = re.compile(rf"({_MEMBER})(?:-({_MEMBER}))?", re.DOTALL)
# A bracket that is never closed matches nothing, and a backslash at the end is dropped.
_SPECIAL = {"?": ".", "[": "(?!)", "\\": ""}


def name_matches(name: str, pattern: str, dots: bool = False) -> bool:
    """Without `dots`, no wildcard matches a leading dot."""
    if not dots and name.startswith(".") and not pattern.startswith((".", "\\.")):
        return False
    return _compiled(pattern).fullmatch(name) is not None


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = [""]
    for token in _TOKEN.finditer(pattern):
        if token[0][0] == "*":
            pieces.append("")
        else:
            pieces[-1] += _translated(token)
    # What stands between two stars is taken at its first place for good, so no pattern can make a match slow.
    first, *others = pieces
    between = "".join(f"(?>.*?{piece})" for piece in others[:-1])
    return re.compile(first + between + "".join(f".*{last}" for last in others[-1:]), re.DOTALL)


def _translated(token: re.Match[str]) -> str:
    if token[2] is None:
        return _SPECIAL.get(token[0], re.escape(token[0][-1]))
    members = ""
    for low, high in ((low[-1], (high or low)[-1]) for low, high in _RANGE.findall(token[2])):
        members += re.escape(low) + "-" * (low < high) + re.escape(high)
    if not members:
        return "." if token[1] else "(?!)"
    return f"[{'^' * bool(token[1])}{members}]"
