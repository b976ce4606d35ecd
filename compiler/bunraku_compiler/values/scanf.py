"""Ruby's `scanf`."""

import re
from collections.abc import Callable

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.sprintf import strict_integer

_PART = re.compile(r"%(\*?)([0-9]{0,9})(\[\^?(?:\[:\w+:\]|[^\]])+\]|.)|\s+|.", re.DOTALL)
_CONVERSIONS: dict[str, tuple[str, Callable[[str], Value]]] = {
    **dict.fromkeys("du", (r"[-+]?\d{1,400}", int)),
    **dict.fromkeys("xX", (r"[-+]?(?:0[xX])?\h{1,400}", lambda text: int(text, 16))),
    **dict.fromkeys("aAeEfFgG", (r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", float)),
    "i": (r"[-+]?(?:0[xX]\h{1,99}|0[0-7]{0,99}|\d{1,99})", strict_integer),
    "o": (r"[-+]?[0-7]{1,400}", lambda text: int(text, 8)),
    "s": (r"\S+", str),
}


def scanf(text: str, template: str) -> list[Value]:
    """The values read before the first part of the template that does not fit."""
    values = []
    for part in _PART.finditer(template):
        skip, width, letter = part.groups()
        if letter in (None, "%"):
            wanted = letter or part[0].strip()
            text = text.lstrip()
            if not text.startswith(wanted):
                break
            text = text[len(wanted) :]
            continue
        if letter == "c" or (letter.startswith("[") and len(letter) > 1):
            pattern, convert = "(?m).+" if letter == "c" else f"{letter}+", _CONVERSIONS["s"][1]
            width = width or ("1" if letter == "c" else "")
        elif letter in _CONVERSIONS:
            (pattern, convert), text = _CONVERSIONS[letter], text.lstrip()
        else:
            raise CompileError(f"scanf() has no conversion '{part[0]}'")
        if not (found := Regexp(pattern).pattern.match(text[: int(width)] if width else text)):
            break
        text = text[found.end() :]
        values += [] if skip else [convert(found[0])]
    return values
