"""`Type.new(...)`: making a value of a type from other values."""

import base64
import binascii
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from bunraku_catalog.values import Binary, Deferred, Sensitive, Value, to_key
from bunraku_compiler.datatypes.aliases import RICH_DATA
from bunraku_compiler.datatypes.base import ANY, DataType, NotUndefType, OptionalType, Wrapper, unaliased
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.datatypes.inference import described, mismatch
from bunraku_compiler.datatypes.objects import ObjectType
from bunraku_compiler.datatypes.signatures import Overloads, Signature
from bunraku_compiler.datatypes.string_formats import format_value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import DEFAULT, hash_of, parse_number, to_bytes
from bunraku_compiler.values.regexp import Regexp, escape
from bunraku_compiler.values.sprintf import strict_float, strict_integer
from bunraku_compiler.values.text import brief
from bunraku_compiler.values.times import SECOND, UNITS, Timespan, Timestamp, nanoseconds
from bunraku_compiler.values.uri import PARTS, Uri
from bunraku_compiler.values.versions import SemVer, SemVerRange

_CONSTRUCTORS: dict[str, Overloads] = {}
_SAME_AS = {"Tuple": "Array", "Struct": "Hash", "Enum": "String", "Pattern": "String"}
_NUMBER = "Variant[Numeric, Boolean, String, Timespan, Timestamp]"
_FORMATS = "Variant[String[2], Array[String[2], 1], Default]"
_SPAN_UNITS = {
    **dict(zip(("days", "hours", "minutes", "seconds", "milliseconds"), UNITS.values(), strict=False)),
    "microseconds": 1000,
    "nanoseconds": 1,
}


class InitType(Wrapper):
    """Whatever its parameter can be made from."""

    name = "Init"

    def accepts(self, value: object) -> bool:
        if self.inner is ANY:
            return RICH_DATA.accepts(value)
        for arguments in ([value], value) if type(value) is list else ([value],):
            try:
                convert(self.inner, arguments)
            except CompileError:
                continue
            return True
        return False


def constructor_of(target: DataType) -> DataType:
    """The type that makes `target`'s values."""
    kind = unaliased(target)
    while isinstance(kind, OptionalType | NotUndefType | InitType):
        kind = unaliased(kind.inner)
    return kind


def convert(target: DataType, arguments: Sequence[Value]) -> Value:
    kind = constructor_of(target)
    if isinstance(kind, ObjectType):
        return kind.instantiate(arguments)
    if (overloads := _CONSTRUCTORS.get(_SAME_AS.get(kind.name, kind.name))) is None:
        raise CompileError(f"No new value of the type {target} can be made")
    body = overloads.select(arguments).body
    try:
        value = body(*arguments)
    except CompileError as error:
        raise CompileError(f"{kind.name}.new: {error.message}") from None
    if not (kind if isinstance(target, InitType) else target).accepts(value):
        raise CompileError(f"The converted value does not fit: {kind.name}.new {mismatch(target, value)}")
    return value


def _new(name: str, *required: str, optional: Sequence[str] = ()) -> Callable[[Callable[..., Value]], Value]:
    def register(body: Callable[..., Value]) -> Callable[..., Value]:
        overloads = _CONSTRUCTORS.setdefault(name, Overloads(f"{name}.new"))
        overloads.signatures.append(Signature(body, required, optional))
        return body

    return register


def _by_name(name: str, keys: Sequence[str], defaults: dict[str, Value], arguments: dict[str, Value]) -> Value:
    if not arguments.keys() <= set(keys):
        raise CompileError(f"{name}.new takes a hash with the keys {', '.join(keys)}")
    values = [(defaults | arguments).get(key) for key in keys]
    return _CONSTRUCTORS[name].select(values).body(*values)


def _text_of_number(text: str) -> str:
    if not re.fullmatch(r"[-+]?[ \t]*[0-9A-Fa-f.][-+.0-9A-Za-z]{0,300}", text.strip(" \t")):
        raise CompileError(f"{brief(text)} is not a number")
    return re.sub(r"[ \t]", "", text)


