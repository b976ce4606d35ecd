"""Listing, pinning, disabling, deactivating and purging nodes. If one of the names is unknown, nothing changes."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import Annotated, Any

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
    known = ChainMap[str, Any](survey.evidence, survey.certificates, pins, survey.locks)
    if unknown := [name for name in names if name not in known and not _has_traces(data, name)]:
        raise NotFound(f"neither the store nor the CA knows {', '.join(unknown)}")
    listed = names or sorted(dict.fromkeys([*survey.names, *pins]))
    return [_row_of(survey, pins, name) for name in islice(_matching(survey, listed, search), search.limit)]


def _matching(survey: Survey, names: Iterable[str], search: NodeSearch) -> Iterable[str]:
    """Lazily, so that a page judges no more nodes than it needs."""
    if search.after or search.contains:
        names = (name for name in names if name > search.after and search.contains in name)
    if search.environment is not None:
        within = {name for name, node in survey.evidence.items() if node.environment == search.environment}
        names = (name for name in names if name in within)
    if search.health:
        names = (name for name in names if survey.verdict(name).health in search.health)
    return names


def check_known(data: DataDir, names: Sequence[str]) -> None:
    statuses(data, names)


def pin(
    data: DataDir, actor: Actor, names: Sequence[str], environment: str, until: datetime | None, code: CompilerSettings
) -> list[dict[str, Json]]:
    check_known(data, names)
    end = f" until {format_time(milliseconds(until))}" if until else ""
    audit = AuditLog(data).entry(actor, "pin", names, f"to {environment}{end}")
    Pins(data.engine).set(names, environment, until, code, audit)
    return statuses(data, names)


def unpin(data: DataDir, actor: Actor, names: Sequence[str]) -> list[dict[str, Json]]:
    """Gives their statuses, as the pin may have been all that was known of one."""
    before = statuses(data, names)
    pinned = [row["certname"] for row in before if row["pinned_to"]]
    Pins(data.engine).remove(names, AuditLog(data).entry(actor, "unpin", pinned))
    return [row | {"pinned_to": None, "pinned_until": None} for row in before]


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
        AuditLog(data).record(actor, "deactivate", [name])  # First, as the store has transactions of its own.
        data.pdb.deactivate(name)
    return statuses(data, names)


def purge(data: DataDir, actor: Actor, names: Sequence[str], code: CompilerSettings) -> list[dict[str, Json]]:
    check_known(data, names)
    if data.ssl.certname in names:
        raise Conflict(f"{data.ssl.certname} is this server: purging it would revoke its own certificate")
    # The certificates first, so that no node can store anything afterwards.
    if certified := list(filter(data.authority.knows, names)):
        certificates.clean(data, actor, certified)
    # A purge takes many transactions. Its entry is in the first that is not the CA's.
    Pins(data.engine).remove(names, AuditLog(data).entry(actor, "purge", names))
    Locks(data).enable(actor, names)
    CompileFailures(data.engine).clear(names)
    for name in names:
        data.bucket.empty(name)
        data.pdb.purge(name)
    for name in names:
        forget_facts(name, code)
    return [
        {"certname": name, "state": "purged", "certificate": "cleaned" if name in certified else None} for name in names
    ]


def _has_traces(data: DataDir, name: str) -> bool:
    return data.authority.knows(name) or (name.isprintable() and data.bucket.knows(name))


def _row_of(survey: Survey, pins: dict[str, Pin], name: str) -> dict[str, Json]:
    node, verdict = survey.evidence.get(name) or Evidence(name), survey.verdict(name)
    pin = pins.get(name)
    return {
        "certname": node.certname,
        "health": verdict.health,
        "state": _state(node),
        "certificate": survey.certificates.get(name),
        "facts_timestamp": node.facts_time and format_time(node.facts_time),
        "catalog_timestamp": node.catalog_time and format_time(node.catalog_time),
        "report_timestamp": node.ended and format_time(node.ended),
        "latest_report_status": node.latest_status,
        "pinned_to": pin and pin.environment,
        "pinned_until": pin and pin.until and format_time(pin.until),
        "health_reason": verdict.reason,
    }


def _state(node: Evidence) -> str:
    if node.deactivated:
        return "deactivated"
    if node.expired:
        return "expired"
    return "active" if node.node_id else "no data"
