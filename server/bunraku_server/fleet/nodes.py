"""Listing, pinning, disabling, deactivating and purging nodes. If one of the names is unknown, nothing changes."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from bunraku_catalog.wire import Json
from bunraku_compiler.request import Pin
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.times import format_time, milliseconds
from bunraku_server.data.facts_cache import forget_facts
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import Conflict, NotFound
from bunraku_server.fleet import certificates
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.health.compiles import CompileFailures
from bunraku_server.fleet.health.rules import Evidence, Health
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.locks import Locks, Terms
from bunraku_server.fleet.pins import Pins


class NodeSearch(BaseModel):
    """Which nodes are wanted. A node must meet every condition that is given."""

    model_config = ConfigDict(extra="forbid")
    health: list[Health] = []
    environment: Annotated[str | None, Field(description="That of its last run.")] = None
    contains: Annotated[str, Field(description="A part of the certname.")] = ""
    after: Annotated[str, Field(description="Only certnames that sort after this one.")] = ""
    limit: Annotated[int | None, Field(ge=1, le=1_000_000)] = None


def statuses(data: DataDir, names: Sequence[str], search: NodeSearch | None = None) -> list[dict[str, Json]]:
    """Without names, those of all nodes that have data, a pin, a lock or an agent's certificate, by certname."""
    survey, pins, search = Survey(data, names), Pins(data.engine).all(), search or NodeSearch()
    known = survey.evidence.keys() | survey.certificates.keys() | pins.keys() | survey.locks.keys()
    if unknown := [name for name in names if name not in known and not _has_traces(data, name)]:
        raise NotFound(f"neither the store nor the CA knows {', '.join(unknown)}")
    rows = []
    for name in names or sorted({*survey.names, *pins}):
        if name <= search.after or search.contains not in name:
            continue
        node = survey.evidence.get(name)
        if search.environment not in (None, node.environment if node else None):
            continue
        if not search.health or survey.verdict(name).health in search.health:
            rows.append(_row_of(survey, pins, name))
        if len(rows) == search.limit:
            break
    return rows


def check_known(data: DataDir, names: Sequence[str]) -> None:
    statuses(data, names)


def pin(
    data: DataDir, actor: Actor, names: Sequence[str], environment: str, until: datetime | None, code: CompilerSettings
) -> list[dict[str, Json]]:
    check_known(data, names)
    Pins(data.engine).set(names, environment, until, code)
    end = f" until {format_time(milliseconds(until))}" if until else ""
    AuditLog(data).record(actor, "pin", names, f"to {environment}{end}")
    return statuses(data, names)


def unpin(data: DataDir, actor: Actor, names: Sequence[str]) -> list[dict[str, Json]]:
    """Gives their statuses, as the pin may have been all that was known of one."""
    before = statuses(data, names)
    Pins(data.engine).remove(names)
    AuditLog(data).record(actor, "unpin", [row["certname"] for row in before if row["pinned_to"]])
    return [row | _pin_fields(None) for row in before]


def disable(data: DataDir, actor: Actor, names: Sequence[str], terms: Terms) -> list[dict[str, Json]]:
    check_known(data, names)
    Locks(data).disable(actor, names, terms)
    return statuses(data, names)


def enable(data: DataDir, actor: Actor, names: Sequence[str]) -> list[dict[str, Json]]:
    check_known(data, names)
    Locks(data).enable(actor, names)
    survey, pins = Survey(data, names), Pins(data.engine).all()
    return [_row_of(survey, pins, name) for name in names]  # The lock may have been all that was known of one.


def deactivate(data: DataDir, actor: Actor, names: Sequence[str]) -> list[dict[str, Json]]:
    check_known(data, names)
    for name in names:
        data.pdb.deactivate(name)
        AuditLog(data).record(actor, "deactivate", [name])
    return statuses(data, names)


def purge(data: DataDir, actor: Actor, names: Sequence[str], code: CompilerSettings) -> list[dict[str, Json]]:
    check_known(data, names)
    if data.ssl.certname in names:
        raise Conflict(f"{data.ssl.certname} is this server: purging it would revoke its own certificate")
    # The certificates first, so that no node can store anything afterwards.
    if certified := list(filter(data.authority.knows, names)):
        certificates.clean(data, actor, certified)
    Pins(data.engine).remove(names)
    Locks(data).enable(actor, names)
    CompileFailures(data.engine).clear(names)
    for name in names:
        data.bucket.empty(name)
        data.pdb.purge(name)
        AuditLog(data).record(actor, "purge", [name])
    for name in names:
        forget_facts(name, code)
    return [
        {"certname": name, "state": "purged", "certificate": "cleaned" if name in certified else None} for name in names
    ]


def _has_traces(data: DataDir, name: str) -> bool:
    return data.authority.knows(name) or (name.isprintable() and data.bucket.knows(name))


def _row_of(survey: Survey, pins: dict[str, Pin], name: str) -> dict[str, Json]:
    node, verdict = survey.evidence.get(name) or Evidence(name), survey.verdict(name)
    return {
        "certname": node.certname,
        "health": verdict.health,
        "state": _state(node),
        "certificate": survey.certificates.get(name),
        "facts_timestamp": node.facts_time and format_time(node.facts_time),
        "catalog_timestamp": node.catalog_time and format_time(node.catalog_time),
        "report_timestamp": node.ended and format_time(node.ended),
        "latest_report_status": node.latest_status,
        **_pin_fields(pins.get(name)),
        "health_reason": verdict.reason,
    }


def _state(node: Evidence) -> str:
    if node.deactivated:
        return "deactivated"
    if node.expired:
        return "expired"
    return "active" if node.node_id else "no data"


def _pin_fields(pin: Pin | None) -> dict[str, Json]:
    return {
        "pinned_to": pin.environment if pin else None,
        "pinned_until": format_time(pin.until) if pin and pin.until else None,
    }
