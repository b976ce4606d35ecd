"""The types of single values."""

import math
from collections.abc import Iterable, Mapping

from bunraku_catalog.values import Binary, Sensitive, Value
from bunraku_compiler.datatypes.base import ANY, ANY_NUMBER, ANY_SIZE, Bounds, DataType, Plain, Seen, Wrapper
from bunraku_compiler.values.basic import DEFAULT, is_number
from bunraku_compiler.values.comparison import equal
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.text import ascii_lower, literal, quote
from bunraku_compiler.values.times import Timespan, Timestamp
from bunraku_compiler.values.uri import Uri
from bunraku_compiler.values.versions import SemVer, SemVerRange


class RangeType(DataType):
    def __init__(self, bounds: Bounds = ANY_NUMBER) -> None:
        self.bounds = bounds

    def covers(self, other: DataType, seen: Seen) -> bool:
        return isinstance(other, type(self)) and self.bounds.covers(other.bounds)

    def arguments(self) -> list[str]:
        return self.bounds.arguments(ANY_NUMBER, literal)

    def generalized(self) -> DataType:
        return type(self)()


class IntegerType(RangeType):
    name = "Integer"

    def accepts(self, value: object) -> bool:
        return type(value) is int and self.bounds[0] <= value <= self.bounds[1]

    def finite_range(self) -> range | None:
        low, high = self.bounds
        return range(int(low), int(high) + 1) if math.isfinite(low) and math.isfinite(high) else None


class FloatType(RangeType):
    name = "Float"

    def accepts(self, value: object) -> bool:
        return type(value) is float and (self.bounds.holds(value) or self.bounds == ANY_NUMBER)


class TimeType(RangeType):
    """Its bounds are nanoseconds."""

    kind: type[Timestamp | Timespan]

    def accepts(self, value: object) -> bool:
        return isinstance(value, self.kind) and self.bounds.holds(value.nanoseconds)

    def arguments(self) -> list[str]:
        return self.bounds.arguments(ANY_NUMBER, lambda bound: quote(str(self.kind(bound))))


class TimestampType(TimeType):
    name, kind = "Timestamp", Timestamp


class TimespanType(TimeType):
    name, kind = "Timespan", Timespan


class StringType(DataType):
    name = "String"

    def __init__(self, size: Bounds = ANY_SIZE, exactly: str | None = None) -> None:
        self.size = size if exactly is None else Bounds(len(exactly), len(exactly))
        self.exactly = exactly
        self.quoted = None if exactly is None else quote(exactly)

    def accepts(self, value: object) -> bool:
        return type(value) is str and self.size[0] <= len(value) <= self.size[1] and self.exactly in (None, value)

    def covers(self, other: DataType, seen: Seen) -> bool:
        if (texts := _texts(other)) is not None:
            return all(map(self.accepts, texts))
        size = other.size if isinstance(other, StringType) else ANY_SIZE
        return self.exactly is None and other.name in _TEXT_TYPES and self.size.covers(size)

    def arguments(self) -> list[str]:
        return self.size.arguments(ANY_SIZE) if self.exactly is None else []

    def generalized(self) -> DataType:
        return STRING


class EnumType(DataType):
    name = "Enum"

    def __init__(self, values: Iterable[str] = (), ignore_case: bool = False) -> None:
        self.values = frozenset(map(ascii_lower, values) if ignore_case else values)
        self.ignore_case = ignore_case

    def accepts(self, value: object) -> bool:
        return type(value) is str and (ascii_lower(value) if self.ignore_case else value) in self.values

    def covers(self, other: DataType, seen: Seen) -> bool:
        if not self.values:
            return other.name in _TEXT_TYPES
        if isinstance(other, EnumType) and other.ignore_case and not self.ignore_case:
            return False
        return (texts := _texts(other)) is not None and all(map(self.accepts, texts))

    def arguments(self) -> list[str]:
        return [*map(quote, sorted(self.values)), *["true"] * self.ignore_case]

    def generalized(self) -> DataType:
        lengths = list(map(len, self.values))
        return StringType(Bounds(min(lengths), max(lengths))) if lengths else STRING


_MOST_REMEMBERED, _LONGEST_REMEMBERED = 1000, 100


