"""JSON text that both databases can hold: exact integers of any size, and no NUL."""

import hashlib
import json
import re
from typing import TYPE_CHECKING, NamedTuple

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json

if TYPE_CHECKING:
    from typing_extensions import Buffer

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Each digit becomes 0, and whatever can stand before an integer becomes a colon.
_SHAPES = bytes.maketrans(b"123456789,[- \t\r\n", b"0" * 9 + b":" * 7)
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b",{["))
_LONG_INTEGER = b"0" * 19
_CONTAINERS = frozenset({dict, list, tuple})
_DEEPEST = 250  # orjson writes no deeper
_PIECE = 2**18


class Marks(NamedTuple):
    """How often each of these is in JSON text. Together they are about as many as its values."""

    commas: int
    braces: int
    brackets: int


class NestingError(BunrakuError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"it nests more than {limit} deep (max_query_depth)")


def loads(text: str | bytes) -> Json:
    """Raises ValueError for what is not JSON."""
    data = text.encode() if isinstance(text, str) else text
    if not _may_hold_long_integer(data):
        return orjson.loads(data)
    orjson.loads(data)  # It rounds an integer past 64 bits to a float, but it is the stricter judge of the rest.
    try:
        return json.loads(data)
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def _may_hold_long_integer(data: bytes) -> bool:
    shapes = data.translate(_SHAPES)
    return b":" + _LONG_INTEGER in shapes or shapes.startswith(_LONG_INTEGER)


def all_marks(data: bytes | bytearray) -> Marks:
    """Quick, but it counts those inside strings too."""
    marks = data.translate(None, _ALL_BUT_MARKS)  # One pass costs a third of three.
    return Marks(marks.count(b","), marks.count(b"{"), marks.count(b"["))


def marks_outside_strings(data: bytes) -> Marks:
    """It parses nothing, so the memory that it needs does not grow with the number of values."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    outside = bytearray()
    quotes = 0
    for start in range(0, len(unescaped), _PIECE):
        parts = unescaped[start : start + _PIECE].split(b'"')
        outside += b"".join(parts[quotes % 2 :: 2])
        quotes += len(parts) - 1
    return all_marks(outside)


def dumps(value: Json, option: int = 0) -> bytes:
    try:
        data = orjson.dumps(value, option=option)
    except TypeError:
        pass
    else:
        if b"\\u0000" not in data:
            return data
    check_depth(value, _DEEPEST)
    return orjson.dumps(_storable(value), option=option)


def text_of(value: Json) -> str:
    return dumps(value).decode()


def digest(data: "Buffer") -> str:
    # Forty hex digits, as clients expect of PuppetDB's SHA-1, but without its known collisions.
    return hashlib.sha256(data).hexdigest()[:40]


def clean(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def check_depth(value: Json, limit: int) -> None:
    level = [value] if type(value) in _CONTAINERS else []
    for _ in range(limit):
        inside = (each.values() if type(each) is dict else each for each in level)
        if not (level := [item for items in inside for item in items if type(item) in _CONTAINERS]):
            return
    if level:
        raise NestingError(limit)


def _storable(value: Json) -> Json:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, dict):
        return {clean(str(key)): _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    return orjson.Fragment(str(value)) if type(value) is int else value
