"""Listing, signing, revoking and cleaning certificates. A change is made to all of its names, or to none."""

import contextlib
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Literal

from bunraku_ca.errors import UnknownName
from bunraku_ca.status import State, Status
from bunraku_catalog.wire import Json
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.audit import Actor, AuditLog

Rows = list[dict[str, Json]]
# The state, or for a signed certificate that it runs out. What needs an admin comes first.
Standing = Literal["requested", "expired", "expiring", "replaced", "signed", "revoked"]


def described(data: DataDir, statuses: Iterable[Status]) -> Rows:
    return [status.describe_fully(data.authority.settings.trusted_oids) for status in statuses]


def listed(data: DataDir, names: Sequence[str], state: State | None) -> Rows:
    """These names, or else all that are in that state."""
    return described(data, map(data.authority.status, names) if names else data.authority.statuses(state))


def standings(data: DataDir, warning: timedelta, states: Mapping[str, State]) -> dict[str, Standing]:
    """Of each name in `states`, without the cost of reading its certificate."""
    found: dict[str, Standing] = {**states}
    present = time.time()
    for name, end in data.authority.expiries(present + warning.total_seconds()):
        if found.get(name) == "signed":
            found[name] = "expiring" if end > present else "expired"
    return found


def submit(data: DataDir, name: str, pem: bytes, origin: str | None) -> None:
    detail = f"requested from {origin}" if origin else ""
    audit = AuditLog(data).entry(Actor("autosign", "server"), "sign", [name], detail)
    data.authority.submit(name, pem, origin, if_signed=audit)


def sign(data: DataDir, actor: Actor, names: Sequence[str] | None, ttl: timedelta | None = None) -> Rows:
    """With None, every waiting request."""
    if names is None:
        names = [status.name for status in data.authority.statuses("requested")]
    data.authority.sign_many(names, ttl, also=AuditLog(data).entry(actor, "sign", names))
    return known(data, names)


def revoke(data: DataDir, actor: Actor, names: Sequence[str]) -> Rows:
    data.authority.revoke(*names, also=AuditLog(data).entry(actor, "revoke", names))
    return known(data, names)


def clean(data: DataDir, actor: Actor, names: Sequence[str]) -> Rows:
    before = known(data, names)
    data.authority.clean(*names, also=AuditLog(data).entry(actor, "clean", names))
    return [row | {"state": "cleaned"} for row in before]


def drop_request(data: DataDir, actor: Actor, name: str) -> None:
    data.authority.drop_request(name, also=AuditLog(data).entry(actor, "clean", [name], "only its request"))


def known(data: DataDir, names: Sequence[str]) -> Rows:
    """A certificate that only an imported inventory knew can be revoked, but not shown."""
    statuses = []
    for name in dict.fromkeys(names):
        with contextlib.suppress(UnknownName):
            statuses.append(data.authority.status(name))
    return described(data, statuses)
