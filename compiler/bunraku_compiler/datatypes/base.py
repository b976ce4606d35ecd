"""What every data type does, and the types that are built from other types."""

import math
from collections.abc import Callable, Iterable
from typing import ClassVar, NamedTuple

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError


class DataType:
    """A type of Puppet's language, such as `Integer[1, 5]`."""

    name: str
    # Types that together make up this one, so that a variant of them covers it.
    alternatives: "tuple[DataType, ...]" = ()

    def accepts(self, value: object) -> bool:
        raise NotImplementedError

    def covers(self, other: "DataType", seen: "Seen") -> bool:
        """Whether every instance of `other`, which is no alias or union, is an instance of this."""
        return self == other

    def arguments(self) -> list[str]:
        return []

    def generalized(self) -> "DataType":
        """This type without its ranges and sizes."""
        return self

    def __str__(self) -> str:
        arguments = self.arguments()
        return f"{self.name}[{', '.join(arguments)}]" if arguments else self.name

    def __repr__(self) -> str:
        return str(self)

    def __eq__(self, other: object) -> bool:
        return self is other or (type(self) is type(other) and str(self) == str(other))

    def __hash__(self) -> int:
        return hash(str(self))


Seen = frozenset[tuple[int, int]]


class Bounds(NamedTuple):
    """The least and the most that a number or a size may be."""

    low: float = 0
    high: float = math.inf

    def holds(self, number: float) -> bool:
        return self.low <= number <= self.high

    def covers(self, other: "Bounds") -> bool:
        return self.low <= other.low and other.high <= self.high

    def arguments(self, unbounded: "Bounds", show: Callable[[Value], str] = str) -> list[str]:
        if self == unbounded:
            return []
        low = "default" if self.low == -math.inf else show(self.low)
        return [low] if self.high == math.inf else [low, show(self.high)]


ANY_SIZE, ANY_NUMBER = Bounds(), Bounds(-math.inf)


class Plain(DataType):
    """A type without parameters, such as Any or Scalar."""

    def __init__(self, name: str, accepts: Callable[[Value], bool], subtypes: Iterable[str] = ()) -> None:
        self.name = name
        self.accepts = accepts  # type: ignore[method-assign, assignment]
        self._subtypes = frozenset({name, *subtypes})

    def covers(self, other: DataType, seen: Seen) -> bool:
        return self is ANY or other.name in self._subtypes


ANY = Plain("Any", lambda _: True)
UNDEF = Plain("Undef", lambda value: value is None)


class Wrapper(DataType):
    """A type with one type as its parameter."""

    def __init__(self, inner: DataType = ANY) -> None:
        self.inner = inner

    def covers(self, other: DataType, seen: Seen) -> bool:
        return isinstance(other, type(self)) and assignable(self.inner, other.inner, seen)

    def arguments(self) -> list[str]:
        return [] if self.inner is ANY else [getattr(self.inner, "quoted", None) or str(self.inner)]

    def generalized(self) -> DataType:
        return type(self)(self.inner.generalized())


class OptionalType(Wrapper):
    name = "Optional"

    def accepts(self, value: object) -> bool:
        return value is None or self.inner.accepts(value)

    def covers(self, other: DataType, seen: Seen) -> bool:
        return other is UNDEF or assignable(self.inner, other, seen)


class BareOptional(OptionalType):
    """`Optional` without a type, whose only instance is undef. Yet every type is assignable to it."""

    def __init__(self, inner: DataType = UNDEF) -> None:
        super().__init__(inner)

    def covers(self, other: DataType, seen: Seen) -> bool:
        return True

    def arguments(self) -> list[str]:
        return []


class NotUndefType(Wrapper):
    name = "NotUndef"

    def accepts(self, value: object) -> bool:
        return value is not None and self.inner.accepts(value)

    def covers(self, other: DataType, seen: Seen) -> bool:
        if isinstance(other, NotUndefType):
            return assignable(OptionalType(self.inner), other.inner, seen)
        return not other.accepts(None) and assignable(self.inner, other, seen)


class TypeType(Wrapper):
    name = "Type"

    def accepts(self, value: object) -> bool:
        return isinstance(value, DataType) and assignable(self.inner, value)


