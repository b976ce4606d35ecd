"""Locks, which keep one node or the whole fleet from applying catalogs."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from sqlalchemy import Connection, bindparam, delete, exists, or_, select
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_catalog.locks import Lock
from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import clean
from bunraku_pdb.times import format_time, milliseconds, now
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import BadRequest
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.tables import locks

# What stands in a certname's place for a freeze.
EVERY_NODE = ""
LOCK_HOLDS = or_(locks.c.until.is_(None), locks.c.until > bindparam("now"))
_FLEET = "the fleet"


class Terms(BaseModel):
    """Why a lock is set, and when it ends. Nodes and viewers see the reason."""

    model_config = ConfigDict(extra="forbid")
    reason: Annotated[str, Field(min_length=1, max_length=200)] = "no reason was given"
    until: AwareDatetime | None = None


def longest(held: Iterable[Lock | None]) -> Lock | None:
    """The one that a node is told of, as it may have to keep to it with no server."""
    return max(filter(None, held), key=lambda lock: lock.until or float("inf"), default=None)


def holding(connection: Connection) -> dict[str, Lock]:
    rows = connection.execute(select(locks).where(LOCK_HOLDS), {"now": now()})
    return {row.certname: Lock(row.reason, row.until, row.certname == EVERY_NODE) for row in rows}


def is_frozen(connection: Connection) -> bool:
    return is_locked(connection, EVERY_NODE)


def is_locked(connection: Connection, certname: str) -> bool:
    """By its name, whatever holds for the fleet."""
    return bool(connection.scalar(select(exists().where(locks.c.certname == certname, LOCK_HOLDS)), {"now": now()}))


class Locks:
    """They are read from the database for each catalog, so every server has the same."""

    def __init__(self, data: DataDir) -> None:
        self._engine, self._audit = data.engine, AuditLog(data)
        self._writing = data.engine.execution_options(write=True, durable=True)
        self._insert = sqlite.insert if data.engine.name == "sqlite" else postgresql.insert

    def listed(self, after: str | None = None, limit: int | None = None) -> list[dict[str, Json]]:
        """By certname. A freeze has none, and comes first."""
        with self._engine.connect() as connection:
            rows = sorted(connection.execute(select(locks).where(LOCK_HOLDS), {"now": now()}))
        return [
            row._asdict()
            | {"certname": row.certname or None, "since": format_time(row.since)}
            | {"until": row.until and format_time(row.until)}
            for row in rows
            if after is None or row.certname > after
        ][:limit]

    def disable(self, actor: Actor, certnames: Sequence[str], terms: Terms) -> None:
        """Takes the place of any lock that they have."""
        with self._writing.begin() as connection:
            self._audit.record_in(
                connection, actor, "disable", certnames, self._set(connection, actor, certnames, terms)
            )

    def enable(self, actor: Actor, certnames: Sequence[str]) -> None:
        with self._writing.begin() as connection:
            if lifted := _lift(connection, certnames):
                self._audit.record_in(connection, actor, "enable", lifted)

    def freeze(self, actor: Actor, terms: Terms) -> list[dict[str, Json]]:
        with self._writing.begin() as connection:
            self._audit.record_in(
                connection, actor, "freeze", [_FLEET], self._set(connection, actor, [EVERY_NODE], terms)
            )
        return self.listed()

    def unfreeze(self, actor: Actor) -> list[dict[str, Json]]:
        """Nodes that were disabled by name stay so. Gives their locks."""
        with self._writing.begin() as connection:
            if _lift(connection, [EVERY_NODE]):
                self._audit.record_in(connection, actor, "unfreeze", [_FLEET])
        return self.listed()

    def _set(self, connection: Connection, actor: Actor, certnames: Sequence[str], terms: Terms) -> str:
        """Gives the detail for the audit log."""
        until = _checked_end(terms.until)
        values = {"reason": clean(terms.reason), "actor": clean(actor.name), "since": now(), "until": until}
        statement = self._insert(locks).on_conflict_do_update(index_elements=["certname"], set_=values)
        connection.execute(delete(locks).where(locks.c.until <= now()))
        connection.execute(statement, [{"certname": clean(name), **values} for name in certnames])
        return terms.reason + (f", until {format_time(until)}" if until else "")


def _checked_end(until: datetime | None) -> int | None:
    try:
        end = milliseconds(until) if until else None
    except OverflowError:
        raise BadRequest("the end of the lock is out of range") from None
    if end is not None and end <= now():
        raise BadRequest(f"{format_time(end)} has passed")
    return end


def _lift(connection: Connection, certnames: Sequence[str]) -> list[str]:
    lifting = delete(locks).where(locks.c.certname.in_(list(map(clean, certnames))), LOCK_HOLDS)
    return list(connection.scalars(lifting.returning(locks.c.certname), {"now": now()}))
