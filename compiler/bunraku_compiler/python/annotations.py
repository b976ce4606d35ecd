"""Python's annotations as Puppet's types, and the conditions that they carry."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from bunraku_catalog import values
from bunraku_catalog.values import Value, from_key
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.loading.loader import Loader
from bunraku_compiler.python.values import Deferred, Sensitive, to_python
from bunraku_compiler.values.text import quote


@dataclass(frozen=True)
class Check:
    """In `Annotated[...]`: a condition on a value, and what to say when it does not hold."""

    holds: Callable[[Any], object]
    message: str


@dataclass(frozen=True)
class PuppetType:
    """In `Annotated[...]`: the type to check in place of Python's, such as `Stdlib::Port` or `Integer[1, 9]`."""

    text: str


_PLAIN: dict[object, str] = {
    str: "String",
    int: "Integer",
    float: "Numeric",
    bool: "Boolean",
    bytes: "Binary",
    None: "Undef",
    NoneType: "Undef",
    Any: "Any",
    object: "Any",
    Parameter.empty: "Any",
    Deferred: "Deferred",
}
_GENERIC: dict[object, str] = {
    list: "Array",
    Sequence: "Array",
    tuple: "Tuple",
    dict: "Hash",
    Mapping: "Hash",
    Sensitive: "Sensitive",
    Union: "Variant",
    UnionType: "Variant",
}
# The conditions of the annotated-types package, which pydantic uses: each one's field, test and message.
_LIMITS: dict[str, tuple[str, Callable[[Any, Any], object], str]] = {
    "Gt": ("gt", operator.gt, "must be greater than {}"),
    "Ge": ("ge", operator.ge, "must be at least {}"),
    "Lt": ("lt", operator.lt, "must be less than {}"),
    "Le": ("le", operator.le, "must be at most {}"),
    "MultipleOf": ("multiple_of", lambda value, step: value % step == 0, "must be a multiple of {}"),
    "MinLen": ("min_length", lambda value, size: len(value) >= size, "must have a length of at least {}"),
    "MaxLen": ("max_length", lambda value, size: len(value) <= size, "must have a length of at most {}"),
    "Predicate": ("func", lambda value, test: test(value), "does not meet its predicate"),
}


def puppet_type(annotation: object, loader: Loader) -> DataType:
    return parse_type(_text(annotation), loader.data_types.find)


def _text(annotation: Any) -> str:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        list(_conditions(arguments[1:]))  # Refuses what it does not know, even if no value comes to be checked.
        return next((each.text for each in arguments[1:] if isinstance(each, PuppetType)), None) or _text(arguments[0])
    if origin is Literal:
        if all(type(each) is str for each in arguments):
            return f"Enum[{', '.join(map(quote, arguments))}]"
        return f"Variant[{', '.join(map(_literal, arguments))}]"
    if is_typeddict(annotation):
        fields = (
            f"{'Optional' if key in annotation.__optional_keys__ else 'NotUndef'}[{quote(key)}] => {_text(each)}"
            for key, each in _fields(annotation).items()
        )
        return f"Struct[{{{', '.join(fields)}}}]"
    if isinstance(origin, type | type(Union) | NoneType):
        if origin in _PLAIN:
            return _PLAIN[origin]
        if origin is tuple and arguments[1:] == (...,):
            return f"Array[{_text(arguments[0])}]"
        if (name := _GENERIC.get(origin)) == "Variant" and NoneType in arguments:
            others = [_text(each) for each in arguments if each is not NoneType]
            return f"Optional[{others[0]}]" if len(others) == 1 else f"Optional[Variant[{', '.join(others)}]]"
        if name:
            return f"{name}[{', '.join(map(_text, arguments))}]" if arguments else name
    shown = getattr(annotation, "__name__", annotation)
    raise CompileError(f"Puppet has no type for the annotation {shown}. Name one: Annotated[..., PuppetType('...')]")


def _literal(value: object) -> str:
    if type(value) is str:
        return f"Enum[{quote(value)}]"
    if type(value) is bool:
        return f"Boolean[{str(value).lower()}]"
    return f"Integer[{value}, {value}]" if type(value) is int else _text(value)


def _fields(annotation: Any) -> dict[str, Any]:
    """Without Required and NotRequired, and with Annotated."""
    hints = get_type_hints(annotation, include_extras=True)
    return {
        key: get_args(each)[0] if getattr(get_origin(each), "_name", "").endswith("Required") else each
        for key, each in hints.items()
    }


def _conditions(metadata: Any) -> Iterator[Check]:
    for each in metadata:
        name = type(each).__name__
        if isinstance(each, Check):
            yield each
        elif getattr(each, "__is_annotated_types_grouped_metadata__", False):
            yield from _conditions(each)
        elif name in _LIMITS and type(each).__module__ == "annotated_types":
            field, test, message = _LIMITS[name]
            yield _limit(test, getattr(each, field), message)
        elif not isinstance(each, str | PuppetType):  # A text is the parameter's documentation.
            raise CompileError(f"A {name} in Annotated[...] would have no effect. Use Check(function, message)")


def _limit(test: Callable[[Any, Any], object], limit: object, message: str) -> Check:
    return Check(lambda value: test(_bare(value), limit), message.format(limit))


def _bare(value: object) -> object:
    return value.unwrap() if isinstance(value, Sensitive) else value


def unmet(annotation: Any, value: object, loader: Loader) -> Iterator[str]:
    """The messages of the conditions that a value of the right type fails. None of them holds the value."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    inside: list[tuple[object, Value]] = []
    if origin is Annotated:
        for check in _conditions(arguments[1:]) if value is not None else ():
            yield from _failing(check, value)
        inside = [(arguments[0], value)]
    elif type(value) is values.Deferred:
        inside = [(each, value) for each in arguments if Deferred not in arguments]
    elif origin in (Union, UnionType):
        faults = [list(unmet(each, value, loader)) for each in arguments if puppet_type(each, loader).accepts(value)]
        yield from faults[0] if faults and all(faults) else ()
    elif type(value) is dict and is_typeddict(annotation):
        inside = [(each, value[key]) for key, each in _fields(annotation).items() if key in value]
    elif type(value) is dict and len(arguments) == 2:
        inside = [pair for key, item in value.items() for pair in zip(arguments, (from_key(key), item), strict=True)]
    elif type(value) is list and arguments:
        repeats = origin is not tuple or arguments[-1] is ...
        inside = list(zip(arguments[:1] * len(value) if repeats else arguments, value, strict=False))
    elif type(value) is values.Sensitive and arguments:
        inside = [(arguments[0], value.value)]
    for part, item in inside:
        yield from unmet(part, item, loader)


def _failing(check: Check, value: object) -> Iterator[str]:
    if type(value) is values.Deferred:
        yield "is Deferred, so its conditions cannot be checked"
        return
    try:
        if not check.holds(to_python(value)):
            yield check.message
    except Exception as error:  # Its text could repeat the value.
        yield f"{check.message} (the check raised {type(error).__name__})"
