"""Values on their way between Python code and the compile. Each crossing copies, so neither can change the other's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePath
from typing import Any, Generic, TypeVar

from bunraku_catalog import values
from bunraku_catalog.values import REDACTED, Binary, HashKey, Value, from_key, to_key
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import MAX_INTEGER, MIN_INTEGER
from bunraku_compiler.values.secrets import note_unwrapped

_Held = TypeVar("_Held", covariant=True)

# The compiler's own kinds of value, such as a Timestamp or a reference, pass through Python code untouched.
_PASSING = ("bunraku_catalog.values", "bunraku_compiler.values.", "bunraku_compiler.datatypes.")


class Sensitive(Generic[_Held]):
    """A secret. It is kept out of logs, reports, queries and errors."""

    __slots__ = ("_value",)

    def __init__(self, value: _Held) -> None:
        self._value = value

    def unwrap(self) -> _Held:
        note_unwrapped(self._value)
        return self._value

    def __repr__(self) -> str:
        return REDACTED

    def __format__(self, format_spec: str) -> str:
        raise CompileError('A Sensitive cannot be part of a text. Write Sensitive(f"...{secret.unwrap()}...")')

    def __str__(self) -> str:
        return format(self)


@dataclass(frozen=True)
class Deferred:
    """A call of a function that the agent makes, on the node."""

    name: str
    arguments: Sequence[object] = ()

    def __format__(self, format_spec: str) -> str:
        raise CompileError("A Deferred has no value yet, so it cannot be part of a text. Defer sprintf as well")

    def __str__(self) -> str:
        return format(self)


class Convertible:
    """Something of the Python API that stands for a value of Puppet's."""

    __slots__ = ()

    def _as_value(self) -> Value:
        raise NotImplementedError


def to_python(value: Value) -> Any:
    kind = type(value)
    if kind is list:
        return [to_python(item) for item in value]
    if kind is dict:
        return {_python_key(key): to_python(item) for key, item in value.items()}
    if kind is values.Sensitive:
        return Sensitive(to_python(value.value))
    if kind is values.Deferred:
        return Deferred(value.name, to_python(value.arguments))
    return value.data if kind is Binary else value


def _python_key(key: object) -> Value:
    return key.value if type(key) is HashKey and type(key.value) in (bool, float) else key


def to_puppet(value: object) -> Value:
    if value is None or type(value) in (str, bool, float):
        return value
    if isinstance(value, Convertible):
        return value._as_value()
    if type(value).__module__.startswith(_PASSING):
        return value
    match value:
        case Enum():
            return to_puppet(value.value)
        case int() if not MIN_INTEGER <= value <= MAX_INTEGER:
            raise CompileError("An Integer must fit in 64 bits")
        case int():
            return int(value)
        case str() | PurePath():
            return str(value)
        case bytes():
            return Binary(value)
        case list() | tuple() | range():
            return [to_puppet(item) for item in value]
        case Mapping():
            return {to_key(to_puppet(from_key(key))): to_puppet(item) for key, item in value.items()}
        case Sensitive():
            inner = to_puppet(value._value)
            return inner if type(inner) is values.Sensitive else values.Sensitive(inner)
        case Deferred(name=str(), arguments=list() | tuple()):
            return values.Deferred(value.name, to_puppet(value.arguments))
        case Deferred():
            raise CompileError("Deferred takes the name of a function and a list of arguments")
    hint = " It has no order: use sorted()." if isinstance(value, set | frozenset) else ""
    raise CompileError(f"Puppet has no value for a Python {type(value).__name__}.{hint}")
