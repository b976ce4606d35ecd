"""How PostgreSQL orders, searches and prints jsonb, for SQLite to do the same."""

from decimal import Decimal

from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import text_of

_INVERTED = bytes(range(255, -1, -1))


def sort_key(value: Json) -> bytes:
    """Bytes that order as null, strings, numbers, booleans, arrays, objects, and are equal for equal values."""
    # PostgreSQL puts an empty array first of all, unless it is inside another value.
    return b"\0" if value == [] else _key(value)


def jsonb_text(value: Json) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(jsonb_text, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{text_of(name)}: {jsonb_text(value[name])}" for name in _names(value)) + "}"
    return format(Decimal(text_of(value)), "f") if isinstance(value, float) else text_of(value)


def contains(value: Json, part: Json) -> bool:
    if isinstance(part, list):
        return isinstance(value, list) and all(any(contains(item, each) for item in value) for each in part)
    if isinstance(part, dict):
        return isinstance(value, dict) and all(name in value and contains(value[name], part[name]) for name in part)
    return _key(value) == _key(part)


def _names(value: dict[str, Json]) -> list[str]:
    return sorted(value, key=lambda name: (len(name.encode()), name))


def _key(value: Json) -> bytes:
    match value:
        case None:
            return b"\1"
        case str():
            return b"\2" + value.encode() + b"\0"
        case bool():
            return b"\4" + bytes([value])
        case list():
            return b"\5" + len(value).to_bytes(4) + b"".join(map(_key, value))
        case dict():
            return b"\6" + len(value).to_bytes(4) + b"".join(_key(name) + _key(value[name]) for name in _names(value))
    return b"\3" + _number_key(Decimal(repr(value)))


def _number_key(number: Decimal) -> bytes:
    if not number:
        return b"\1"
    digits = bytes(48 + digit for digit in number.as_tuple().digits).rstrip(b"0")
    size = (number.adjusted() + 2**15).to_bytes(2) + digits + b"\0"
    return b"\2" + size if number > 0 else b"\0" + size.translate(_INVERTED)
