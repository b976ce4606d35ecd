"""What an entity is made of, and how its values are written in an answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from orjson import Fragment
from sqlalchemy import Column, Connection, FromClause, Table
from sqlalchemy.sql.visitors import iterate

from bunraku_catalog.wire import Json
from bunraku_pdb.sql.dialect import Expression
from bunraku_pdb.times import format_time

Loader: TypeAlias = Callable[[Connection, list[str]], Mapping[str, Json]]


class Kind(Enum):
    STRING = "a string"
    NUMBER = "a number"
    BOOLEAN = "a boolean"
    TIME = "a time"
    # The four below are JSON text in their columns.
    VALUE = "a value of any type"
    TREE = "a structure"
    PATH = "a path"
    STRINGS = "an array of strings"
    CHILDREN = "a list that only an answer has"


# A path or an array of strings has one spelling, so it is compared as text.
JSON_KINDS = frozenset({Kind.VALUE, Kind.TREE})
_WRITERS: dict[Kind, Callable[[Any], Json]] = {
    Kind.TIME: format_time,
    **dict.fromkeys((*JSON_KINDS, Kind.PATH, Kind.STRINGS), Fragment),
}


@dataclass(frozen=True, eq=False)
class Field:
    kind: Kind
    # For CHILDREN, the key that `load` takes.
    column: Expression
    # False for what is returned only when extracted.
    returned: bool = True
    load: Loader | None = None

    @cached_property
    def tables(self) -> frozenset[FromClause]:
        return frozenset(part.table for part in iterate(self.column) if isinstance(part, Column))


class OptionalJoin(NamedTuple):
    """It neither adds nor drops a row, so it is made only for a query that reads its table."""

    table: FromClause
    on: Expression
    outer: bool = False
    needs: Table | None = None


@dataclass(frozen=True, eq=False)
class Entity:
    name: str
    source: FromClause
    fields: Mapping[str, Field]
    # Unique, so that paging is stable.
    key: tuple[Expression, ...]
    joins: tuple[OptionalJoin, ...] = ()
    where: tuple[Expression, ...] = ()
    node_id: Field | None = None
    report_id: Expression | None = None
    # Fields that it has for other callers.
    withheld: tuple[str, ...] = ()


def rendered(rows: Sequence[Sequence[Any]], kinds: Sequence[Kind]) -> list[Sequence[Json]]:
    """The columns of these rows, ready for orjson."""
    columns: list[Sequence[Json]] = list(zip(*rows, strict=True))
    for place, column in enumerate(columns):
        if write := _WRITERS.get(kinds[place]):
            columns[place] = [None if value is None else write(value) for value in column]
    return columns
