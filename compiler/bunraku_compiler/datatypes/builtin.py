"""The built-in types by name, and what `Type[arguments]` makes of each."""

import math
from collections.abc import Callable
from typing import Any

from bunraku_catalog.references import capitalized
from bunraku_catalog.values import Value, from_key
from bunraku_compiler.datatypes import scalars
from bunraku_compiler.datatypes.aliases import DATA, LOOKUP_KEY, LOOKUP_VALUE, RICH_DATA, RICH_KEY
from bunraku_compiler.datatypes.base import (
    ANY,
    ANY_SIZE,
    UNDEF,
    Alias,
    BareOptional,
    Bounds,
    DataType,
    NotUndefType,
    OptionalType,
    TypeType,
    Unresolved,
    VariantType,
    Wrapper,
    variant_of,
)
from bunraku_compiler.datatypes.collections import (
    ArrayType,
    CollectionType,
    Field,
    HashType,
    IterableType,
    IteratorType,
    StructType,
    TupleType,
)
from bunraku_compiler.datatypes.objects import (
    ANNOTATION,
    DEFERRED,
    ERROR,
    LOOKUP_CONTEXT,
    OBJECT,
    Described,
    object_type,
)
from bunraku_compiler.datatypes.references import ClassType, EntryType, ResourceType, entry_of
from bunraku_compiler.datatypes.scalars import STRING, EnumType, PatternType, RegexpType, StringType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import DEFAULT, flatten, is_number
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.text import brief
from bunraku_compiler.values.times import nanoseconds
from bunraku_compiler.values.uri import PARTS, Uri
from bunraku_compiler.values.versions import SemVerRange


class _Misfit(Exception):
    """The arguments do not fit the type."""


def _one(arguments: list[Value], *kinds: type) -> Any:
    if len(arguments) != 1 or not isinstance(arguments[0], kinds):
        raise _Misfit
    return arguments[0]


def _all(arguments: list[Value], *kinds: type) -> list[Any]:
    if not arguments or not all(isinstance(each, kinds) for each in arguments):
        raise _Misfit
    return arguments


def _bounds(arguments: list[Value], lowest: float, number: Callable[[Value], float]) -> Bounds:
    if not 1 <= len(arguments) <= 2:
        raise _Misfit
    low, high = [*arguments, DEFAULT][:2]
    bounds = Bounds(lowest if low is DEFAULT else number(low), math.inf if high is DEFAULT else number(high))
    if bounds.low > bounds.high:
        raise CompileError(f"A range cannot start at {brief(low)} and end at {brief(high)}")
    return bounds


def _integer(value: object) -> int:
    if type(value) is not int:
        raise _Misfit
    return value


def _size(arguments: list[Value]) -> Bounds:
    if len(arguments) == 1 and isinstance(arguments[0], scalars.IntegerType):
        return Bounds(max(arguments[0].bounds.low, 0), arguments[0].bounds.high)
    return _bounds(arguments, 0, lambda bound: max(_integer(bound), 0)) if arguments else ANY_SIZE


def _members_and_size(arguments: list[Value], count: int) -> list[Any]:
    if len(arguments) == 2 and not any(isinstance(each, DataType) for each in arguments):
        return [*[ANY] * count, _size(arguments)]
    if len(arguments) < count:
        raise _Misfit
    return [*_all(arguments[:count], DataType), _size(arguments[count:])]


def _tuple(arguments: list[Value]) -> DataType:
    count = next((i for i, each in enumerate(arguments) if not isinstance(each, DataType)), len(arguments))
    return TupleType(arguments[:count], _size(arguments[count:]) if arguments[count:] else None)


def _struct(arguments: list[Value]) -> DataType:
    fields = {}
    for stored, kind in _one(arguments, dict).items():
        key, optional = from_key(stored), None
        if isinstance(key, OptionalType | NotUndefType):
            key, optional = key.inner, isinstance(key, OptionalType)
        if isinstance(key, EnumType) and len(key.values) == 1:
            (key,) = key.values
        name = key.exactly if isinstance(key, StringType) else key
        if type(name) is not str or not name or not isinstance(kind, DataType):
            raise _Misfit
        fields[name] = Field(kind, optional)
    return StructType(fields)


def _enum(arguments: list[Value]) -> DataType:
    if arguments and type(arguments[-1]) is bool:
        return EnumType(_all(arguments[:-1], str), arguments[-1])
    return EnumType(_all(arguments, str))


def _regexps(argument: object) -> list[Regexp]:
    if isinstance(argument, PatternType):
        return list(argument.patterns)
    if isinstance(argument, RegexpType):
        return [argument.exactly or Regexp("")]
    return [Regexp(argument) if type(argument) is str else _one([argument], Regexp)]


def _wrapped(kind: type[Wrapper], text_too: bool = False) -> Callable[[list[Value]], DataType]:
    def make(arguments: list[Value]) -> DataType:
        inner = _one(arguments, DataType, str) if text_too else _one(arguments, DataType)
        return kind(StringType(exactly=inner) if type(inner) is str else inner)

    return make


def _time(kind: type[scalars.TimeType]) -> Callable[[list[Value]], DataType]:
    def moment(value: object) -> int:
        if is_number(value):
            return nanoseconds(value)
        return int((kind.kind.parse(value) if type(value) is str else _one([value], kind.kind)).nanoseconds)

    return lambda arguments: kind(_bounds(arguments, -math.inf, moment))


