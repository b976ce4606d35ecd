"""How hiera-eyaml writes values in a text: encrypted as ENC[PKCS7,...], and for editing as DEC::PKCS7[...]!."""

import base64
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError

PRIVATE_KEY = "keys/private_key.pkcs7.pem"
PUBLIC_KEY = "keys/public_key.pkcs7.pem"

ENCRYPTED = re.compile(r"ENC\[(?:(\w+),)?([a-zA-Z0-9+/=\s]+?)\]")
# The start of a value, even of one that is damaged further on. Base64 of a PKCS7 message starts with MI.
_ENCRYPTED_START = re.compile(r"ENC\[(?:(?i:PKCS7),|MI)")
_MARKER_START = re.compile(r"DEC(?:\((\d{1,9})\))?::(\w+)\[")
_MARKER_END = "]!"
# What a mistyped marker leaves behind.
_REMAINS = re.compile(r"\bDEC(?:\(\w*\))?(?::+\w*)?\[|(?i:(?::|\bDEC\W{0,12})PKCS7\s*[\[({])|^[^\[]*\]!")
# An editor would change these, or not show them.
_UNEDITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\udc80-\udcff]")
_BLOCK_WIDTH = 60

Transform = Callable[[bytes], bytes]


class TextError(BunrakuError):
    """A fault at a line of the text. The message never quotes it."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(f"line {line}: {message}")
        self.message = message
        self.line = line


class Encrypted(NamedTuple):
    """A PKCS7 value in a text."""

    start: int
    written: str
    message: bytes
    lead: str  # what stands before it on its line
    plain: bytes


class Sealed(NamedTuple):
    """A text whose markers have been encrypted."""

    text: str
    # For each of its lines, the number that it had with the markers.
    source_lines: list[int]
    encrypted: int  # how many values are new or changed


def to_text(data: bytes) -> str:
    """Any bytes survive the way there and back."""
    return data.decode(errors="surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def written(message: bytes, indent: str | None = None, newline: str = "\n") -> str:
    """On one line, or as a block whose later lines have this indent."""
    whole = f"ENC[PKCS7,{base64.b64encode(message).decode()}]"
    if indent is None:
        return whole
    return (newline + indent).join(whole[at : at + _BLOCK_WIDTH] for at in range(0, len(whole), _BLOCK_WIDTH))


def decrypted_values(text: str, decrypt: Transform) -> Iterator[Encrypted]:
    """`decrypt` raises ValueError. That is a fault unless the value is in a comment, where it may be an example."""
    for start in (found.start() for found in _ENCRYPTED_START.finditer(text)):
        lead = _lead(text, start)
        try:
            if not (found := ENCRYPTED.match(text, start)):
                raise ValueError("it is cut short, or holds a character that Base64 has not")
            message = base64.b64decode(found[2])
            value = Encrypted(start, found[0], message, lead, decrypt(message))
        except ValueError as error:
            if not _is_comment(lead):
                raise TextError(f"this value cannot be decrypted: {error}", _line_at(text, start)) from None
        else:
            yield value


def other_methods(text: str) -> set[str]:
    """Such as GPG."""
    return {found[1] for found in ENCRYPTED.finditer(text) if found[1] and found[1].upper() != "PKCS7"}


def replaced(text: str, replacements: Mapping[Encrypted, str]) -> str:
    """The values are in the order of the text."""
    parts = []
    at = 0
    for value, replacement in replacements.items():
        parts += [text[at : value.start], replacement]
        at = value.start + len(value.written)
    return "".join([*parts, text[at:]])


def in_place_of(value: Encrypted, message: bytes, lead: str) -> str:
    """A message in the form that a value had. A block stays one if it still starts its line."""
    if message == value.message and lead == value.lead:
        return value.written
    is_block = "\n" in value.written and lead.isspace()
    return written(message, lead if is_block else None, "\r\n" if "\r\n" in value.written else "\n")


def marker(value: Encrypted, number: int | None = None) -> str | None:
    """None if no marker can hold its text."""
    plain = to_text(value.plain)
    if _MARKER_END in plain or _MARKER_START.search(plain) or _UNEDITABLE.search(plain):
        return None
    return f"DEC{'' if number is None else f'({number})'}::PKCS7[{plain}{_MARKER_END}"


def sealed(text: str, encrypt: Transform, before: Mapping[int, Encrypted], original: str = "") -> Sealed:
    """Encrypts each marker. One that still has the number and the text of a value from `before` gets that back.

    What looks like a part of a marker is refused, as it may be a secret in clear, unless the `original` had it too.
    """
    unused = dict(before)
    old_pieces = {*original.splitlines(), *ENCRYPTED.sub("\n", original).splitlines()}
    examples = {_example(original, found.start()) for found in _MARKER_START.finditer(original)} - {None}
    parts: list[str] = []
    source_lines = [1]
    encrypted = at = 0

    def keep(start: int, end: int) -> None:
        parts.append(text[start:end])
        first = _line_at(text, start)
        for index, piece in enumerate(parts[-1].split("\n")):
            ends_twice = start > 0 and index == 0 and _MARKER_END in piece
            if (ends_twice or _REMAINS.search(piece)) and piece.rstrip("\r") not in old_pieces:
                message = "this looks like a part of a marker, and would be saved in clear. Write DEC::PKCS7[text]!"
                raise TextError(f"{message}, with no ]! in the text", first + index)
        source_lines.extend(range(first + 1, first + 1 + parts[-1].count("\n")))

    for opening in _MARKER_START.finditer(text):
        start = opening.start()
        lead = _lead(text, start)
        if _example(text, start) in examples:
            continue
        keep(at, start)
        plain = _content(text, opening)
        at = opening.end() + len(plain) + len(_MARKER_END)
        old = unused.pop(int(opening[1]), None) if opening[1] else None
        if old and old.plain == to_bytes(plain):
            message = old.message
        else:
            message = encrypt(to_bytes(plain))
            encrypted += 1
        if old:
            parts.append(in_place_of(old, message, lead))
        else:
            follows_chevron = lead.isspace() and text.endswith(">\n", 0, start - len(lead))
            parts.append(written(message, lead if follows_chevron else None))
        source_lines.extend([source_lines[-1]] * parts[-1].count("\n"))
    keep(at, len(text))
    return Sealed("".join(parts), source_lines, encrypted)


def _example(text: str, start: int) -> str | None:
    """A marker in a comment, where it may only tell how to write one."""
    if not _is_comment(_lead(text, start)):
        return None
    return text[start:].partition("\n")[0].rstrip("\r").partition(_MARKER_END)[0]


def _content(text: str, opening: re.Match[str]) -> str:
    if opening[2].upper() != "PKCS7":
        raise TextError("only PKCS7 can be encrypted here", _line_at(text, opening.start()))
    end = text.find(_MARKER_END, opening.end())
    if end < 0 or _MARKER_START.search(text, opening.end(), end):
        raise TextError(f"this marker does not end with {_MARKER_END}", _line_at(text, opening.start()))
    return text[opening.end() : end]


def _lead(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset].rpartition("\r")[2]


def _is_comment(lead: str) -> bool:
    """A # after a quote may be inside a string."""
    return re.match(r"""\ufeff?(?:[^"'\[]*\s)?#""", lead) is not None


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
