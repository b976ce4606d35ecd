"""Listing, pinning, deactivating and purging nodes. If one of the names is unknown, nothing changes."""

from collections.abc import Sequence
from datetime import datetime

from bunraku_catalog.wire import Json
from bunraku_compiler.request import Pin
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.times import format_time, milliseconds
from bunraku_server.data.facts_cache import forget_facts
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import Conflict, NotFound
from bunraku_server.fleet import certificates
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.pins import Pins

_FIELDS = ("facts_timestamp", "catalog_timestamp", "report_timestamp", "latest_report_status")


def statuses(data: DataDir, names: Sequence[str]) -> list[dict[str, Json]]:
    """Without names, those of all nodes that have data or a pin."""
    named = [["in", "certname", ["array", list(names)]]] if names else []
    query = ["from", "nodes", ["and", ["=", "node_state", "any"], *named], ["order_by", ["certname"]]]
    stored = {node["certname"]: node for node in data.pdb.query_all(query)}
    states = {status.name: status.state for status in data.authority.statuses(None)}
    pins = Pins(data.engine).all()
    known = dict.fromkeys([*stored, *sorted(pins)])
    if unknown := [name for name in names if name not in known and not _has_traces(data, name)]:
        raise NotFound(f"neither the store nor the CA knows {', '.join(unknown)}")
    return [_row(name, stored.get(name, {}), states.get(name), pins.get(name)) for name in names or known]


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


def _row(name: str, node: dict[str, Json], certificate: str | None, pin: Pin | None) -> dict[str, Json]:
    state = next((state for state in ("deactivated", "expired") if node.get(state)), "active" if node else "no data")
    times = {key: node.get(key) for key in _FIELDS}
    return {"certname": name, "state": state, "certificate": certificate, **times, **_pin_fields(pin)}


def _pin_fields(pin: Pin | None) -> dict[str, Json]:
    return {
        "pinned_to": pin.environment if pin else None,
        "pinned_until": format_time(pin.until) if pin and pin.until else None,
    }