@_new(
    "Integer",
    _NUMBER,
    optional=["Variant[Default, Integer[2, 2], Integer[8, 8], Integer[10, 10], Integer[16, 16]]", "Boolean"],
)
def _integer(value: Value, radix: Value = DEFAULT, absolute: bool = False) -> int:
    if isinstance(value, Timespan | Timestamp):
        number = value.nanoseconds // SECOND
    elif type(value) is not str:
        number = strict_integer(value + 0)
    elif radix is DEFAULT:
        number = strict_integer(_text_of_number(value))
    else:
        number = _in_radix(_text_of_number(value), radix)
    return abs(number) if absolute else number


def _in_radix(text: str, radix: int) -> int:
    with suppress(ValueError):
        if re.fullmatch(r"[-+]?(\d+|0[xX]\w+|0[bB]\d+)", text):
            return int(text, radix)
    raise CompileError(f"{brief(text)} is not an integer of radix {radix}")


@_new("Float", _NUMBER, optional=["Boolean"])
def _float(value: Value, absolute: bool = False) -> float:
    if isinstance(value, Timespan | Timestamp):
        value = value.nanoseconds / SECOND
    elif type(value) is str:
        text = _text_of_number(value)
        value = strict_integer(text) if "b" in text[:3].lower() else strict_float(text)
    return abs(float(value)) if absolute else float(value)


@_new("Numeric", _NUMBER, optional=["Boolean"])
def _numeric(value: Value, absolute: bool = False) -> object:
    if isinstance(value, Timespan | Timestamp):
        return _float(value, absolute)
    number = parse_number(value) if type(value) is str else value + 0
    number = strict_integer(_text_of_number(value)) if number is None else number
    return abs(number) if absolute else number


@_new("Boolean", "Variant[Numeric, Boolean, String]")
def _boolean(value: float | bool | str) -> bool:
    if type(value) is str and value.lower() not in ("true", "yes", "y", "false", "no", "n"):
        raise CompileError(f"The string {brief(value)} cannot be converted to Boolean")
    return value.lower() in ("true", "yes", "y") if type(value) is str else bool(value)


@_new("Array", "Any", optional=["Boolean"])
def _array(value: object, wrap: bool = False) -> list[Value]:
    if type(value) is list:
        return value
    if wrap:
        return [value]
    if (items := value.data if type(value) is Binary else items_of(value)) is None:
        raise CompileError(f"{described(value)} cannot be converted to Array. To wrap it in one, write Array($x, true)")
    return list(items)


@_new("Hash", "Array[Tuple[Array, Any]]", "Enum[tree, hash_tree]")
def _hash_from_tree(entries: list[list[Value]], style: str) -> dict[Value, Value]:
    def grown(tree: object, path: list[Value], leaf: object) -> Value:
        if not path:
            return dict(enumerate(leaf)) if style == "hash_tree" and type(leaf) is list else leaf
        if type(tree) is list and type(path[0]) is int and 0 <= path[0] < len(tree):
            return [*tree[: path[0]], grown(tree[path[0]], path[1:], leaf), *tree[path[0] + 1 :]]
        table, key = tree if type(tree) is dict else {}, to_key(path[0])
        return table | {key: grown(table.get(key), path[1:], leaf)}

    result: Value = {}
    for path, leaf in entries:
        result = grown(result, path, dict(enumerate(leaf)) if not path and type(leaf) is list else leaf)
    return result  # type: ignore[no-any-return]


@_new("Hash", "Iterable")
def _hash(value: object) -> dict[object, object]:
    return value if type(value) is dict else hash_of(_array(value))


@_new("Binary", "String", optional=["Enum['%b', '%u', '%B', '%s', '%r']"])
def _binary(text: str, form: str = "%B") -> Binary:
    if form in ("%s", "%r"):
        return Binary(to_bytes(text))
    try:
        if form == "%B":
            return Binary(base64.b64decode(to_bytes(text), validate=True))
        return Binary(base64.b64decode(to_bytes(text) + b"==", b"-_" if form == "%u" else None))
    except binascii.Error:
        raise CompileError(
            "Binary.new was given text that is not Base64. For plain text, add the format '%s'"
        ) from None


@_new("SemVer", "String")
def _semver(text: str) -> SemVer:
    if (version := SemVer.parse(text)) is None:
        raise CompileError(f"'{text}' is not a semantic version")
    return version


