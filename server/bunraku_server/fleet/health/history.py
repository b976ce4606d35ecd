"""What went wrong in stored runs, and since when."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from bunraku_pdb.tables import events, nodes, report_bodies, reports, resources
from bunraku_server.fleet.health.causes import LONGEST_MESSAGE
from bunraku_server.fleet.health.runs import HAS_FAILED, IS_REAL, unpacked

_AT_ONCE = 5000
ERRORS = ("err", "alert", "emerg", "crit")
_VERSION = func.coalesce(reports.c.code_id, reports.c.configuration_version)


class Resource(NamedTuple):
    """A resource, as a report names it."""

    type: str
    title: str

    def __str__(self) -> str:
        return f"{self.type}[{self.title}]"


class Fault(NamedTuple):
    """One thing that failed in a run: a resource, or else the run itself."""

    resource: Resource | None
    message: str

    def __str__(self) -> str:
        return f"{self.resource}: {self.message}" if self.resource else self.message


class Run(NamedTuple):
    """When a run's report arrived, and the commit or else the configuration version that it applied."""

    time: int
    id: int
    version: str | None


def faults_of(connection: Connection, runs: Sequence[int]) -> dict[int, list[Fault]]:
    found: dict[int, list[Fault]] = defaultdict(list)
    failures = select(*events.c["report_id", "resource_type", "resource_title", "message"])
    for batch in _batches(runs):
        rows = connection.execute(failures.where(events.c.status == "failure", events.c.report_id.in_(batch)))
        for run, kind, title, message in rows.all():
            found[run].append(Fault(Resource(kind, title), (message or "")[:LONGEST_MESSAGE]))
    bodies = select(*report_bodies.c["report_id", "logs"])
    for batch in _batches([run for run in runs if run not in found]):
        for run, logs in connection.execute(bodies.where(report_bodies.c.report_id.in_(batch))):
            # The later errors of such a run follow from its first.
            errors = (line["message"] for line in unpacked(logs) if line["level"] in ERRORS)
            found[run].append(
                Fault(None, next(errors, "the run failed, and its report has no error")[:LONGEST_MESSAGE])
            )
    return found


def failing_since(connection: Connection, node_ids: Sequence[int]) -> dict[int, Run]:
    """Each node's first failed run since it last succeeded."""
    of_the_node = select(reports.c.id).where(reports.c.node_id == nodes.c.id, IS_REAL).correlate(nodes).limit(1)
    last_good = of_the_node.where(~HAS_FAILED).order_by(reports.c.id.desc()).scalar_subquery()
    first = of_the_node.where(reports.c.id > func.coalesce(last_good, 0)).order_by(reports.c.id).scalar_subquery()
    found: dict[int, Run] = {}
    for batch in _batches(node_ids):
        firsts = [run for run in connection.scalars(select(first).where(nodes.c.id.in_(batch))) if run]
        query = select(*reports.c["node_id", "producer_timestamp", "id"], _VERSION).where(reports.c.id.in_(firsts))
        found |= {node: Run(*run) for node, *run in connection.execute(query)}
    return found


def runs_from(connection: Connection, node_id: int, first: int, before: int | None) -> list[Run]:
    """A node's real runs from that one on, and before that time."""
    query = select(*reports.c["producer_timestamp", "id"], _VERSION).where(IS_REAL)
    query = query.where(reports.c.node_id == node_id, reports.c.id >= first)
    if before is not None:
        query = query.where(reports.c.producer_timestamp < before)
    return sorted(map(Run._make, connection.execute(query)))


def recent_runs(connection: Connection, node_ids: Sequence[int], depth: int) -> dict[int, list[int]]:
    """The ids of each node's last real runs, newest first. Those under noop could correct nothing."""
    newest = select(reports.c.id).where(reports.c.node_id == nodes.c.id, IS_REAL, reports.c.noop.is_not(True))
    newest = newest.correlate(nodes).order_by(reports.c.id.desc()).limit(1)
    query = select(nodes.c.id, *(newest.offset(back).scalar_subquery() for back in range(depth)))
    return {
        node: list(filter(None, runs))
        for batch in _batches(node_ids)
        for node, *runs in connection.execute(query.where(nodes.c.id.in_(batch)))
    }


def corrected_in(connection: Connection, runs: Sequence[int]) -> dict[int, set[Resource]]:
    found: dict[int, set[Resource]] = defaultdict(set)
    query = select(*events.c["report_id", "resource_type", "resource_title"])
    query = query.where(events.c.status == "success", events.c.corrective_change)
    for batch in _batches(runs):
        for run, kind, title in connection.execute(query.where(events.c.report_id.in_(batch))):
            found[run].add(Resource(kind, title))
    return found


def is_public(connection: Connection, resource: Resource) -> bool:
    """A report that was not concealed may have a secret title. A stored catalog never has one."""
    query = select(resources.c.id).where(resources.c.type == resource.type, resources.c.title == resource.title)
    return connection.scalar(query.limit(1)) is not None


def _batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + _AT_ONCE] for start in range(0, len(ids), _AT_ONCE))
