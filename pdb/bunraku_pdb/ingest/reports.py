"""Stores a report and its events."""

import zlib
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from sqlalchemy import Row, bindparam, insert, select

from bunraku_catalog.locks import is_locked_version
from bunraku_pdb.errors import CommandError
from bunraku_pdb.ingest.nodes import hear_from, lock_node, note_origin
from bunraku_pdb.ingest.payloads import Event, LocatedEvent, Report, ReportOfEvents, ReportRun, ResourceStatus
from bunraku_pdb.ingest.schedules import KEPT_STARTS, kept_starts, learned_interval
from bunraku_pdb.ingest.transaction import Transaction, Writer
from bunraku_pdb.jsontext import dumps, loads, text_of
from bunraku_pdb.sealing import Sealer
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.tables import events, report_bodies, reports
from bunraku_pdb.times import is_outdated, now

_MOST_REPEATED = 32 * 2**20
_HASH_LENGTH = 40  # as clients expect of PuppetDB's SHA-1
_COLUMNS = sorted(ReportRun.model_fields.keys() - {"certname", "logs", "metrics"})
_BY_HASH = select(reports.c.id).where(reports.c.hash == bindparam("hash"))
_BY_ID = select(*reports.c["environment", "producer", "producer_timestamp"]).where(reports.c.id == bindparam("id"))
_STARTS = (
    select(reports.c.start_time)
    .where(reports.c.node_id == bindparam("node"), reports.c.type == "agent", reports.c.job_id.is_(None))
    .order_by(reports.c.id.desc())
    .limit(KEPT_STARTS)
)
_INSERT = insert(reports).returning(reports.c.id)
_INSERT_BODY = insert(report_bodies)


def store_report(
    writer: Writer,
    sealer: Sealer,
    report: Report | ReportOfEvents,
    settings: StoreSettings,
    interval: int | None = None,
    slowest: list[tuple[str, str, float]] | None = None,
) -> None:
    """`interval` is how often the agent says that it runs. Only an agent's own report has that, and `slowest`."""
    if isinstance(report, Report) and sum(map(_repeated_size, report.resources)) > _MOST_REPEATED:
        raise CommandError("the report cannot be stored: its events repeat more than 32 MiB of titles and paths")
    happened = list(dict.fromkeys(_event_row(resource, event) for resource, event in _events(report)))
    row = {name: getattr(report, name) for name in _COLUMNS}
    # Keyed, as those who may not read the events' values do see the hash.
    row |= {"hash": sealer.digest(dumps([report.certname, row, happened]))[:_HASH_LENGTH], "receive_time": now()}
    body = {
        "logs": zlib.compress(dumps(report.logs), 1),
        "metrics": zlib.compress(dumps(report.metrics), 1),
        "slowest": None if slowest is None else text_of(slowest),
    }

    with writer.transaction() as transaction:
        node = lock_node(transaction, report.certname)
        if transaction.fetch(_BY_HASH, {"hash": row["hash"]}):
            return
        latest = transaction.fetch(_BY_ID, {"id": node.latest_report_id})
        note_origin(transaction, report, latest)
        (report_id,) = transaction.fetch(_INSERT, {"node_id": node.id, **row})
        transaction.fetch(_INSERT_BODY, {"report_id": report_id, **body})
        transaction.insert(events, [(report_id, position, *event) for position, event in enumerate(happened)])
        is_latest = latest is None or not is_outdated(report.producer_timestamp, latest.producer_timestamp)
        changes: dict[str, object] = {}
        if report.type == "agent" and not report.job_id:
            changes |= _schedule(transaction, node, report.start_time, settings, interval)
        if report.type == "agent" and is_latest:
            changes |= {"latest_report_id": report_id, "unlocked_report_id": _last_unlocked(node, report)}
        hear_from(transaction, node, report.producer_timestamp, **changes)


def _schedule(
    transaction: Transaction, node: Row[Any], start: int, settings: StoreSettings, stated: int | None
) -> dict[str, object]:
    if node.run_starts is None:  # Its earlier reports may be from before starts were kept.
        earlier = transaction.execute(_STARTS, {"node": node.id}).scalars().all()
    else:
        earlier = loads(node.run_starts)
    # Starts after this one came from a wrong clock, unless this report is the one that is late.
    starts = kept_starts(each for each in (*earlier, start) if each <= max(start, now()))
    assumed = node.run_interval or settings.default_runinterval // timedelta(milliseconds=1)
    interval = stated or learned_interval(starts, assumed) or node.run_interval
    return {"run_starts": text_of(starts), "run_interval": interval}


def _last_unlocked(node: Row[Any], report: ReportRun) -> int | None:
    if not is_locked_version(report.configuration_version):
        return None
    known: int | None = node.unlocked_report_id
    return (node.latest_report_id or 0) if known is None else known


def _repeated_size(resource: ResourceStatus) -> int:
    """Each event is stored with its own copy of these."""
    if len(resource.events) < 2:
        return 0
    repeated = resource.resource_type, resource.resource_title, resource.file, resource.containment_path
    return len(dumps(repeated)) * (len(resource.events) - 1)


def _events(report: Report | ReportOfEvents) -> Iterator[tuple[ResourceStatus | LocatedEvent, Event]]:
    if isinstance(report, ReportOfEvents):
        yield from zip(report.resource_events, report.resource_events, strict=True)
        return
    for resource in report.resources:
        if resource.skipped and not resource.events:
            skip = Event.model_construct(status="skipped", timestamp=resource.timestamp, corrective_change=False)
            yield resource, skip
        for event in resource.events:
            yield resource, event


def _event_row(resource: ResourceStatus | LocatedEvent, event: Event) -> tuple[Any, ...]:
    classes = [step for step in resource.containment_path or () if step and "[" not in step]
    return (
        event.status,
        event.timestamp,
        resource.resource_type,
        resource.resource_title,
        event.property,
        event.name,
        classes[-1] if classes else None,
        event.corrective_change,
        resource.file,
        resource.line,
        None if resource.containment_path is None else text_of(resource.containment_path),
        text_of(event.old_value),
        text_of(event.new_value),
        event.message,
    )
