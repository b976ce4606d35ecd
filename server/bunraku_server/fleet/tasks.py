"""Deploys and comparisons that somebody started and may come back to. Any server of a cluster can show them."""

from typing import Literal, NamedTuple

from sqlalchemy import Engine, delete, insert, select, update

from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import clean, loads, text_of
from bunraku_server.errors import NotFound
from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.clock import shared_now
from bunraku_server.fleet.tables import tasks

Kind = Literal["deploy", "rollback", "impact"]
State = Literal["running", "finished", "failed", "lost"]

_KEPT = 100
# A task that runs is touched every second.
_TIME_UNTIL_LOST = 30_000
_HEAD = tasks.c["id", "kind", "subject", "actor", "created", "touched", "state"]


class Task(NamedTuple):
    """One of them. `told` is its progress, its result or its error, as its state says."""

    id: int
    kind: Kind
    subject: str
    actor: str
    created: int
    state: State
    told: Json


class Tasks:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._writing = engine.execution_options(write=True)

    def create(self, actor: Actor, kind: Kind, subject: str) -> int:
        row = {"kind": kind, "subject": clean(subject), "actor": clean(actor.name), "state": "running", "told": "{}"}
        with self._writing.begin() as connection:
            moment = shared_now(connection)
            adding = insert(tasks).values(**row, created=moment, touched=moment)
            number: int = connection.execute(adding.returning(tasks.c.id)).scalar_one()
            connection.execute(delete(tasks).where(tasks.c.id <= number - _KEPT))
        return number

    def note(self, task: int, state: State, told: Json) -> None:
        with self._writing.begin() as connection:
            # A late word on its progress must not undo its end.
            change = update(tasks).where(tasks.c.id == task, tasks.c.state == "running")
            connection.execute(change.values(state=state, told=text_of(told), touched=shared_now(connection)))

    def get(self, task: int) -> Task:
        with self._engine.connect() as connection:
            if (row := connection.execute(select(*_HEAD, tasks.c.told).where(tasks.c.id == task)).first()) is None:
                raise NotFound(f"there is no task {task}")
            return _task(row, shared_now(connection), loads(row.told))

    def recent(self, kind: Kind, limit: int) -> list[Task]:
        """Without what they told."""
        query = select(*_HEAD).where(tasks.c.kind == kind).order_by(tasks.c.id.desc()).limit(limit)
        with self._engine.connect() as connection:
            moment = shared_now(connection)
            return [_task(row, moment, None) for row in connection.execute(query)]


def _task(row: Json, moment: int, told: Json) -> Task:
    is_lost = row.state == "running" and moment - row.touched > _TIME_UNTIL_LOST
    return Task(row.id, row.kind, row.subject, row.actor, row.created, "lost" if is_lost else row.state, told)