@_new("SemVer", *["Integer[0]"] * 3, optional=["Optional[String]"] * 2)
def _semver_from_parts(*parts: Value) -> object:
    return _semver(str(SemVer(*parts)))


@_new("SemVerRange", *["Variant[Default, SemVer]"] * 2, optional=["Boolean"])
def _semver_between(low: object, high: object, exclude_high: bool = False) -> SemVerRange:
    bounds = [(">=", low), ("<" if exclude_high else "<=", high)]
    return SemVerRange.parse(
        " ".join(f"{operator}{bound}" for operator, bound in bounds if bound is not DEFAULT) or "*"
    )


def _format_list(formats: Value) -> list[str] | None:
    return None if formats is DEFAULT else formats if type(formats) is list else [formats]


@_new("Timestamp", "String[1]", optional=[_FORMATS, "Optional[String[1]]"])
def _timestamp(text: str, formats: object = DEFAULT, zone: str | None = None) -> Timestamp:
    return Timestamp.parse(text, _format_list(formats), zone)


@_new("Timespan", "String[1]", optional=[_FORMATS])
def _timespan(text: str, formats: object = DEFAULT) -> Timespan:
    return Timespan.parse(text, _format_list(formats))


@_new("Timespan", *["Integer"] * 4, optional=["Integer"] * 3)
def _timespan_from_units(*amounts: int) -> Timespan:
    return Timespan(sum(amount * unit for amount, unit in zip(amounts, _SPAN_UNITS.values(), strict=False)))


@_new("Timespan", "Hash")
def _timespan_from_hash(given: dict[str, Value]) -> object:
    if "string" in given:
        return _by_name("Timespan", ["string", "format"], {"format": DEFAULT}, given)
    amounts = {name: amount for name, amount in given.items() if name != "negative"}
    span = _by_name("Timespan", list(_SPAN_UNITS), dict.fromkeys(_SPAN_UNITS, 0), amounts)
    return Timespan(-span.nanoseconds) if given.get("negative") else span


@_new("URI", "Hash")
def _uri_from_parts(parts: dict[str, Value]) -> Uri:
    if not parts.keys() <= set(PARTS) or not all(type(v) is (int if k == "port" else str) for k, v in parts.items()):
        raise CompileError(f"URI.new takes a hash of {', '.join(PARTS)}")
    return Uri.parse(str(Uri(**parts)))


_new("String", "Any", optional=["Variant[Default, String[1], Hash]"])(format_value)
_new("Sensitive", "Any")(lambda value: value if type(value) is Sensitive else Sensitive(value))
_new("Deferred", "String[1]", optional=["Array"])(lambda name, arguments=(): Deferred(name, list(arguments)))
_new("Regexp", "String", optional=["Boolean"])(lambda text, plain=False: Regexp(escape(text) if plain else text))
_new("Binary", "Array[Integer[0, 255]]")(lambda codes: Binary(bytes(codes)))
_new("Binary", "Struct[{value => Array[Integer[0, 255]]}]")(lambda given: Binary(bytes(given["value"])))
_new("SemVerRange", "String[1]")(SemVerRange.parse)
_new("Timestamp", "Numeric")(lambda seconds: Timestamp(nanoseconds(seconds)))
_new("Timespan", "Numeric")(lambda seconds: Timespan(nanoseconds(seconds)))
_new("URI", "String[1]")(Uri.parse)
_NAMED_ARGUMENTS: list[tuple[str, list[str], dict[str, Value]]] = [
    ("Integer", ["from", "radix", "abs"], {"radix": DEFAULT, "abs": False}),
    ("Float", ["from", "abs"], {"abs": False}),
    ("Numeric", ["from", "abs"], {"abs": False}),
    ("Binary", ["value", "format"], {"format": "%B"}),
    ("Deferred", ["name", "arguments"], {"arguments": []}),
    ("SemVer", ["major", "minor", "patch", "prerelease", "build"], {}),
    ("SemVerRange", ["min", "max", "exclude_max"], {"min": DEFAULT, "max": DEFAULT, "exclude_max": False}),
    ("Timestamp", ["string", "format", "timezone"], {"format": DEFAULT}),
]
for _name, _keys, _defaults in _NAMED_ARGUMENTS:
    _new(_name, "Hash")(partial(_by_name, _name, _keys, _defaults))
