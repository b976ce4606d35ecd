"""The wire form of the values that only the compiler has."""

import math
import re
from collections.abc import Callable
from typing import Any

from bunraku_catalog.values import Opaque, Value, to_key
from bunraku_catalog.wire import Json, from_wire, to_wire
from bunraku_compiler.datatypes import collections, scalars
from bunraku_compiler.datatypes.base import (
    ANY,
    ANY_SIZE,
    Alias,
    Bounds,
    DataType,
    NotUndefType,
    OptionalType,
    VariantType,
    Wrapper,
)
from bunraku_compiler.datatypes.builtin import parameterize
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.datatypes.names import BUILTIN
from bunraku_compiler.datatypes.objects import Instance
from bunraku_compiler.datatypes.references import EntryType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import DEFAULT, Symbol, flatten
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.times import Timespan, Timestamp
from bunraku_compiler.values.uri import Uri
from bunraku_compiler.values.versions import SemVer, SemVerRange
from bunraku_ruby.values import RubyObject

_AS_TEXT: dict[type, tuple[str, Callable[[str], Value]]] = {
    Regexp: ("Regexp", Regexp),
    SemVer: ("SemVer", SemVer.parse),
    SemVerRange: ("SemVerRange", SemVerRange.parse),
    Timestamp: ("Timestamp", Timestamp.parse),
    Timespan: ("Timespan", Timespan.parse),
    Uri: ("URI", Uri.parse),
}
_PARSERS = dict(_AS_TEXT.values())


def encode(value: object) -> Json:
    return to_wire(value, _encode)


def encode_strictly(value: object) -> Json:
    """Refuses the Ruby objects that `encode` writes as text."""
    return to_wire(value, _encode_strictly)


def _encode_strictly(value: object) -> Json:
    if type(value) is RubyObject:
        raise CompileError(f"Ruby code gave a {value.class_name}, which a catalog cannot hold. Make it a String")
    return _encode(value)


def decode(data: object) -> Value:
    return from_wire(data, _decode)


def _encode(value: object) -> Json:
    if isinstance(value, EntryType):
        return str(value.reference)
    if type(value) is Regexp:
        return {"__ptype": "Regexp", "__pvalue": value.embeddable() if value.flags else value.source}
    if type(value) in _AS_TEXT:
        return {"__ptype": _AS_TEXT[type(value)][0], "__pvalue": str(value)}
    if type(value) is Symbol or type(value) is RubyObject:
        return str(value)
    if value is DEFAULT:
        return {"__ptype": "Default"}
    if isinstance(value, Instance) and value.type.name != "Object":
        return {"__ptype": value.type.name, **encode(value.stated())}
    if isinstance(value, Alias):
        return {"__ptype": "Type", "__pvalue": value.name}
    if isinstance(value, DataType):
        fields = {name: part for name, part in _type_fields(value).items() if part is not None and part is not ANY}
        return {"__ptype": f"Pcore::{value.name}Type", **encode(fields)}
    raise CompileError(f"{described(value)} cannot be written in a catalog")


def _decode(data: dict[str, Json]) -> Value:
    if data["__ptype"] in _PARSERS and type(data.get("__pvalue")) is str:
        return _PARSERS[data["__ptype"]](data["__pvalue"])
    if data["__ptype"] == "Default":
        return DEFAULT
    return _decoded_type(data) or Opaque(data)


def _decoded_type(data: dict[str, Json]) -> DataType | None:
    """None for what is not a type, or is made of an alias, which only its environment can resolve."""
    named = re.fullmatch(r"Pcore::(\w+)Type", str(data["__ptype"]))
    name = data.get("__pvalue") if data["__ptype"] == "Type" else named and named[1]
    if not (base := BUILTIN.get(str(name).lower())):
        return None
    fields = {key: decode(part) for key, part in data.items() if not key.startswith("__p")}
    if isinstance(exactly := fields.get("size_type_or_value"), str):
        return scalars.StringType(exactly=exactly)
    try:
        kind = parameterize(base, _type_arguments(base.name, fields)) if fields else base
    except CompileError:
        return None
    return kind if _encode(kind) == data else None


def _type_arguments(name: str, fields: dict[str, Any]) -> list[Value]:
    bounds = fields.pop("size_type").bounds if "size_type" in fields else ()
    size = [bound if math.isfinite(bound) else DEFAULT for bound in bounds]
    match name:
        case "Integer" | "Float":
            return [fields.get("from", DEFAULT), fields.get("to", DEFAULT)]
        case "Array":
            return [fields.get("element_type", ANY), *size]
        case "Hash":
            return [fields.get("key_type", ANY), fields.get("value_type", ANY), *size]
        case "Struct":
            parts = [(decode(each.wire["key_type"]), decode(each.wire["value_type"])) for each in fields["elements"]]
            return [{to_key(key if type(key) is OptionalType else NotUndefType(key)): kind for key, kind in parts}]
    return [*flatten(list(fields.values())), *size]


def _size(size: Bounds | None) -> DataType | None:
    return None if size in (None, ANY_SIZE) else scalars.IntegerType(size)


def _type_fields(kind: DataType) -> dict[str, Value]:
    match kind:
        case scalars.IntegerType() | scalars.FloatType():
            return {
                name: bound for name, bound in zip(("from", "to"), kind.bounds, strict=True) if math.isfinite(bound)
            }
        case scalars.StringType():
            return {"size_type_or_value": _size(kind.size) if kind.exactly is None else kind.exactly}
        case scalars.EnumType():
            return {"values": sorted(kind.values), "case_insensitive": kind.ignore_case or None}
        case scalars.PatternType():
            return {"patterns": [scalars.RegexpType(pattern) for pattern in kind.patterns]}
        case scalars.RegexpType():
            return {"pattern": kind.exactly and kind.exactly.source}
        case VariantType():
            return {"types": list(kind.options)}
        case Wrapper():
            return {"type": kind.inner}
        case collections.ArrayType():
            return {"element_type": kind.element, "size_type": _size(kind.size)}
        case collections.HashType():
            return {"key_type": kind.key, "value_type": kind.value, "size_type": _size(kind.size)}
        case collections.TupleType():
            return {"types": list(kind.elements), "size_type": _size(kind.stated_size)}
        case collections.StructType():
            return {"elements": [_struct_element(name, field) for name, field in kind.fields.items()]}
    if kind.arguments():
        raise CompileError(f"The type {kind} cannot be written in a catalog")
    return {}


def _struct_element(name: str, field: collections.Field) -> Opaque:
    key = scalars.StringType(exactly=name)
    parts = {"key_type": OptionalType(key) if field.optional else key, "value_type": field.type}
    return Opaque({"__ptype": "Pcore::StructElement", **encode(parts)})
