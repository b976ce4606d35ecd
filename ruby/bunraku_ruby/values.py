"""Values on their way to and from Ruby: JSON, with a tagged object for whatever JSON lacks.

Arrays and hashes keep their identity. Both sides number them in the order in which they first cross, and after that
refer to them by number. So what Ruby changes in place is changed in the Python object too, until `Exchange.undo`.
The other half is shim/bunraku/values.rb.
"""

import base64
import math
from dataclasses import dataclass, field
from typing import TypeAlias

from bunraku_catalog.values import Binary, Deferred, Sensitive, Value, from_key, to_key
from bunraku_catalog.wire import Json

TAG = "\0"

_Container: TypeAlias = list[Value] | dict[Value, Value]


@dataclass(frozen=True, slots=True)
class RubyObject:
    """An object that has no counterpart in Python. It stays in its process, and can be handed back."""

    number: int
    class_name: str = field(compare=False)
    text: str = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.text


class Exchange:
    """Encodes and decodes the values of one Ruby process. A subclass adds its own kinds of value."""

    def __init__(self) -> None:
        self._containers: list[_Container] = []
        self._numbers: dict[int, int] = {}  # by id()
        self._own: set[int] = set()  # the numbers of the containers that Python made
        self._originals: dict[int, _Container] = {}  # of those that Ruby has changed
        self._held: list[object] = []
        self._held_numbers: dict[int, int] = {}

    def hold(self, thing: object) -> int:
        """A number by which Ruby can refer to something that stays in Python."""
        number = self._held_numbers.setdefault(id(thing), len(self._held))
        if number == len(self._held):
            self._held.append(thing)
        return number

    def encode(self, value: Value) -> Json:
        kind = type(value)
        if kind is str:
            return self.encode_text(value)
        if value is None or kind is int or kind is bool:
            return value
        if kind is list or kind is dict:
            return self._encode_container(value)
        if kind is float and math.isfinite(value):
            return value
        return {TAG: self.tagged(value)}

    def encode_text(self, text: str) -> Json:
        if text.isascii():
            return text
        if text.encode(errors="surrogateescape") == text.encode(errors="ignore"):
            return text
        return {TAG: self.tagged_bytes("bytes", text)}

    def tagged_bytes(self, tag: str, text: str) -> list[Json]:
        return [tag, _to_base64(text.encode(errors="surrogateescape"))]

    def _encode_container(self, container: _Container) -> Json:
        number = self._numbers.get(id(container))
        if number is not None:
            return {TAG: ["same", number]}
        self._own.add(self._register(container))
        if isinstance(container, list):
            return [self.encode(item) for item in container]
        if all(type(key) is str and key.isascii() and key != TAG for key in container):
            return {key: self.encode(item) for key, item in container.items()}
        pairs = [[self.encode(from_key(key)), self.encode(item)] for key, item in container.items()]
        return {TAG: ["hash", pairs]}

    def _register(self, container: _Container) -> int:
        number = self._numbers[id(container)] = len(self._containers)
        self._containers.append(container)
        return number

    def tagged(self, value: Value) -> list[Json]:
        """The tag and the parts of a value that JSON lacks."""
        match value:
            case float():
                return ["float", repr(value)]
            case Sensitive():
                return ["sensitive", self.encode(value.value)]
            case Binary():
                return ["binary", _to_base64(value.data)]
            case Deferred():
                return ["deferred", value.name, self.encode(value.arguments)]
            case RubyObject():
                return ["object", value.number]
        return ["held", self.hold(value), self.encode_text(str(value))]

    def decode(self, data: Json) -> Value:
        kind = type(data)
        if kind is list:
            items: list[Value] = []
            self._register(items)
            items.extend(map(self.decode, data))
            return items
        if kind is not dict:
            return data
        if TAG in data:
            return self.untagged(data[TAG])
        table: dict[Value, Value] = {}
        self._register(table)
        for key, item in data.items():
            table[key] = self.decode(item)
        return table

    def untagged(self, parts: list[Json]) -> Value:
        match parts:
            case ["same", number]:
                return self._containers[number]
            case ["known", number, content]:
                return self._update(number, content)
            case ["hash", pairs]:
                table: dict[Value, Value] = {}
                self._register(table)
                table.update(self._decode_pairs(pairs))
                return table
            case ["value", data]:
                return self.decode(data)
            case ["symbol" | "uri", name]:
                return name
            case ["float", text]:
                return float(text)
            case ["bytes" | "binary string", text]:
                return base64.b64decode(text).decode(errors="surrogateescape")
            case ["sensitive", inner]:
                return Sensitive(self.decode(inner))
            case ["binary", text]:
                return Binary(base64.b64decode(text))
            case ["deferred", name, arguments]:
                return Deferred(name, self.decode(arguments))
            case ["held", number]:
                return self._held[number]
            case ["object", number, class_name, text]:
                return RubyObject(number, class_name, text)
        raise ValueError(f"Ruby sent a {parts[0]}, which this exchange does not know")

    def decode_key(self, data: Json) -> Value:
        return self.decode(data)

    def _decode_pairs(self, pairs: list[Json]) -> dict[Value, Value]:
        return {to_key(self.decode_key(key)): self.decode(item) for key, item in pairs}

    def _update(self, number: int, content: list[Json]) -> _Container:
        """Gives a container that has crossed before the content that it has in Ruby now."""
        container = self._containers[number]
        now = list(map(self.decode, content)) if isinstance(container, list) else self._decode_pairs(content)
        if not _has_same_members(container, now):
            if number in self._own:
                self._originals.setdefault(number, container.copy())
            self.before_change(container, now)
            refill(container, now)
        return container

    def before_change(self, container: Value, content: Value) -> None:
        """Ruby has changed a container in place, and Python's is about to follow."""

    def undo(self) -> None:
        """Takes back Ruby's changes to Python's containers, which may be cached for other nodes."""
        for number, original in self._originals.items():
            refill(self._containers[number], original)
        self._originals.clear()


def _to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _members(container: _Container) -> list[Value]:
    return container if isinstance(container, list) else [*container, *container.values()]


def _has_same_members(before: _Container, after: _Container) -> bool:
    return len(before) == len(after) and all(map(_is_same, _members(before), _members(after)))


def _is_same(before: Value, after: Value) -> bool:
    if before is after:
        return True
    return type(before) is type(after) and type(before) not in (list, dict) and bool(before == after)


def refill(container: _Container, content: Value) -> None:
    container.clear()
    if isinstance(container, list):
        container.extend(content)
    else:
        container.update(content)