def _uri(arguments: list[Value]) -> DataType:
    given = _one(arguments, dict, str, Uri)
    if type(given) is not dict:
        uri = Uri.parse(str(given))
        given = {part: getattr(uri, part) for part in PARTS if getattr(uri, part)}
    if not given.keys() <= set(PARTS):
        raise _Misfit
    return scalars.UriType(given)


_PARAMETERIZED: list[tuple[DataType, str, Callable[[list[Value]], DataType]]] = [
    (scalars.INTEGER, "one or two integers", lambda a: scalars.IntegerType(_bounds(a, -math.inf, _integer))),
    (
        scalars.FLOAT,
        "one or two numbers",
        lambda a: scalars.FloatType(_bounds(a, -math.inf, lambda bound: float(_one([bound], int, float)))),
    ),
    (STRING, "one or two lengths", lambda a: StringType(_size(a))),
    (EnumType(), "strings", _enum),
    (PatternType(), "regular expressions", lambda a: PatternType(each for item in a for each in _regexps(item))),
    (RegexpType(), "a regular expression", lambda a: RegexpType(*_regexps(_one(a, str, Regexp)))),
    (scalars.BOOLEAN, "true or false", lambda a: scalars.BooleanType(_one(a, bool))),
    (CollectionType(), "one or two sizes", lambda a: CollectionType(_size(a))),
    (ArrayType(), "a type, then up to two sizes", lambda a: ArrayType(*_members_and_size(a, 1))),
    (HashType(), "two types, then up to two sizes", lambda a: HashType(*_members_and_size(a, 2))),
    (TupleType(), "types, then up to two sizes", _tuple),
    (StructType(), "a hash of names and types", _struct),
    (VariantType(), "types", lambda a: variant_of(_all(a, DataType))),
    (BareOptional(), "a type or a string", _wrapped(OptionalType, text_too=True)),
    (NotUndefType(), "a type or a string", _wrapped(NotUndefType, text_too=True)),
    (
        scalars.SemVerType(),
        "version ranges",
        lambda a: scalars.SemVerType(SemVerRange.parse(str(each)) for each in _all(a, str, SemVerRange)),
    ),
    (scalars.TimestampType(), "one or two timestamps", _time(scalars.TimestampType)),
    (scalars.TimespanType(), "one or two timespans", _time(scalars.TimespanType)),
    (scalars.UriType(), "a URI, or a hash of its parts", _uri),
    (OBJECT, "a hash", lambda a: object_type(_one(a, dict))),
]
_MAKERS = {kind.name: (usage, make) for kind, usage, make in _PARAMETERIZED}
_OTHERS: list[DataType] = [
    *(ANY, UNDEF, DATA, RICH_DATA, DEFERRED, ERROR, ANNOTATION, Described("Callable"), Described("Runtime")),
    *(scalars.NUMERIC, scalars.DEFAULT_TYPE, scalars.BINARY, scalars.SEMVER_RANGE, scalars.SCALAR, scalars.SCALAR_DATA),
    *(TypeType(), scalars.SensitiveType(), IterableType(), IteratorType()),
    *(RICH_KEY, LOOKUP_KEY, LOOKUP_VALUE, LOOKUP_CONTEXT, EntryType(), ResourceType(), ClassType("Class")),
]
# All but `Init`, which stands on the conversions. Their signatures are written in these.
BASIC_TYPES = {kind.name.lower(): kind for kind in [*(kind for kind, _, _ in _PARAMETERIZED), *_OTHERS]}


def parameterize(base: DataType, arguments: list[Value]) -> Value:
    """`base[arguments]`: a type, or for references perhaps several."""
    if isinstance(base, ResourceType | ClassType):
        return _references(base, arguments)
    if isinstance(base, Described):
        return Described(base.name, arguments)
    if isinstance(base, Unresolved):
        return base
    if base.name in _MAKERS and not isinstance(base, Alias):
        usage, make = _MAKERS[base.name]
    elif isinstance(base, Wrapper):
        usage, make = "a type", _wrapped(type(base))
    else:
        raise CompileError(f"The type {base} takes no parameters")
    try:
        return make(flatten(arguments))
    except _Misfit:
        raise CompileError(f"{base.name}[] takes {usage}, not {brief(arguments)[1:-1]}") from None


def _references(base: EntryType, arguments: list[Value]) -> Value:
    type_name = base.type_name
    if type_name is None:
        first, *arguments = arguments
        type_name = first.type_name if isinstance(first, ResourceType) else first
        if type(type_name) is not str or not all(part.isidentifier() for part in type_name.lstrip(":").split("::")):
            raise CompileError(f"Resource[] takes the name of a resource type, not {brief(first)}")
        if not arguments:
            return first if isinstance(first, ResourceType) else ResourceType(capitalized(type_name))
    titles = [title for title in flatten(arguments) if title is not None]
    for title in titles:
        if type(title) is not str:
            raise CompileError(f"The title in {capitalized(type_name)}[] must be a String, not {brief(title)}")
    entries = [entry_of(type_name, title) for title in titles]
    if len(arguments) > 1 or type(arguments[0]) is list:
        return entries
    return entries[0] if entries else None
