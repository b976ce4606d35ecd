"""What a run did, and its form on the wire: Puppet's report format 12."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from bunraku_catalog.errors import Location
from bunraku_catalog.resources import Resource
from bunraku_catalog.wire import Json

_RESOURCE_COUNTS = (
    *("skipped", "failed", "failed_to_restart", "restarted", "changed", "out_of_sync", "scheduled"),
    "corrective_change",
)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")


@dataclass(slots=True)
class LogLine:
    level: str
    message: str
    source: str = "Puppet"
    tags: Sequence[str] = ()
    location: Location | None = None
    is_outcome: bool = False  # whether it only tells what became of a resource, as the resource's status does
    time: float = field(default_factory=time.time)

    def to_wire(self) -> Json:
        return {
            "level": self.level,
            "message": self.message,
            "source": self.source,
            "tags": [self.level, *self.tags],
            "time": timestamp(self.time),
            **_located(self.location),
        }


@dataclass(slots=True)
class Event:
    status: Literal["success", "failure", "noop", "audit"]
    name: str
    message: str
    property: str | None = None
    before: Json = None
    after: Json = None
    redacted: bool = False
    corrective: bool = False
    time: float = field(default_factory=time.time)

    def to_wire(self) -> Json:
        return {
            "audited": self.status == "audit",
            "property": self.property,
            "previous_value": self.before,
            "desired_value": self.after,
            "historical_value": None,
            "message": self.message,
            "name": self.name,
            "status": self.status,
            "time": timestamp(self.time),
            "redacted": self.redacted or None,
            "corrective_change": self.corrective,
        }


@dataclass(slots=True)
class ResourceStatus:
    resource: Resource
    provider: str | None = None
    events: list[Event] = field(default_factory=list)
    skipped: bool = False
    # False if the host lacked the program to read its state with.
    compared: bool = True
    restarted: bool = False
    failed_to_restart: bool = False
    seconds: float = 0
    time: float = field(default_factory=time.time)

    def count(self, status: str) -> int:
        return sum(event.status == status for event in self.events) if self.events else 0

    @property
    def failed(self) -> bool:
        return self.count("failure") > 0

    @property
    def changed(self) -> bool:
        return self.count("success") > 0

    @property
    def out_of_sync(self) -> bool:
        return self.compared and len(self.events) > self.count("audit")

    @property
    def scheduled(self) -> bool:
        return False  # Puppet's reports have this count, and it is always 0.

    @property
    def corrective_change(self) -> bool:
        return any(event.corrective for event in self.events)

    def to_wire(self) -> Json:
        resource = self.resource
        return {
            "title": resource.reference.title,
            **_located(resource.location),
            "resource": str(resource),
            "resource_type": resource.reference.type,
            "provider_used": self.provider,
            "containment_path": resource.containment_path(),
            "evaluation_time": None if self.skipped else self.seconds,
            "tags": list(resource.tags),
            "time": timestamp(self.time),
            "failed": self.failed,
            "failed_to_restart": self.failed_to_restart,
            "changed": self.changed,
            "out_of_sync": self.out_of_sync,
            "skipped": self.skipped,
            "change_count": self.count("success"),
            "out_of_sync_count": (len(self.events) - self.count("audit")) * self.compared,
            "events": [event.to_wire() for event in self.events],
            "corrective_change": self.corrective_change,
        }


class Orphan(NamedTuple):
    """A thing that a run created, and that has left the catalog."""

    resource: str
    # None if pruning may remove it.
    kept_because: str | None


@dataclass(kw_only=True)
class Report:
    host: str
    environment: str
    puppet_version: str
    transaction_uuid: str
    noop: bool = False
    configuration_version: int | str | None = None
    catalog_uuid: str | None = None
    code_id: str | None = None
    job_id: str | None = None
    server_used: str | None = None
    cached_catalog_status: Literal["not_used", "explicitly_requested", "on_failure"] = "not_used"
    # Seconds between a daemon's runs, by which a server knows when the node is overdue.
    runinterval: float | None = None
    # False for a run that ended before its last resource.
    completed: bool = False
    logs: list[LogLine] = field(default_factory=list)
    statuses: list[ResourceStatus] = field(default_factory=list)
    orphans: list[Orphan] = field(default_factory=list)
    # What --target limited the run to.
    targets: Sequence[str] = ()
    # Seconds spent in each phase, under Puppet's names for them.
    phases: dict[str, float] = field(default_factory=dict)
    time: float = field(default_factory=time.time)

    @property
    def failed(self) -> bool:
        return not self.completed or any(status.failed for status in self.statuses)

    @property
    def changed(self) -> bool:
        return any(status.changed for status in self.statuses)

    def exit_status(self, detailed: bool) -> int:
        if not self.completed:
            return 1
        return 2 * self.changed + 4 * self.failed if detailed else 0

    def to_wire(self) -> Json:
        return {
            "host": self.host,
            "time": timestamp(self.time),
            "configuration_version": self.configuration_version,
            "transaction_uuid": self.transaction_uuid,
            "report_format": 12,
            "puppet_version": self.puppet_version,
            "status": "failed" if self.failed else "changed" if self.changed else "unchanged",
            "transaction_completed": self.completed,
            "noop": self.noop,
            "noop_pending": any(status.count("noop") for status in self.statuses),
            "environment": self.environment,
            "logs": [line.to_wire() for line in self.logs],
            "metrics": {name: _metric(name, values) for name, values in self.metrics().items()},
            "resource_statuses": {str(status.resource): status.to_wire() for status in self.statuses},
            "corrective_change": any(status.corrective_change for status in self.statuses),
            "catalog_uuid": self.catalog_uuid,
            "code_id": self.code_id,
            "cached_catalog_status": self.cached_catalog_status,
            "server_used": self.server_used,
            **({"job_id": self.job_id} if self.job_id else {}),
            **({"orphans": [orphan._asdict() for orphan in self.orphans]} if self.orphans else {}),
            **({"runinterval": self.runinterval} if self.runinterval else {}),
            **({"partial": True, "targets": list(self.targets)} if self.targets else {}),
        }

    def metrics(self) -> dict[str, dict[str, float]]:
        events = Counter[str](event.status for status in self.statuses for event in status.events)
        seconds = dict(self.phases)
        for status in self.statuses:
            seconds[status.resource.type] = seconds.get(status.resource.type, 0) + status.seconds
        # Most resources of most runs count for nothing.
        notable = [each for each in self.statuses if each.events or each.skipped or each.restarted]
        counts = {name: sum(getattr(status, name) for status in notable) for name in _RESOURCE_COUNTS}
        return {
            "resources": {"total": len(self.statuses), **counts},
            "time": seconds,
            "changes": {"total": events["success"]},
            "events": {"total": events.total(), "failure": 0, "success": 0, **events},
        }


def _located(location: Location | None) -> dict[str, Json]:
    return {"file": location.file if location else None, "line": (location.line or None) if location else None}


def _metric(name: str, values: dict[str, float]) -> Json:
    rows = [[key, key.capitalize().replace("_", " "), value] for key, value in values.items()]
    return {"name": name, "label": name.capitalize(), "values": rows}
