"""One stored report in full: what happened to each resource, what the agent printed, and where the time went."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, select

from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import clean, loads
from bunraku_pdb.tables import events, nodes, report_bodies, reports
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import NotFound
from bunraku_server.fleet.health.activity import OUTCOME, RunSummary, summary_of
from bunraku_server.fleet.health.history import ERRORS, Resource, is_public
from bunraku_server.fleet.health.runs import unpacked

Fate = Literal["failed", "corrected", "changed", "noop-pending", "skipped", "audited"]

_WORST_FIRST: tuple[Fate, ...] = ("failed", "corrected", "changed", "noop-pending", "skipped", "audited")
_FATES: dict[str, Fate] = {"failure": "failed", "success": "changed", "noop": "noop-pending", "skipped": "skipped"}
_MOST_TIMES = 10


@dataclass
class Happening:
    """What a run did to one resource."""

    resource: Resource
    file: str | None
    line: int | None
    fate: Fate = "audited"
    events: list[tuple[str | None, str | None]] = field(default_factory=list)  # each property, with its message
    diffs: list[str] = field(default_factory=list)
    output: list[str] = field(default_factory=list)  # what a command printed, and the like


class Report(NamedTuple):
    """A viewer's has no logs, messages or diffs, and no title that may be a secret."""

    run: RunSummary
    puppet_version: str
    lock: str | None
    happenings: list[Happening]  # the failed ones first
    errors: list[str]  # of the run itself
    logs: list[dict[str, Json]] | None
    slowest: list[tuple[Resource, float]]
    times: list[tuple[str, float]]  # of its steps and its types of resource
    earlier: str | None  # the hashes of the node's reports beside it
    later: str | None


def read_report(data: DataDir, report_hash: str, *, withholds: bool) -> Report:
    query = select(reports, report_bodies, nodes.c.certname, OUTCOME).select_from(
        reports.join(nodes).join(report_bodies)
    )
    with data.engine.connect() as connection:
        if (row := connection.execute(query.where(reports.c.hash == clean(report_hash))).first()) is None:
            raise NotFound("there is no such report")
        logs = [] if withholds else unpacked(row.logs)
        happenings = _happenings(connection, row.id, logs, withholds)
        slowest = [(Resource(kind, title), seconds) for kind, title, seconds in loads(row.slowest or "[]")]
        if withholds:
            slowest = [(_public(connection, resource), seconds) for resource, seconds in slowest]
        of_the_node = select(reports.c.hash).where(reports.c.node_id == row.node_id).limit(1)
        earlier = connection.scalar(of_the_node.where(reports.c.id < row.id).order_by(reports.c.id.desc()))
        later = connection.scalar(of_the_node.where(reports.c.id > row.id).order_by(reports.c.id))
    run = summary_of(row, row.metrics)
    return Report(
        run=run,
        puppet_version=row.puppet_version,
        lock=row.configuration_version if run.outcome == "locked" else None,
        happenings=happenings,
        errors=_errors(logs, happenings),
        logs=None if withholds else logs,
        slowest=slowest,
        times=_times(unpacked(row.metrics)),
        earlier=earlier,
        later=later,
    )


def _happenings(connection: Connection, report: int, logs: list[dict[str, Json]], withholds: bool) -> list[Happening]:
    found: dict[Resource, Happening] = {}
    for event in connection.execute(select(events).where(events.c.report_id == report).order_by(events.c.position)):
        resource = Resource(event.resource_type, event.resource_title)
        happening = found.setdefault(resource, Happening(resource, event.file, event.line))
        happening.fate = min(happening.fate, _fate(event), key=_WORST_FIRST.index)
        if event.status != "skipped":
            happening.events.append((event.property, None if withholds else event.message))
    _attach_logs(found, logs)
    if withholds:
        for happening in found.values():
            happening.resource = _public(connection, happening.resource)
    return sorted(found.values(), key=lambda happening: _WORST_FIRST.index(happening.fate))


def _fate(event: Row[Any]) -> Fate:
    fate = _FATES.get(event.status, "audited")
    return "corrected" if fate == "changed" and event.corrective_change else fate


def _attach_logs(happenings: dict[Resource, Happening], logs: list[dict[str, Json]]) -> None:
    """A line's source is the path to its resource, perhaps with a property after it."""
    by_ending: dict[str, list[Happening]] = defaultdict(list)
    for resource, happening in happenings.items():
        by_ending[str(resource).rpartition("[")[2]].append(happening)
    for line in logs:
        path, message = line["source"].rpartition("]")[0] + "]", line["message"]
        for happening in by_ending.get(path.rpartition("[")[2], ()):
            if not f"/{path}".endswith(f"/{happening.resource}"):
                continue
            if message.startswith("\n--- "):
                happening.diffs.append(message)
            elif happening.fate == "failed" and not any(said and said in message for _, said in happening.events):
                happening.output.append(message)


def _errors(logs: list[dict[str, Json]], happenings: list[Happening]) -> list[str]:
    """Less those that only repeat a resource's."""
    told = "\n".join(said or "" for each in happenings if each.fate == "failed" for _, said in each.events)
    general = (line["message"] for line in logs if line["level"] in ERRORS and line["source"] == "Puppet")
    errors = [message for message in general if message.partition("\n")[0].partition(" (file: ")[0] not in told]
    failed = {str(each.resource) for each in happenings if each.fate == "failed"}
    # A refresh that fails, or a cycle, may leave no event.
    return errors if failed else [line["message"] for line in logs if line["level"] in ERRORS]


def _times(metrics: list[dict[str, Json]]) -> list[tuple[str, float]]:
    sums = ("total", "catalog_application", "transaction_evaluation")
    times = [
        (each["name"], each["value"]) for each in metrics if each["category"] == "time" and each["name"] not in sums
    ]
    return sorted(times, key=lambda pair: -pair[1])[:_MOST_TIMES]


def _public(connection: Connection, resource: Resource) -> Resource:
    return resource if is_public(connection, resource) else resource._replace(title="withheld")
