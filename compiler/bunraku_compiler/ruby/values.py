"""Values to and from the sidecar: JSON, with a tagged object for whatever JSON lacks."""

import base64
import math
from collections.abc import Callable

from bunraku_catalog.values import Binary, Deferred, Sensitive, Value, from_key, to_key
from bunraku_catalog.wire import Json
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.inference import type_name
from bunraku_compiler.datatypes.objects import LookupContextBase
from bunraku_compiler.datatypes.references import EntryType, entry_of
from bunraku_compiler.values.basic import DEFAULT, Iterator, Symbol, from_bytes, to_bytes
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.text import to_text

TAG = "\0"


class Exchange:
    """For one compile. What Ruby cannot copy, it holds by a number."""

    def __init__(self, note_secret: Callable[[Value], None]) -> None:
        self.held: list[Value] = []
        self._note_secret = note_secret

    def hold(self, value: object) -> int:
        self.held.append(value)
        return len(self.held) - 1

    def encode(self, value: Value) -> Json:
        kind = type(value)
        if kind is str:
            if value.isascii() or value.encode(errors="ignore") == (data := to_bytes(value)):
                return value
            return {TAG: ["bytes", base64.b64encode(data).decode()]}
        if value is None or kind is int or kind is bool or (kind is float and math.isfinite(value)):
            return value
        if kind is list or kind is Iterator:
            return [self.encode(item) for item in (value if kind is list else value.items())]
        if kind is dict and all(type(key) is str and key.isascii() and key != TAG for key in value):
            return {key: self.encode(item) for key, item in value.items()}
        return {TAG: self._tagged(value)}

    def _tagged(self, value: Value) -> list[Json]:
        match value:
            case dict():
                return ["hash", [[self.encode(from_key(key)), self.encode(item)] for key, item in value.items()]]
            case float():
                return ["float", to_text(value)]
            case Sensitive():
                self._note_secret(value)
                return ["sensitive", self.encode(value.value)]
            case Regexp():
                return ["regexp", value.source, value.flags]
            case Binary():
                return ["binary", base64.b64encode(value.data).decode()]
            case Deferred():
                return ["deferred", value.name, self.encode(value.arguments)]
            case EntryType() if value.passed:
                return ["resource", *value.reference]
            case EntryType():
                return ["reference", self.hold(value), str(value), value.type_name, value.title]
            case LookupContextBase():
                return ["context", self.hold(value), "", value.identity]
        if value is DEFAULT or type(value) is Symbol:
            return ["symbol", str(value)]
        return ["type" if isinstance(value, DataType) else "held", self.hold(value), to_text(value), type_name(value)]

    def _key(self, data: Json) -> Value:
        """A symbol stays one as a key, where templates use it to hand each other values."""
        return Symbol(data[TAG][1]) if type(data) is dict and data.get(TAG, [""])[0] == "symbol" else self.decode(data)

    def decode(self, data: Json) -> Value:
        if type(data) is list:
            return [self.decode(item) for item in data]
        if type(data) is not dict:
            return data
        match data.get(TAG):
            case ["hash", pairs]:
                return {to_key(self._key(key)): self.decode(item) for key, item in pairs}
            case ["symbol", name]:
                return {"undef": None, "default": DEFAULT}.get(name, name)
            case ["text", text]:
                return text
            case ["float", text]:
                return float(text)
            case ["sensitive", inner]:
                self._note_secret(secret := Sensitive(self.decode(inner)))
                return secret
            case ["regexp", source, flags]:
                return Regexp(source, flags)
            case ["bytes", text]:
                return from_bytes(base64.b64decode(text))
            case ["binary", text]:
                return Binary(base64.b64decode(text))
            case ["deferred", name, arguments]:
                return Deferred(name, self.decode(arguments))
            case ["resource", kind, title]:
                return entry_of(kind, title).as_passed()
            case ["held", number]:
                return self.held[number]
        return {key: self.decode(item) for key, item in data.items()}
