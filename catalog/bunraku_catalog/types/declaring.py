"""What a type's file uses to declare its attributes and its automatic relationships."""

import re
from collections.abc import Iterator
from typing import TypedDict, Unpack

from bunraku_catalog.paths import ancestors
from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import Declarations, Declared, Rule, TitlePattern, TypeSchema
from bunraku_catalog.values import Sensitive, Value, flattened


class _Traits(TypedDict, total=False):
    title_patterns: tuple[TitlePattern, ...]
    isomorphic: bool
    named_by_path: bool
    secrets: tuple[str, ...]
    refreshable: bool
    requires: Rule
    precedes: Rule


def declare(name: str, attributes: str, namevars: tuple[str, ...] = ("name",), **traits: Unpack[_Traits]) -> TypeSchema:
    """`attributes` are parted by spaces. TypeSchema says what each trait means."""
    # `name` stands for the namevar in every type.
    return TypeSchema(name, frozenset({"name", *namevars, *attributes.split()}), namevars, **traits)


def title_pattern(source: str, *attributes: str) -> TitlePattern:
    return TitlePattern(re.compile(source).search, attributes)


def revealed(value: Value) -> Value:
    return value.value if isinstance(value, Sensitive) else value


def named(type_name: str, *values: Value) -> list[Reference]:
    """Values that are still deferred name nothing, and neither does a numeric id."""
    names = (revealed(name) for value in values for name in flattened(revealed(value)))
    return [Reference(type_name, name) for name in names if isinstance(name, str) and not name.isdigit()]


def named_by(type_name: str, *attributes: str) -> Rule:
    """The rule that finds the resources of a type that these attributes name."""
    return lambda resource, given, catalog: named(type_name, *map(given.get, attributes))


def mounts_above(resource: Declared, given: dict[str, Value], catalog: Declarations) -> Iterator[Reference]:
    if catalog.by_type["mount"]:
        for folder in ancestors(resource.name):
            mount = catalog.find(Reference("Mount", folder))
            if mount and mount.name == folder:
                yield mount.reference
