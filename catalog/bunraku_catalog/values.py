"""Values that JSON lacks. All others are Python's own None, bool, int, float, str, list and dict."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias

# A value whose kind is checked at run time, where mypy cannot follow. Code that assumes nothing takes `object`.
Value: TypeAlias = Any

REDACTED = "Sensitive [value redacted]"


@dataclass(frozen=True, slots=True, repr=False)
class Sensitive:
    value: Value

    def __repr__(self) -> str:
        return REDACTED


@dataclass(frozen=True, slots=True)
class Binary:
    data: bytes


@dataclass(frozen=True, slots=True)
class Symbol:
    """Ruby's. YAML and ERB can make one, but no catalog can hold it."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Deferred:
    """A call for the agent to make. A name that starts with `$` is a variable, and the arguments dig into it."""

    name: str
    arguments: list[Value]


@dataclass(frozen=True, slots=True)
class Opaque:
    """A rich value, such as a Timestamp or a Regexp, still in its wire form."""

    wire: dict[str, Any]

    def __str__(self) -> str:
        return str(self.wire.get("__pvalue", self.wire["__ptype"]))


class HashKey:
    """A key that a dict would refuse (an array, a hash) or confuse with another (1, 1.0 and true)."""

    __slots__ = ("_identity", "value")

    def __init__(self, value: Value) -> None:
        self.value = value
        self._identity = identity(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HashKey) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"HashKey({self.value!r})"


def identity(value: Value) -> object:
    """Hashable, and equal exactly for values that are the same hash key."""
    kind = type(value)
    if kind is str or kind is int:
        return value
    if kind is list:
        return kind, tuple(map(identity, value))
    if kind is dict:
        return kind, frozenset((key, identity(item)) for key, item in value.items())
    if kind is Sensitive:
        return kind, identity(value.value)
    if kind is Deferred:
        return kind, value.name, identity(value.arguments)
    if kind is Opaque:
        return kind, identity(value.wire)
    return kind, value


def to_key(value: Value) -> Hashable:
    """What stands for `value` as the key of a dict. Strings, integers and undef stand for themselves."""
    return value if type(value) is str or type(value) is int or value is None else HashKey(value)


def from_key(key: Hashable) -> Value:
    return key.value if isinstance(key, HashKey) else key


def flattened(value: Value) -> list[Value]:
    """An attribute that takes one value or an array of them, as a flat list."""
    if type(value) is list:
        return [leaf for item in value for leaf in flattened(item)]
    return [] if value is None else [value]
