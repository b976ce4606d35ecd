"""Expires nodes and deletes what is old or unused, in batches so small that no command waits for long."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, Select, Table, delete, exists, or_, select, update

from bunraku_pdb import tables
from bunraku_pdb.ingest.transaction import Writer
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.tables import events, nodes, reports
from bunraku_pdb.uptime import Horizon, Uptime

_BATCH = 200
_SWEPT_AT_ONCE = 2000
# On PostgreSQL no foreign key deletes these with their node.
_OWNED_IN_BULK = (tables.fact_values, tables.catalog_resources, tables.edges)
_SHARED = (
    (tables.declarations, tables.catalog_resources.c.declaration_id),
    (tables.resources, tables.declarations.c.resource_id),
    (tables.fact_paths, tables.fact_values.c.path_id),
)


def prune(writer: Writer, settings: StoreSettings, uptime: Uptime, time: int) -> Iterator[None]:
    """One whole pass. It yields after each batch."""
    uptime.note(time)
    if settings.node_ttl:
        yield from _expire(writer, uptime.horizon(settings.node_ttl), time)
    if settings.node_purge_ttl:
        horizon = uptime.horizon(settings.node_purge_ttl)
        due = or_(horizon.has_passed(nodes.c.deactivated), horizon.has_passed(nodes.c.expired))
        for node_id in _read(writer, select(nodes.c.id).where(due)):
            yield from delete_node(writer, (nodes.c.id == node_id) & due)
    if settings.report_ttl:
        yield from _delete_reports(writer, uptime.horizon(settings.report_ttl).has_passed(reports.c.producer_timestamp))
    if settings.resource_events_ttl:
        yield from _delete_events(writer, uptime.horizon(settings.resource_events_ttl))
    for table, reference in _SHARED:
        yield from _sweep(writer, table, reference)
    yield from _sweep_names(writer, tables.environments, "environment")
    yield from _sweep_names(writer, tables.producers, "producer")


def delete_node(writer: Writer, which: ColumnElement[bool]) -> Iterator[None]:
    """`which` is asked again for each batch, so a node that comes back meanwhile is spared."""
    yield from _delete_reports(writer, reports.c.node_id.in_(select(nodes.c.id).where(which)))
    with writer.transaction(alone=True) as transaction:
        gone = transaction.execute(delete(nodes).where(which).returning(nodes.c.id)).scalars().all()
        for table in _OWNED_IN_BULK:
            transaction.execute(delete(table).where(table.c.node_id.in_(gone)))
        if gone:
            transaction.note_changed_exports()
    yield


def _read(writer: Writer, query: Select[Any]) -> list[Any]:
    with writer.engine.connect() as connection:
        return list(connection.scalars(query))


def _expire(writer: Writer, horizon: Horizon, time: int) -> Iterator[None]:
    due = nodes.c.deactivated.is_(None) & nodes.c.expired.is_(None) & nodes.c.expires_facts
    due &= horizon.has_passed(nodes.c.last_heard)
    while batch := _read(writer, select(nodes.c.id).where(due).limit(_BATCH)):
        with writer.transaction(alone=True) as transaction:
            transaction.execute(update(nodes).where(nodes.c.id.in_(batch), due).values(expired=time))
            transaction.note_changed_exports()
        yield


def _delete_reports(writer: Writer, due: ColumnElement[bool]) -> Iterator[None]:
    while batch := _read(writer, select(reports.c.id).where(due).limit(_BATCH)):
        # SQLite may give a deleted report's id to a new one, so `due` is checked again under the lock.
        with writer.transaction(alone=True) as transaction:
            deleting = delete(reports).where(reports.c.id.in_(batch), due).returning(reports.c.id)
            gone = transaction.execute(deleting).scalars().all()
            transaction.execute(update(nodes).where(nodes.c.latest_report_id.in_(gone)).values(latest_report_id=None))
        yield


def _delete_events(writer: Writer, horizon: Horizon) -> Iterator[None]:
    due = horizon.has_passed(events.c.timestamp)
    while batch := _read(writer, select(events.c.report_id).where(due).limit(_BATCH)):
        with writer.transaction(alone=True) as transaction:
            transaction.execute(delete(events).where(events.c.report_id.in_(batch), due))
        yield


def _sweep(writer: Writer, table: Table, reference: Column[Any]) -> Iterator[None]:
    unused = ~exists().where(reference == table.c.id)
    last = 0
    while span := _read(writer, select(table.c.id).where(table.c.id > last).order_by(table.c.id).limit(_SWEPT_AT_ONCE)):
        last = span[-1]
        if batch := _read(writer, select(table.c.id).where(table.c.id.between(span[0], last), unused)):
            with writer.transaction(alone=True) as transaction:
                transaction.execute(delete(table).where(table.c.id.in_(batch), unused))
        yield


def _sweep_names(writer: Writer, table: Table, column: str) -> Iterator[None]:
    users = (tables.factsets, tables.catalogs, reports)
    unused = [~exists().where(user.c[column] == table.c.name) for user in users]
    if batch := _read(writer, select(table.c.name).where(*unused).limit(_BATCH)):
        # Read once for all the names, since the reports have no index for this.
        still_unused = [table.c.name.not_in(select(user.c[column]).where(user.c[column].in_(batch))) for user in users]
        with writer.transaction(alone=True) as transaction:
            transaction.execute(delete(table).where(table.c.name.in_(batch), *still_unused))
        yield
