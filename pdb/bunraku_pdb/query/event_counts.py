"""The options of /events, and the two endpoints that count them."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Select, case, distinct, func, literal_column, select, tuple_

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.query.ast import parse_condition
from bunraku_pdb.query.entities import ENTITIES
from bunraku_pdb.query.fields import Entity, Field, Kind
from bunraku_pdb.query.planner import Plan, Planner
from bunraku_pdb.query.request import Request
from bunraku_pdb.query.tree import Query
from bunraku_pdb.tables import events, reports

_COUNTS = {"successes": "success", "failures": "failure", "noops": "noop", "skips": "skipped"}
# For each `summarize_by`, the keys of its `subject` and their fields.
_SUBJECTS = {
    "certname": {"title": "certname"},
    "containing_class": {"title": "containing_class"},
    "resource": {"type": "resource_type", "title": "resource_title"},
}


def events_entity(window: tuple[int, int] | None) -> Entity:
    """With a window, only the newest event in it of each node, resource and property."""
    if window is None:
        return ENTITIES["events"]
    same = reports.c.node_id, events.c.resource_type, events.c.resource_title, events.c.property, events.c.name
    age = func.rank().over(partition_by=same, order_by=events.c.timestamp.desc()).label("age")
    key = events.c.report_id, events.c.position
    ranked = select(*key, age).join_from(events, reports).where(events.c.timestamp.between(*window)).subquery()
    newest = select(ranked.c.report_id, ranked.c.position).where(ranked.c.age == 1)
    return replace(ENTITIES["events"], where=(tuple_(*key).in_(newest),))


def plan_counts(planner: Planner, query: Query, request: Request, summarize_by: str) -> Plan:
    if summarize_by not in _SUBJECTS:
        raise QueryError(f"summarize_by must be one of {', '.join(_SUBJECTS)}, not {brief(summarize_by)}")
    if request.count_by not in ("resource", "certname"):
        raise QueryError(f"count_by must be resource or certname, not {brief(request.count_by)}")
    if query.extract:
        raise QueryError("the query of an event count is a condition on events, without extract")
    scope = planner.scope(events_entity(request.distinct_window))
    where = planner.filters(scope, query.where, active_only=False)
    names = list(_SUBJECTS[summarize_by].values())
    subject = [scope.term(name).value.label(name) for name in names]
    by_node = request.count_by == "certname"
    counted = scope.node_id("certname") if by_node else literal_column("1")
    cases = {name: case((events.c.status == status, counted)) for name, status in _COUNTS.items()}
    counts = [func.count(distinct(each) if by_node else each).label(name) for name, each in cases.items()]
    view = select(*subject, *counts).select_from(scope.source()).where(*where).group_by(*subject).subquery()

    fields = {column.name: Field(Kind.NUMBER if column.name in _COUNTS else Kind.STRING, column) for column in view.c}
    entity = Entity("event_counts", view, fields, tuple(view.c[name] for name in names))
    kept = None if request.counts_filter is None else parse_condition(request.counts_filter)
    return planner.plan(replace(query, where=kept), entity=entity)


def count_row(summarize_by: str, row: dict[str, Json]) -> Json:
    subject = {key: row[name] for key, name in _SUBJECTS[summarize_by].items()}
    return {"subject_type": summarize_by, "subject": subject, **{name: row[name] for name in _COUNTS}}


def aggregate_counts(counts: Plan) -> Select[Any]:
    """How many subjects have an event of each status, and how many there are."""
    by_name = dict(zip(counts.names, counts.terms, strict=True))
    having = [func.count(case((by_name[name].value > 0, 1))).label(name) for name in _COUNTS]
    return counts.matching.add_columns(*having, func.count().label("total"))
