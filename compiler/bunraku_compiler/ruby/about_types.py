"""Answers what Ruby code asks about data types and rich values."""

import math

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes import collections, scalars
from bunraku_compiler.datatypes.base import (
    ANY_SIZE,
    Alias,
    Bounds,
    DataType,
    OptionalType,
    VariantType,
    Wrapper,
    assignable,
    unaliased,
)
from bunraku_compiler.datatypes.builtin import parameterize
from bunraku_compiler.datatypes.inference import infer, mismatch
from bunraku_compiler.datatypes.names import BUILTIN
from bunraku_compiler.datatypes.objects import ObjectType
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.datatypes.references import EntryType
from bunraku_compiler.evaluator.rich_data import decode, encode
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.hiera.merging import Merge
from bunraku_compiler.ruby.errors import misused
from bunraku_compiler.values.comparison import order
from bunraku_compiler.values.text import literal, to_text
from bunraku_compiler.values.versions import SemVer, SemVerRange

_MOST_MEMBERS = 10**6


def answer(call: Call, question: str, arguments: list[Value]) -> Value:
    find = call.compilation.loader.data_types.find
    match question, arguments:
        case "accepts", [kind, value]:
            return kind.accepts(value)
        case "assignable", [kind, DataType() as other]:
            return assignable(kind, other)
        case "mismatch", [kind, value]:
            return mismatch(kind, value)
        case "generalized", [kind]:
            return kind.generalized()
        case "attribute", [kind, name]:
            attributes = _attributes(kind, name)
            return [attributes[name]] if name in attributes else []
        case "infer", [value, detailed]:
            return infer(value, detailed)
        case "parse", [str() as text]:
            return parse_type(text, find)
        case "find", [name]:
            return find(name)
        case "make", [name, parameters]:
            return parameterize(BUILTIN[name.lower()], parameters) if parameters else BUILTIN[name.lower()]
        case "text", [value]:
            return to_text(value)
        case "literal", [value]:
            return literal(value)
        case "order", [left, right]:
            return order(left, right)
        case "version", [text]:
            return SemVer.parse(text)
        case "version range", [text]:
            return SemVerRange.parse(text)
        case "in range", [versions, version]:
            return version in versions
        case "merge", [strategy, upper, lower]:
            return Merge.of(strategy).combine([upper, lower], 2)
        case "to data", [value]:
            return encode(value)
        case "from data", [data]:
            return decode(data)
    raise misused("type system", question)


def _attributes(kind: DataType, wanted: str) -> dict[str, Value]:
    """By the names of the readers that Puppet's class for the type has."""
    if wanted == "members":
        members = collections.items_of(kind)
        return {} if members is None or len(members) > _MOST_MEMBERS else {wanted: list(members)}  # type: ignore[arg-type]
    if isinstance(kind, Alias):
        return {"resolved_type": kind.target} | _parameters(unaliased(kind))
    return _parameters(kind)


def _parameters(kind: DataType) -> dict[str, Value]:
    match kind:
        case scalars.IntegerType() | scalars.FloatType():
            low, high = kind.bounds
            limits = {"from": low if math.isfinite(low) else None, "to": high if math.isfinite(high) else None}
            return limits | {"numeric_from": low, "numeric_to": high, "range": [low, high]}
        case scalars.StringType():
            return {"value": kind.exactly} | _size(kind.size)
        case scalars.EnumType():
            return {"values": sorted(kind.values), "case_insensitive?": kind.ignore_case}
        case scalars.PatternType():
            return {"patterns": [scalars.RegexpType(pattern) for pattern in kind.patterns]}
        case scalars.RegexpType():
            return {"regexp": kind.exactly, "pattern": kind.exactly and kind.exactly.source}
        case VariantType():
            return {"types": list(kind.options)}
        case Wrapper():
            return dict.fromkeys(("type", "optional_type", "element_type"), kind.inner)
        case collections.ArrayType():
            return {"element_type": kind.element} | _size(kind.size)
        case collections.HashType():
            return {"key_type": kind.key, "value_type": kind.value} | _size(kind.size)
        case collections.TupleType():
            return {"types": list(kind.elements), "size_range": list(kind.size)}
        case collections.StructType():
            return {"elements": [_element(name, field) for name, field in kind.fields.items()]}
        case EntryType():
            return {"type_name": kind.type_name, "title": kind.title, "class_name": kind.title}
        case ObjectType():
            return {"parent": kind.parent}
    return {}


def _size(size: Bounds) -> dict[str, Value]:
    return {"size_type": None if size == ANY_SIZE else scalars.IntegerType(size), "size_range": list(size)}


def _element(name: str, field: collections.Field) -> list[Value]:
    key = scalars.StringType(exactly=name)
    return [name, OptionalType(key) if field.optional else key, field.type]
