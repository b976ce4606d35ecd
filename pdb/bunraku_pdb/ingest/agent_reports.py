"""Turns the report that an agent sends into the payload of `store report`."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from bunraku_catalog.rich_text import as_text
from bunraku_catalog.wire import Json
from bunraku_pdb.errors import CommandError
from bunraku_pdb.ingest.payloads import Items, Time, validated
from bunraku_pdb.times import format_time

_COPIED = (
    "environment",
    "puppet_version",
    "report_format",
    "status",
    "noop",
    "noop_pending",
    "corrective_change",
    "transaction_uuid",
    "catalog_uuid",
    "code_id",
    "cached_catalog_status",
)


class _Part(BaseModel):
    # A report has more than PuppetDB keeps. What is only copied is checked with the payload.
    model_config = ConfigDict(extra="ignore", defer_build=True)


class _Event(_Part):
    status: str
    time: str
    name: Any = None
    property: Any = None
    previous_value: Any = None
    desired_value: Any = None
    message: Any = None
    corrective_change: Any = None


class _Status(_Part):
    resource_type: str
    title: Any
    time: str
    skipped: bool = False
    events: Items[_Event] = []
    file: Any = None
    line: Any = None
    containment_path: Any = None
    corrective_change: Any = None


class _Log(_Part):
    level: str
    message: Any
    time: Time
    source: str = "Puppet"
    tags: Items[str] = []
    file: Any = None
    line: Any = None


class _Metrics(_Part):
    values: Items[tuple[str, Any, Annotated[int | float, Field(allow_inf_nan=False)]]]


class _Report(_Part):
    host: str
    time: Time
    report_format: Annotated[int, Field(ge=10, le=12)]
    configuration_version: Any = None
    job_id: Any = None
    logs: Items[_Log]
    metrics: Annotated[dict[str, _Metrics], Field(fail_fast=True)]
    resource_statuses: Annotated[dict[str, dict[str, Any]], Field(fail_fast=True)]


def report_payload(sent: Json, time: int, producer: str) -> dict[str, Json]:
    report = validated(_Report, sent, "the report")
    metrics = [(category, name, value) for category, each in report.metrics.items() for name, _, value in each.values]
    seconds = next((value for category, name, value in metrics if (category, name) == ("time", "total")), 0)
    try:
        end_time = format_time(report.time + int(seconds * 1000))
    except OverflowError:
        raise CommandError("the report cannot be stored: its total time is out of range") from None
    return {
        **{key: sent.get(key) for key in _COPIED},
        "certname": report.host,
        "producer": producer,
        "producer_timestamp": format_time(time),
        "start_time": format_time(report.time),
        "end_time": end_time,
        "configuration_version": as_text(report.configuration_version),
        "job_id": None if report.job_id is None else as_text(report.job_id),
        "logs": [vars(log) | {"message": as_text(log.message), "time": format_time(log.time)} for log in report.logs],
        "metrics": [{"category": category, "name": name, "value": value} for category, name, value in metrics],
        "resources": [
            _resource(validated(_Status, status, f"the report's {reference[:200]}"))
            for reference, status in report.resource_statuses.items()
            if status.get("events") or status.get("skipped")
        ],
    }


def stated_interval(sent: dict[str, Json]) -> int | None:
    """How often the agent runs, in milliseconds. Only bunraku's daemon says."""
    seconds = sent.get("runinterval")
    if seconds is None:
        return None
    if type(seconds) not in (int, float) or not 0 < seconds < 1e12:
        raise CommandError("the report cannot be stored: its runinterval is not a number of seconds")
    return int(seconds * 1000)


def _resource(status: _Status) -> dict[str, Json]:
    return {
        "resource_type": status.resource_type,
        "resource_title": as_text(status.title),
        "timestamp": status.time,
        "skipped": status.skipped,
        "file": status.file,
        "line": status.line,
        "containment_path": status.containment_path,
        "corrective_change": status.corrective_change,
        "events": [
            {
                "status": event.status,
                "timestamp": event.time,
                "name": event.name,
                "property": event.property,
                "old_value": as_text(event.previous_value),
                "new_value": as_text(event.desired_value),
                "message": None if event.message is None else as_text(event.message),
                "corrective_change": event.corrective_change,
            }
            for event in status.events
        ],
    }