class PatternType(DataType):
    name = "Pattern"

    def __init__(self, patterns: Iterable[Regexp] = ()) -> None:
        self.patterns = tuple(dict.fromkeys(patterns))
        self._accepted: set[str] = set()  # Every node brings the same paths and names.

    def accepts(self, value: object) -> bool:
        if type(value) is not str:
            return False
        if value in self._accepted or not self.patterns:
            return True
        if not any(each.search(value) for each in self.patterns):
            return False
        if len(self._accepted) < _MOST_REMEMBERED and len(value) <= _LONGEST_REMEMBERED:
            self._accepted.add(value)
        return True

    def covers(self, other: DataType, seen: Seen) -> bool:
        if (texts := _texts(other)) is not None:
            return all(map(self.accepts, texts))
        if isinstance(other, PatternType) and other.patterns and set(other.patterns) <= set(self.patterns):
            return True
        return not self.patterns and other.name in _TEXT_TYPES

    def arguments(self) -> list[str]:
        return list(map(str, self.patterns))


_TEXT_TYPES = ("String", "Enum", "Pattern")


def _texts(kind: DataType) -> Iterable[str] | None:
    """Every string that a type accepts, if it lists them."""
    if isinstance(kind, StringType) and kind.exactly is not None:
        return [kind.exactly]
    return kind.values if isinstance(kind, EnumType) and kind.values else None


class ExactType(DataType):
    """A type that may be narrowed to one value."""

    kind: type

    def __init__(self, exactly: Value = None) -> None:
        self.exactly = exactly

    def accepts(self, value: object) -> bool:
        return type(value) is self.kind and self.exactly in (None, value)

    def covers(self, other: DataType, seen: Seen) -> bool:
        return isinstance(other, type(self)) and self.exactly in (None, other.exactly)

    def arguments(self) -> list[str]:
        return [] if self.exactly is None else [literal(self.exactly)]


class BooleanType(ExactType):
    name, kind = "Boolean", bool

    def generalized(self) -> DataType:
        return BOOLEAN


class RegexpType(ExactType):
    name, kind = "Regexp", Regexp


class SemVerType(DataType):
    name = "SemVer"

    def __init__(self, ranges: Iterable[SemVerRange] = ()) -> None:
        self.ranges = tuple(ranges)

    def accepts(self, value: object) -> bool:
        return type(value) is SemVer and (not self.ranges or any(value in each for each in self.ranges))

    def covers(self, other: DataType, seen: Seen) -> bool:
        if not isinstance(other, SemVerType) or not self.ranges:
            return isinstance(other, SemVerType)
        return bool(other.ranges) and all(any(mine.covers(each) for mine in self.ranges) for each in other.ranges)

    def arguments(self) -> list[str]:
        return [quote(str(each)) for each in self.ranges]

    def generalized(self) -> DataType:
        return SemVerType()


class UriType(DataType):
    name = "URI"

    def __init__(self, parts: Mapping[str, Value] | None = None) -> None:
        self.parts = dict(parts or {})

    def accepts(self, value: object) -> bool:
        return type(value) is Uri and all(_fits(wanted, getattr(value, part)) for part, wanted in self.parts.items())

    def covers(self, other: DataType, seen: Seen) -> bool:
        return isinstance(other, UriType) and all(
            wanted == other.parts.get(part) or _fits(wanted, other.parts.get(part))
            for part, wanted in self.parts.items()
        )

    def arguments(self) -> list[str]:
        return [literal(self.parts)] if self.parts else []

    def generalized(self) -> DataType:
        return UriType()


def _fits(wanted: object, part: object) -> bool:
    if isinstance(wanted, Regexp):
        return type(part) is str and bool(wanted.search(part))
    return wanted.accepts(part) if isinstance(wanted, DataType) else equal(wanted, part)


class SensitiveType(Wrapper):
    name = "Sensitive"

    def __init__(self, inner: DataType = ANY) -> None:
        """As in Puppet, sizes and ranges inside are dropped."""
        super().__init__(inner.generalized())

    def accepts(self, value: object) -> bool:
        return type(value) is Sensitive and self.inner.accepts(value.value)


INTEGER, FLOAT, STRING, BOOLEAN = IntegerType(), FloatType(), StringType(), BooleanType()
NUMERIC = Plain("Numeric", is_number, ["Integer", "Float"])
NUMERIC.alternatives = (INTEGER, FLOAT)
DEFAULT_TYPE = Plain("Default", lambda value: value is DEFAULT)
BINARY = Plain("Binary", lambda value: type(value) is Binary)
SEMVER_RANGE = Plain("SemVerRange", lambda value: type(value) is SemVerRange)
_DATA_NAMES = ["Numeric", "Integer", "Float", "Boolean", *_TEXT_TYPES]
SCALAR_DATA = Plain("ScalarData", lambda value: type(value) in (str, int, float, bool), _DATA_NAMES)
SCALAR = Plain(
    "Scalar",
    lambda value: type(value) in (str, int, float, bool, Regexp, SemVer, SemVerRange, Timespan, Timestamp),
    [*_DATA_NAMES, "ScalarData", "Regexp", "SemVer", "Timespan", "Timestamp"],
)