class VariantType(DataType):
    name = "Variant"

    def __init__(self, options: Iterable[DataType] = ()) -> None:
        self.options = tuple(options)

    def accepts(self, value: object) -> bool:
        for option in self.options:  # noqa: SIM110 (a hot path, where a generator costs more than the checks)
            if option.accepts(value):
                return True
        return False

    def covers(self, other: DataType, seen: Seen) -> bool:
        return any(assignable(option, other, seen) for option in self.options)

    def arguments(self) -> list[str]:
        return [str(option) for option in self.options]

    def generalized(self) -> DataType:
        return variant_of(option.generalized() for option in self.options)


def variant_of(options: Iterable[DataType]) -> DataType:
    distinct: list[DataType] = []
    for option in options:
        for each in option.options if isinstance(option, VariantType) and option.options else (option,):
            if not any(each == known and (each.name != "String" or vars(each) == vars(known)) for known in distinct):
                distinct.append(each)
    return distinct[0] if len(distinct) == 1 else VariantType(distinct)


class Alias(DataType):
    """A named type. Its target is set after it is made, so that the target can refer back to it."""

    # Data and RichData print as their names alone.
    _BUILT_IN: ClassVar = ("Data", "RichData", "RichDataKey", "Puppet::LookupKey", "Puppet::LookupValue")

    def __init__(self, name: str) -> None:
        self.name = name
        self.target: DataType = Unresolved(name)

    def resolve(self, target: DataType) -> None:
        if any(option is self for option in _choices(target, set())):
            options = [each for each in _choices(target, set()) if not isinstance(each, Alias)]
            if not options:
                raise CompileError(f"The type alias {self.name} refers to nothing but itself")
            target = variant_of(options)
        self.target = target

    def accepts(self, value: object) -> bool:
        return self.target.accepts(value)

    def expanded(self, seen: set[str] | None = None) -> str:
        """`Name = definition`, as an alias prints when it is not inside another type."""
        seen = set() if seen is None else seen
        if self.name in seen or self.name in self._BUILT_IN:
            return self.name
        seen.add(self.name)
        text, start = str(self.target), 0
        for alias in _aliases_in(self.target):
            if (index := text.find(alias.name, start)) >= 0:
                longer = alias.expanded(seen)
                text, start = text[:index] + longer + text[index + len(alias.name) :], index + len(longer)
        return f"{self.name} = {text}"


def _choices(kind: DataType, seen: set[int]) -> list[DataType]:
    """What a value is tried against before any array or hash is opened, with the aliases on the way."""
    if id(kind) in seen:
        return []
    seen.add(id(kind))
    if isinstance(kind, Alias):
        return [kind] if isinstance(kind.target, Unresolved) else [kind, *_choices(kind.target, seen)]
    if isinstance(kind, VariantType):
        return [choice for option in kind.options for choice in _choices(option, seen)]
    return [UNDEF, *_choices(kind.inner, seen)] if isinstance(kind, OptionalType) else [kind]


def _aliases_in(part: object) -> list[Alias]:
    if isinstance(part, Alias):
        return [part]
    parts = vars(part).values() if isinstance(part, DataType) else part.values() if isinstance(part, dict) else part
    if isinstance(part, DataType | dict | tuple):
        return [alias for inner in parts for alias in _aliases_in(inner)]  # type: ignore[attr-defined]
    return []


class Unresolved(DataType):
    """A name in an alias that no type has. It accepts nothing, and a mismatch says so."""

    name = "TypeReference"

    def __init__(self, reference: str) -> None:
        self.reference = reference

    def accepts(self, value: object) -> bool:
        return False

    def arguments(self) -> list[str]:
        return [f"'{self.reference}'"]


def unaliased(kind: DataType) -> DataType:
    while isinstance(kind, Alias):
        kind = kind.target
    return kind


def assignable(target: DataType, source: DataType, seen: Seen = frozenset()) -> bool:
    if target is source or target is ANY:
        return True
    if isinstance(target, Alias) or isinstance(source, Alias):
        pair = (id(target), id(source))
        return pair in seen or assignable(unaliased(target), unaliased(source), seen | {pair})
    if isinstance(source, VariantType) and source.options:
        return all(assignable(target, option, seen) for option in source.options)
    if isinstance(source, OptionalType):
        return assignable(target, UNDEF, seen) and assignable(target, source.inner, seen)
    if isinstance(source, NotUndefType) and not source.inner.accepts(None):
        return assignable(target, source.inner, seen)
    if source.alternatives and isinstance(target, VariantType):
        return all(target.covers(each, seen) for each in source.alternatives)
    return target.covers(source, seen)


def equivalent(left: DataType, right: object) -> bool:
    return isinstance(right, DataType) and assignable(left, right) and assignable(right, left)
