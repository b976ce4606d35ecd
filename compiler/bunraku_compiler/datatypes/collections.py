"""The types of arrays, hashes and what else can be iterated."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bunraku_catalog.values import Value, from_key
from bunraku_compiler.datatypes.base import ANY, ANY_SIZE, Bounds, DataType, Seen, Wrapper, assignable, unaliased
from bunraku_compiler.datatypes.scalars import EnumType, IntegerType, StringType
from bunraku_compiler.values.basic import Iterator, pairs_of
from bunraku_compiler.values.text import quote

_EMPTY = Bounds(0, 0)


class CollectionType(DataType):
    name = "Collection"

    def __init__(self, size: Bounds = ANY_SIZE) -> None:
        self.size = size

    def accepts(self, value: Value) -> bool:
        return type(value) in (list, dict) and self.size.holds(len(value))

    def covers(self, other: DataType, seen: Seen) -> bool:
        return isinstance(other, CollectionType) and self.size.covers(other.size)

    def arguments(self) -> list[str]:
        return self.size.arguments(ANY_SIZE)

    def _arguments_after(self, *members: DataType) -> list[str]:
        size = self.size.arguments(ANY_SIZE)
        bare = self.size in (ANY_SIZE, _EMPTY) and all(member is ANY for member in members)
        return size if bare else [*map(str, members), *size]


class ArrayType(CollectionType):
    name = "Array"

    def __init__(self, element: DataType = ANY, size: Bounds = ANY_SIZE) -> None:
        super().__init__(size)
        self.element = element

    def accepts(self, value: object) -> bool:
        if type(value) is not list or not self.size[0] <= len(value) <= self.size[1]:
            return False
        return self.element is ANY or all(map(self.element.accepts, value))

    def covers(self, other: DataType, seen: Seen) -> bool:
        if not isinstance(other, ArrayType | TupleType) or not self.size.covers(other.size):
            return False
        elements = [other.element] if isinstance(other, ArrayType) else other.elements or [ANY]
        return other.size == _EMPTY or all(assignable(self.element, each, seen) for each in elements)

    def arguments(self) -> list[str]:
        return self._arguments_after(self.element)

    def generalized(self) -> DataType:
        return self if self.size == _EMPTY else ArrayType(self.element.generalized())


class TupleType(CollectionType):
    name = "Tuple"

    def __init__(self, elements: Iterable[DataType] = (), size: Bounds | None = None) -> None:
        self.elements = tuple(elements)
        self.stated_size = size
        super().__init__(size or (Bounds(len(self.elements), len(self.elements)) if self.elements else ANY_SIZE))

    def element_at(self, index: int) -> DataType:
        return self.elements[min(index, len(self.elements) - 1)] if self.elements else ANY

    def accepts(self, value: object) -> bool:
        if type(value) is not list or not self.size.holds(len(value)):
            return False
        return all(self.element_at(index).accepts(item) for index, item in enumerate(value))

    def covers(self, other: DataType, seen: Seen) -> bool:
        if isinstance(other, ArrayType):
            other = TupleType([other.element], other.size)
        if not isinstance(other, TupleType) or not self.size.covers(other.size):
            return False
        count = int(min(max(len(self.elements), len(other.elements)), other.size.high))
        return all(assignable(self.element_at(index), other.element_at(index), seen) for index in range(count))

    def arguments(self) -> list[str]:
        size = self.stated_size.arguments(Bounds(-1)) if self.stated_size else []
        return [*map(str, self.elements), *size]

    def generalized(self) -> DataType:
        return TupleType((each.generalized() for each in self.elements), self.stated_size)


class HashType(CollectionType):
    name = "Hash"

    def __init__(self, key: DataType = ANY, value: DataType = ANY, size: Bounds = ANY_SIZE) -> None:
        super().__init__(size)
        self.key, self.value = key, value

    def accepts(self, value: object) -> bool:
        if type(value) is not dict or not self.size[0] <= len(value) <= self.size[1]:
            return False
        if self.key is not ANY and not all(map(self.key.accepts, map(from_key, value))):
            return False
        return self.value is ANY or all(map(self.value.accepts, value.values()))

    def covers(self, other: DataType, seen: Seen) -> bool:
        if isinstance(other, StructType):
            entries = [(StringType(exactly=name), field.type) for name, field in other.fields.items()]
            return self.size.covers(other.size) and all(self._covers_entry(*entry, seen) for entry in entries)
        if not isinstance(other, HashType) or not self.size.covers(other.size):
            return False
        return other.size == _EMPTY or self._covers_entry(other.key, other.value, seen)

    def _covers_entry(self, key: DataType, value: DataType, seen: Seen) -> bool:
        return assignable(self.key, key, seen) and assignable(self.value, value, seen)

    def arguments(self) -> list[str]:
        return self._arguments_after(self.key, self.value)

    def generalized(self) -> DataType:
        return self if self.size == _EMPTY else HashType(self.key.generalized(), self.value.generalized())


class Field(NamedTuple):
    """One key of a `Struct`."""

    type: DataType
    # None leaves it to the type: a key may be missing if its value may be undef.
    stated_optional: bool | None = None

    @property
    def optional(self) -> bool:
        return self.type.accepts(None) if self.stated_optional is None else self.stated_optional


class StructType(CollectionType):
    name = "Struct"

    def __init__(self, fields: Mapping[str, Field] | None = None) -> None:
        self.fields = dict(fields or {})

    @property
    def size(self) -> Bounds:  # type: ignore[override]
        return Bounds(sum(not field.optional for field in self.fields.values()), len(self.fields))

    def accepts(self, value: object) -> bool:
        if type(value) is not dict or not value.keys() <= self.fields.keys():
            return False
        return all(
            field.type.accepts(value[name]) if name in value else field.optional for name, field in self.fields.items()
        )

    def covers(self, other: DataType, seen: Seen) -> bool:
        if isinstance(other, HashType):
            return other.size == _EMPTY and self.size.low == 0
        if not isinstance(other, StructType) or not other.fields.keys() <= self.fields.keys():
            return False
        return all(
            assignable(mine.type, theirs.type, seen) and (mine.optional or not theirs.optional)
            if (theirs := other.fields.get(name))
            else mine.optional
            for name, mine in self.fields.items()
        )

    def arguments(self) -> list[str]:
        def key(name: str, field: Field) -> str:
            if field.stated_optional in (None, field.type.accepts(None)):
                return quote(name)
            return f"{'Optional' if field.optional else 'NotUndef'}[{quote(name)}]"

        entries = ", ".join(f"{key(name, field)} => {field.type}" for name, field in self.fields.items())
        return [f"{{{entries}}}"] if entries else []

    def generalized(self) -> DataType:
        return StructType({name: field._replace(type=field.type.generalized()) for name, field in self.fields.items()})


def items_of(value: Value) -> Iterable[Value] | None:
    """What iterating a value yields, or None if it cannot be iterated."""
    kind = type(value)
    if kind is list or kind is str:
        return value  # type: ignore[no-any-return]
    if kind is dict:
        return pairs_of(value)
    if kind is int:
        return range(value) if value >= 0 else None
    if kind is Iterator:
        return value.items()  # type: ignore[no-any-return]
    if isinstance(value, DataType):
        value = unaliased(value)
    if isinstance(value, EnumType):
        return sorted(value.values)
    return value.finite_range() if isinstance(value, IntegerType) else None


class IterableType(Wrapper):
    name = "Iterable"

    def accepts(self, value: object) -> bool:
        if self.inner is ANY and type(value) in (list, dict, Iterator):
            return True
        items = items_of(value)
        if items is None:
            return False
        return self.inner is ANY or all(item is None or self.inner.accepts(item) for item in items)

    def covers(self, other: DataType, seen: Seen) -> bool:
        if isinstance(other, IterableType):
            return assignable(self.inner, other.inner, seen)
        if isinstance(other, ArrayType | TupleType):
            return ArrayType(self.inner).covers(other, seen)
        return self.inner is ANY and other.name in ("Hash", "Struct", "String", "Enum", "Pattern", "Integer")


class IteratorType(IterableType):
    name = "Iterator"

    def accepts(self, value: object) -> bool:
        return type(value) is Iterator and super().accepts(value)

    def covers(self, other: DataType, seen: Seen) -> bool:
        return isinstance(other, IteratorType) and super().covers(other, seen)
