"""Turns a query's tree into a SELECT."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from sqlalchemy import BigInteger, Boolean, Column, Select, and_, func, literal, literal_column, or_, select, tuple_

from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.query.comparisons import NODE_STATES, comparable, comparison, is_active
from bunraku_pdb.query.entities import find_entity, relation
from bunraku_pdb.query.fields import JSON_KINDS, Entity, Kind
from bunraku_pdb.query.functions import apply_function, check_call, is_aggregate
from bunraku_pdb.query.scope import NODE_ID, Scope, Term
from bunraku_pdb.query.tree import Call, Compare, Condition, FieldName, InQuery, Junction, Not, Query, Related
from bunraku_pdb.query.withholding import without_values
from bunraku_pdb.sql.dialect import Deadline, Dialect, Expression

_Item: TypeAlias = FieldName | Call
# SQLite counts each operand of a long chain as a level of depth, and allows 1,000.
_LONGEST_CHAIN = 100
_MOST_COLUMNS = 500


@dataclass(frozen=True)
class Plan:
    names: list[str]
    terms: list[Term]
    # Without columns, order or paging.
    matching: Select[Any]
    order: list[Expression]
    limit: int | None
    offset: int | None
    aggregated: bool

    def rows(self, columns: Sequence[Expression] = ()) -> Select[Any]:
        selected = columns or [term.source for term in self.terms]
        labelled = (column.label(f"c{place}") for place, column in enumerate(selected))
        limit, offset = (None if count is None else literal(count, BigInteger) for count in (self.limit, self.offset))
        return self.matching.add_columns(*labelled).order_by(*self.order).limit(limit).offset(offset)

    def total(self) -> Select[Any]:
        if self.aggregated:
            return select(func.count()).select_from(self.matching.add_columns(func.count()).subquery())
        return self.matching.add_columns(func.count())


class Planner:
    """Serves one request."""

    def __init__(self, dialect: Dialect, deadline: Deadline, max_clauses: int, *, withholding: bool = False) -> None:
        self.dialect = dialect
        self.clauses = 0
        self._deadline = deadline
        self._max_clauses = max_clauses
        self._withholding = withholding
        self._names_node_state = False

    def scope(self, entity: Entity) -> Scope:
        return Scope(without_values(entity) if self._withholding else entity, self.dialect)

    def plan(
        self,
        query: Query,
        *,
        entity: Entity | None = None,
        active_only: bool = False,
        include: Sequence[str] = (),
    ) -> Plan:
        scope = self.scope(entity or find_entity(query.entity))
        where = self.filters(scope, query.where, active_only=active_only)
        fields = scope.entity.fields
        items = query.extract or [name for name, field in fields.items() if field.returned or name in include]
        names = [item.function if isinstance(item, Call) else str(item) for item in items]
        if len(items) + len(query.group_by) + len(query.order_by) > _MOST_COLUMNS:
            raise QueryError(f"a query can extract, group and order by at most {_MOST_COLUMNS} fields")
        for item in (*items, *query.group_by):
            if isinstance(item, Call):
                check_call(item)
        # An order may name an extracted function, as its key in the answer does.
        named = dict(zip(names, items, strict=True))
        ordered = [(named.get(name, name), descending) for name, descending in query.order_by]

        aggregated = bool(query.group_by) or any(map(is_aggregate, items))
        if aggregated:
            matching, term, key = self._grouped(scope, where, query.group_by, [*items, *(each for each, _ in ordered)])
        else:
            resolved = {item: self._term(scope, item) for item in (*items, *(each for each, _ in ordered))}
            matching = select().select_from(scope.source()).where(*where)
            term, key = resolved.__getitem__, list(scope.entity.key)

        never_null = set() if aggregated else _required_columns(scope.entity)
        order = [part for item, descending in ordered for part in self._order(term(item), descending, never_null)]
        if ordered or query.limit or query.offset:
            # In the direction of the last field, so that an index can serve the whole order.
            descending = bool(ordered) and ordered[-1][1]
            order += [_directed(column, descending, nullable=aggregated) for column in key]
        return Plan(names, list(map(term, items)), matching, order, query.limit, query.offset, aggregated)

    def filters(self, scope: Scope, where: Condition | None, *, active_only: bool) -> list[Expression]:
        filters = [*scope.entity.where, *([self._condition(scope, where)] if where else [])]
        if scope.entity.name == "reports" and "type" not in scope.tested:
            filters.append(scope.term("type").value == literal_column("'agent'"))
        if active_only and scope.entity.node_id and not self._names_node_state:
            filters.append(is_active(scope.node_id("node_state")))
        return filters

    def _condition(self, scope: Scope, condition: Condition) -> Expression:
        if isinstance(condition, Not):
            return ~self._condition(scope, condition.operand)
        if isinstance(condition, Junction):
            combine = and_ if condition.operator == "and" else or_
            return _chain(combine, [self._condition(scope, operand) for operand in condition.operands])
        self._deadline.remaining()
        self.clauses += 1
        if self.clauses > self._max_clauses:
            raise QueryError(f"the query has more than {self._max_clauses} clauses (max_query_clauses)")
        match condition:
            case Compare():
                self._names_node_state |= condition.field in NODE_STATES
                return comparison(scope, condition)
            case InQuery(fields, query):
                return self._in_query(scope, fields, query)
            case Related(entity, where):
                own, other = relation(scope.entity, find_entity(entity))
                return self._in_query(scope, own, Query(entity, where, other))

    def _in_query(self, scope: Scope, fields: Sequence[FieldName], query: Query) -> Expression:
        pairs = list(zip(fields, query.extract, strict=True))
        if scope.entity.node_id and find_entity(query.entity).node_id and not query.group_by:
            pairs = [(NODE_ID, NODE_ID) if pair == ("certname", "certname") else pair for pair in pairs]
        inner = self.plan(replace(query, extract=tuple(item for _, item in pairs)))
        terms = list(zip((scope.term(field) for field, _ in pairs), inner.terms, strict=True))
        # Hoisted into WITH, since SQLite's parser has room for only a few nested queries.
        hoisted = inner.rows([comparable(self.dialect, theirs, ours) for ours, theirs in terms]).cte()
        tested = [comparable(self.dialect, ours, theirs) for ours, theirs in terms]
        return (tested[0] if len(tested) == 1 else tuple_(*tested)).in_(select(hoisted))

    def _term(self, scope: Scope, item: _Item) -> Term:
        if isinstance(item, Call):
            return apply_function(self.dialect, item, scope.term(item.arguments[0]))
        return scope.term(item)

    def _grouped(
        self, scope: Scope, where: list[Expression], group_by: Sequence[_Item], wanted: Sequence[_Item]
    ) -> tuple[Select[Any], Callable[[_Item], Term], list[Expression]]:
        """Groups the rows of an inner query, so that each expression is written, and its parameters bound, once."""
        if any(map(is_aggregate, group_by)):
            raise QueryError("group_by takes fields and to_string, not an aggregate function")
        arguments = [
            item.arguments[0] for item in wanted if isinstance(item, Call) and is_aggregate(item) and item.arguments
        ]
        inputs = {item: self._term(scope, item) for item in (*group_by, *arguments)}
        columns = [term.value.label(f"g{place}") for place, term in enumerate(inputs.values())]
        inner = select(*columns, literal_column("1").label("one")).select_from(scope.source()).where(*where).subquery()
        outputs = {
            item: Term(term.kind, column, self.dialect.json_source(column) if term.kind in JSON_KINDS else column)
            for (item, term), column in zip(inputs.items(), inner.c, strict=False)
        }

        def term(item: _Item) -> Term:
            if isinstance(item, Call) and is_aggregate(item):
                return apply_function(self.dialect, item, outputs[item.arguments[0]] if item.arguments else None)
            if item not in group_by:
                self._term(scope, item)
                name = item.function if isinstance(item, Call) else item
                raise QueryError(f"{brief(name)} must be in group_by, or inside an aggregate function")
            return outputs[item]

        groups = [outputs[item] for item in group_by]
        key = [part for group in groups for part in self._sort_keys(group)]
        identities = [
            self.dialect.json_identity(each.value) if each.kind in JSON_KINDS else each.value for each in groups
        ]
        return select().select_from(inner).group_by(*identities), term, key

    def _sort_keys(self, term: Term) -> list[Expression]:
        if term.kind is Kind.CHILDREN:
            raise QueryError(f"a query cannot order or group by {term.kind.value}")
        return self.dialect.json_order(term.value) if term.kind in JSON_KINDS else [term.value]

    def _order(self, term: Term, descending: bool, never_null: set[Column[Any]]) -> list[Expression]:
        return [_directed(key, descending, nullable=key not in never_null) for key in self._sort_keys(term)]


def _required_columns(entity: Entity) -> set[Column[Any]]:
    absent = {join.table for join in entity.joins if join.outer}
    columns = (field.column for field in entity.fields.values())
    return {each for each in columns if isinstance(each, Column) and not each.nullable and each.table not in absent}


def _directed(key: Expression, descending: bool, *, nullable: bool) -> Expression:
    """Nulls sort as the greatest. That is said only where one can occur, since it keeps SQLite from its indexes."""
    if not nullable:
        return key.desc() if descending else key
    return key.desc().nulls_first() if descending else key.asc().nulls_last()


def _chain(combine: Callable[..., Expression], operands: list[Expression]) -> Expression:
    if len(operands) <= _LONGEST_CHAIN:
        return combine(*operands)
    # A call keeps each part apart, where SQLAlchemy would dissolve mere parentheses.
    parts = (combine(*operands[start : start + _LONGEST_CHAIN]) for start in range(0, len(operands), _LONGEST_CHAIN))
    return _chain(combine, [func.coalesce(part, literal_column("NULL"), type_=Boolean) for part in parts])
