"""Small kinds of value, and helpers for arrays and hashes.

A list or dict stands for one Ruby object. Code can tell: to_yaml writes an anchor where one occurs twice, and a Ruby
function can change one in place. So they are shared where Puppet shares them, and `copied` where it copies.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TypeGuard

from bunraku_catalog.values import Symbol as Symbol
from bunraku_catalog.values import Value, from_key, to_key
from bunraku_compiler.errors import CompileError

MIN_INTEGER, MAX_INTEGER = -(2**63), 2**63 - 1

_NUMBER = re.compile(r"[ \t]*([-+]?)[ \t]*(?:(0[xX][0-9A-Fa-f]+)|([0-9]+)((?:\.[0-9]+)?(?:[eE]-?[0-9]+)?))[ \t]*")


class Marker(Enum):
    """A value that stands only for itself, such as `default`."""

    DEFAULT = "default"
    # Never a value: stands for "there is none" where None would mean undef.
    MISSING = "missing"

    def __str__(self) -> str:
        return self.value


DEFAULT, MISSING = Marker.DEFAULT, Marker.MISSING


@dataclass(frozen=True, slots=True, eq=False)
class Iterator:
    """What `reverse_each`, `step` and `tree_each` give without a block."""

    items: Callable[[], Iterable[Value]]

    def __str__(self) -> str:
        return "Iterator-Value"


def is_true(value: object) -> bool:
    return value is not None and value is not False


def is_number(value: object) -> TypeGuard[int | float]:
    return type(value) is int or type(value) is float


def parse_number(text: str) -> int | float | None:
    """The number that a string spells in Puppet's syntax."""
    if len(text) > 400 or not (found := _NUMBER.fullmatch(text)):
        return None
    sign, hexadecimal, digits, fraction = found.groups()
    number: int | float
    if hexadecimal:
        number = int(hexadecimal, 16)
    elif fraction:
        number = float(digits + fraction)
        if number == float("inf"):
            return None
    elif digits.startswith("0") and not set(digits).isdisjoint("89"):
        return None
    else:
        number = int(digits, 8 if digits.startswith("0") else 10)
    return -number if sign == "-" else number


def copied(value: Value) -> Value:
    """The value with every array and hash in it made anew."""
    kind = type(value)
    if kind is not list and kind is not dict:
        return value
    copy = value.copy()
    for place, item in enumerate(value) if kind is list else value.items():
        if type(item) is dict or type(item) is list:
            copy[place] = copied(item)
    return copy


def flatten(values: Iterable[Value]) -> list[Value]:
    flat: list[Value] = []
    for value in values:
        if type(value) is list:
            flat += flatten(value)
        else:
            flat.append(value)
    return flat


def pairs_of(table: dict[Value, Value]) -> list[list[Value]]:
    return [[from_key(key), value] for key, value in table.items()]


def as_array(value: object) -> list[Value]:
    """A hash gives its pairs, and any other single value is wrapped."""
    return value if type(value) is list else pairs_of(value) if type(value) is dict else [value]


def keys_of(table: dict[Value, Value]) -> list[Value]:
    return [from_key(key) for key in table]


def hash_of(items: list[Value]) -> dict[Value, Value]:
    """A hash from [key, value] pairs, or from keys and values in turn."""
    if all(type(item) is list and len(item) == 2 for item in items):
        return {to_key(key): value for key, value in items}
    if len(items) % 2:
        raise CompileError("An array becomes a hash only if it holds [key, value] pairs, or keys and values in turn")
    return dict(zip(map(to_key, items[::2]), items[1::2], strict=True))


def grafted(tree: object, path: Sequence[Value], leaf: object) -> Value:
    """A copy of nested hashes, with `leaf` at the end of `path`."""
    if not path:
        return leaf
    table = tree if type(tree) is dict else {}
    return table | {path[0]: grafted(table.get(path[0]), path[1:], leaf)}


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def from_bytes(data: bytes) -> str:
    """Bytes that are not UTF-8 are kept, and refused only if they reach a catalog as text."""
    return data.decode(errors="surrogateescape")
