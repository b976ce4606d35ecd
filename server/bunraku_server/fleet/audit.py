"""The audit log: who did what."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, delete, insert, select

from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import clean
from bunraku_pdb.times import format_time, now
from bunraku_pdb.uptime import Horizon
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.tables import audit_log

Action = Literal[
    "sign",
    "revoke",
    "clean",
    "extend-ca",
    "replace-ca",
    "deactivate",
    "purge",
    "pin",
    "unpin",
    "disable",
    "enable",
    "freeze",
    "unfreeze",
    "deploy",
    "rollback",
    "impact",
    "run",
    "stop-job",
    "rollout",
    "create-token",
    "revoke-token",
    "create-link",
    "sign-in",
    "end-session",
]

_LONGEST_TEXT = 1000
_PRUNED_AT_ONCE = 1000


class Actor(NamedTuple):
    """Who does something, and how they are known."""

    name: str
    via: Literal["command", "certificate", "token", "console", "server"]


class Search(BaseModel):
    """Which entries are wanted. Of those that match, the newest are given."""

    model_config = ConfigDict(extra="forbid")
    actor: str | None = None
    action: Action | None = None
    subject: str | None = None
    since: Annotated[float | None, Field(ge=0, le=1e12, description="Seconds before now.")] = None
    before: Annotated[int | None, Field(ge=0, lt=2**63, description="Only those with a lower id.")] = None
    limit: Annotated[int, Field(ge=1, le=10_000)] = 100


class AuditLog:
    """As one server, or a command on its host, writes and reads it."""

    def __init__(self, data: DataDir) -> None:
        self._engine = data.engine
        self._writing = data.engine.execution_options(write=True, durable=True)
        self._server = data.ssl.certname

    def record(self, actor: Actor, action: Action, subjects: Iterable[str], detail: str = "") -> None:
        """One entry for each subject. Give it no secret."""
        if listed := list(subjects):
            with self._writing.begin() as connection:
                self.record_in(connection, actor, action, listed, detail)

    def entry(
        self, actor: Actor, action: Action, subjects: Sequence[str], detail: str = ""
    ) -> Callable[[Connection], None]:
        """For a change that makes its own transaction to write."""

        def write(connection: Connection) -> None:
            if subjects:
                self.record_in(connection, actor, action, subjects, detail)

        return write

    def record_in(
        self, connection: Connection, actor: Actor, action: Action, subjects: Iterable[str], detail: str = ""
    ) -> None:
        """As part of the transaction that does it."""
        entry = {"time": now(), "server": self._server, "actor": _stored(actor.name), "via": actor.via}
        entry |= {"action": action, "detail": _stored(detail)}
        connection.execute(insert(audit_log), [entry | {"subject": _stored(each)} for each in dict.fromkeys(subjects)])

    def entries(self, search: Search) -> list[dict[str, Json]]:
        """The oldest comes first."""
        query = select(audit_log).order_by(audit_log.c.id.desc()).limit(search.limit)
        for name in ("actor", "action", "subject"):
            if (wanted := getattr(search, name)) is not None:
                query = query.where(audit_log.c[name] == _stored(wanted))
        if search.since is not None:
            query = query.where(audit_log.c.time >= now() - int(search.since * 1000))
        if search.before is not None:
            query = query.where(audit_log.c.id < search.before)
        with self._engine.connect() as connection:
            rows = connection.execute(query).all()
        return [row._asdict() | {"time": format_time(row.time)} for row in reversed(rows)]

    def prune_step(self, horizon: Horizon) -> bool:
        """Deletes some entries that have outlived it. False once there are none."""
        with self._engine.connect() as connection:
            old = connection.scalars(
                select(audit_log.c.id).where(horizon.has_passed(audit_log.c.time)).limit(_PRUNED_AT_ONCE)
            ).all()
        if old:
            with self._writing.begin() as connection:
                connection.execute(delete(audit_log).where(audit_log.c.id.in_(old)))
        return bool(old)


def _stored(text: str) -> str:
    return clean(text[:_LONGEST_TEXT])
