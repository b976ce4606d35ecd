"""Ruby's string methods that Python has no twin of."""

import re
from collections.abc import Callable, Iterator

from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.text import BLANKS

_WRAPS = {"9": ("0", "1"), "z": ("a", "a"), "Z": ("A", "A")}


def character_set(specification: str) -> tuple[str, bool]:
    """The characters of a `tr` set such as `^a-z`, and whether it is negated."""
    negated = len(specification) > 1 and specification[0] == "^"

    def expand(found: re.Match[str]) -> str:
        if found[3]:
            return found[3]
        if found[1] > found[2]:
            raise CompileError(f"'{found[0]}' is not a range of characters")
        return "".join(map(chr, range(ord(found[1]), ord(found[2]) + 1)))

    return re.sub(r"([^\\])-(.)|\\([-^\\])", expand, specification[negated:], flags=re.DOTALL), negated


def successor(text: str) -> str:
    """`succ`: `az` gives `ba`, and `host09` gives `host10`."""
    places = [index for index, each in enumerate(text) if each.isascii() and each.isalnum()]
    if not places:
        return text[:-1] + chr(min(ord(text[-1]) + 1, 0x10FFFF)) if text else ""
    characters = list(text)
    for index in reversed(places):
        if text[index] not in _WRAPS:
            characters[index] = chr(ord(text[index]) + 1)
            return "".join(characters)
        characters[index] = _WRAPS[text[index]][0]
    characters.insert(places[0], _WRAPS[text[places[0]]][1])
    return "".join(characters)


def string_range(start: str, stop: str, exclusive: bool = False) -> Iterator[str]:
    if len(start) == len(stop) == 1:
        yield from map(chr, range(ord(start), ord(stop) + (not exclusive)))
    elif start <= stop:
        while start and start != stop:
            yield start
            start = successor(start)
            if len(start) > len(stop):
                return
        if start == stop and not exclusive:
            yield start


def basename(path: str, suffix: str = "") -> str:
    name = path.rstrip("/").rpartition("/")[2] or path[:1]
    suffix = extname(name) if suffix == ".*" else suffix
    return name if name == suffix else name.removesuffix(suffix)


def dirname(path: str) -> str:
    folder, slash, _ = (path.rstrip("/") or path[:1]).rpartition("/")
    return re.sub(r"^/+", "/", folder.rstrip("/")) or slash or "."


def extname(path: str) -> str:
    stem, dot, extension = basename(path).lstrip(".").rpartition(".")
    return dot + extension if stem else ""


def chomp(text: str) -> str:
    return text[:-2] if text.endswith("\r\n") else text[:-1] if text.endswith(("\n", "\r")) else text


def capitalize(text: str) -> str:
    return text[:1].title() + text[1:].lower()


TEXT_CHANGES: dict[str, Callable[[str], str]] = {
    "upcase": str.upper,
    "downcase": lambda text: text.replace("\u03a3", "\u03c3").lower(),  # Ruby has no final sigma.
    "capitalize": capitalize,
    "camelcase": lambda text: "".join(map(capitalize, text.split("_"))),
    "strip": lambda text: text.strip(BLANKS),
    "lstrip": lambda text: text.lstrip(BLANKS),
    "rstrip": lambda text: text.rstrip(BLANKS),
    "chomp": chomp,
    "chop": lambda text: text[:-2] if text.endswith("\r\n") else text[:-1],
}
