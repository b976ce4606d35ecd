"""A query, whichever language it came in. Its shape has been checked, but not yet its fields."""

from dataclasses import dataclass
from typing import TypeAlias

from bunraku_catalog.wire import Json

# `certname`, `facts.os.name`, or one of ("fact", NAME), ("parameter", NAME) and ("node", "active").
FieldName: TypeAlias = str | tuple[str, str]


@dataclass(frozen=True, slots=True)
class Compare:
    """The operator is an inequality, `~`, `~>`, `null?`, or `in` with a list. `=` is an `in` of one value."""

    operator: str
    field: FieldName
    value: Json


@dataclass(frozen=True, slots=True)
class InQuery:
    fields: tuple[FieldName, ...]
    query: "Query"


@dataclass(frozen=True, slots=True)
class Related:
    """An implicit subquery."""

    entity: str
    where: "Condition | None"


@dataclass(frozen=True, slots=True)
class Not:
    operand: Compare | InQuery | Related


@dataclass(frozen=True, slots=True)
class Junction:
    """`and` or `or`. No operand is a junction of the same kind."""

    operator: str
    operands: tuple["Condition", ...]
    depth: int


Condition: TypeAlias = Compare | InQuery | Related | Not | Junction


@dataclass(frozen=True, slots=True)
class Call:
    function: str
    arguments: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Query:
    entity: str
    where: Condition | None = None
    extract: tuple[FieldName | Call, ...] = ()
    group_by: tuple[FieldName | Call, ...] = ()
    order_by: tuple[tuple[str, bool], ...] = ()
    limit: int | None = None
    offset: int | None = None
