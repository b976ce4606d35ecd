"""The type of a value, and the words for a value that does not fit a type."""

from functools import reduce

from bunraku_catalog.values import Binary, Deferred, Sensitive, Value, from_key
from bunraku_compiler.datatypes import scalars
from bunraku_compiler.datatypes.aliases import DATA, RICH_DATA
from bunraku_compiler.datatypes.base import (
    ANY,
    UNDEF,
    Alias,
    Bounds,
    DataType,
    NotUndefType,
    OptionalType,
    TypeType,
    Unresolved,
    VariantType,
    assignable,
    unaliased,
    variant_of,
)
from bunraku_compiler.datatypes.collections import ArrayType, Field, HashType, IteratorType, StructType, TupleType
from bunraku_compiler.datatypes.objects import DEFERRED, Described, Instance, ruby_class_of
from bunraku_compiler.datatypes.scalars import EnumType, RangeType, StringType
from bunraku_compiler.errors import did_you_mean
from bunraku_compiler.values.basic import DEFAULT, Iterator, Symbol, keys_of
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.text import brief
from bunraku_compiler.values.times import Timespan, Timestamp
from bunraku_compiler.values.uri import PARTS, Uri
from bunraku_compiler.values.versions import SemVer, SemVerRange
from bunraku_ruby.values import RubyObject


def infer(value: object, detailed: bool = True) -> DataType:
    """With `detailed`, each member of an array or hash keeps its own type."""
    match value:
        case bool():
            return scalars.BooleanType(value)
        case int() | float():
            return (scalars.IntegerType if type(value) is int else scalars.FloatType)(Bounds(value, value))
        case str():
            return StringType(exactly=value)
        case list() if value and detailed:
            return TupleType(map(infer, value))
        case list():
            return ArrayType(_common([infer(item, False) for item in value]), Bounds(len(value), len(value)))
        case dict() if value and detailed and all(type(key) is str and key for key in value):
            return StructType({key: Field(infer(item), False) for key, item in value.items()})
        case dict():
            join = variant_of if detailed and value else _common
            keys, items = ([infer(each, detailed) for each in part] for part in (keys_of(value), value.values()))
            return HashType(join(keys), join(items), Bounds(len(value), len(value)))
        case DataType():
            return TypeType(value)
        case Regexp():
            return scalars.RegexpType(value)
        case Sensitive():
            return scalars.SensitiveType(infer(value.value, False).generalized())
        case Timestamp() | Timespan():
            kind = scalars.TimestampType if type(value) is Timestamp else scalars.TimespanType
            return kind(Bounds(value.nanoseconds, value.nanoseconds))
        case SemVer():
            return scalars.SemVerType([SemVerRange.parse(str(value))])
        case Uri():
            return scalars.UriType({part: getattr(value, part) for part in PARTS if getattr(value, part)})
        case Iterator():
            return IteratorType(_common([infer(item, False) for item in value.items()]))
        case Instance():
            return value.type
        case Symbol() | RubyObject():
            return Described("Runtime", ["ruby", ruby_class_of(value)])
    if value is DEFAULT:
        return scalars.DEFAULT_TYPE
    plain = {type(None): UNDEF, Binary: scalars.BINARY, Deferred: DEFERRED, SemVerRange: scalars.SEMVER_RANGE}
    return plain.get(type(value), ANY)


def _common(kinds: list[DataType]) -> DataType:
    return reduce(_either, kinds) if kinds else ANY


def _either(a: DataType, b: DataType) -> DataType:
    if a is UNDEF or b is UNDEF:  # Puppet leaves it out.
        return b if a is UNDEF else a
    if assignable(a, b) or assignable(b, a):
        return a if assignable(a, b) else b
    if isinstance(a, ArrayType) and isinstance(b, ArrayType):
        return ArrayType(_either(a.element, b.element))
    if isinstance(a, HashType) and isinstance(b, HashType):
        return HashType(_either(a.key, b.key), _either(a.value, b.value))
    if isinstance(a, RangeType) and isinstance(b, RangeType) and type(a) is type(b):
        return type(a)(Bounds(min(a.bounds.low, b.bounds.low), max(a.bounds.high, b.bounds.high)))
    if isinstance(a, StringType | EnumType) and isinstance(b, StringType) and b.exactly is not None:
        return EnumType([*(a.values if isinstance(a, EnumType) else [a.exactly or ""]), b.exactly])
    if isinstance(a, TypeType) and isinstance(b, TypeType):
        return TypeType(_either(a.inner, b.inner))
    wider = (scalars.NUMERIC, scalars.SCALAR_DATA, scalars.SCALAR, DATA, RICH_DATA)
    return next((kind for kind in wider if assignable(kind, a) and assignable(kind, b)), ANY)


def type_name(value: object) -> str:
    return "Array" if type(value) is list else "Hash" if type(value) is dict else infer(value).name


def described(value: Value) -> str:
    """A value in a message: its type, and itself if it is a single value."""
    if value is None or type(value) in (list, dict, Sensitive):
        size = f" of size {len(value)}" if type(value) in (list, dict) else ""
        return type_name(value) + size
    return f"{type_name(value)} {brief(value)}"


def mismatch(expected: DataType, value: object) -> str:
    """`expects ..., got ...`, about the innermost part of the value that is at fault."""
    kind = unaliased(expected)
    if isinstance(kind, OptionalType | NotUndefType | VariantType) and type(value) in (list, dict):
        options = map(unaliased, kind.options if isinstance(kind, VariantType) else [kind.inner])
        shapes = (ArrayType, TupleType) if type(value) is list else (HashType, StructType)
        if len(alike := [option for option in options if isinstance(option, shapes)]) == 1:
            kind = alike[0]
    if inner := _inner_mismatch(kind, value):
        return inner
    if isinstance(kind, Unresolved):
        return f"expects {expected}, but no type {kind.reference} is known"
    detail = f" ({kind})" if isinstance(expected, Alias) and expected.expanded() != expected.name else ""
    return f"expects {expected}{detail if len(detail) < 300 else ''}, got {described(value)}"


def parameter_mismatch(expected: DataType, value: object) -> str | None:
    """A class, defined type or template also takes a value whose type is assignable, as any is to a bare Optional."""
    return None if assignable(expected, infer(value)) else mismatch(expected, value)


def _inner_mismatch(kind: DataType, value: object) -> str | None:
    parts: list[tuple[str, DataType, Value]] = []
    if type(value) is list and isinstance(kind, ArrayType | TupleType):
        members = TupleType([kind.element]) if isinstance(kind, ArrayType) else kind
        parts = [(f"index {index}", members.element_at(index), item) for index, item in enumerate(value)]
    elif type(value) is dict and isinstance(kind, HashType):
        parts = [("key", kind.key, key) for key in keys_of(value)]
        parts += [(f"entry {brief(from_key(key))}", kind.value, item) for key, item in value.items()]
    elif type(value) is dict and isinstance(kind, StructType):
        for key in value:
            if key not in kind.fields:
                return f"has the unknown key {brief(from_key(key))}.{did_you_mean(str(key), kind.fields)}"
        for name, field in kind.fields.items():
            if name not in value and not field.optional:
                return f"expects a value for the key '{name}'"
        parts = [(f"entry '{key}'", kind.fields[key].type, item) for key, item in value.items()]
    return next((f"{where} {mismatch(part, item)}" for where, part, item in parts if not part.accepts(item)), None)
