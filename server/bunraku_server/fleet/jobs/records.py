"""Jobs in the database. Any server may move one on, and any front may hand a node its order."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Row, bindparam, delete, exists, func, insert, select, update

from bunraku_catalog.uuids import new_uuid
from bunraku_pdb.jsontext import clean
from bunraku_pdb.sql.alone import read_rows
from bunraku_pdb.times import format_time
from bunraku_server.errors import NotFound
from bunraku_server.fleet.clock import aged, shared_now
from bunraku_server.fleet.jobs.model import FAILURES, UNDER_WAY, Job, JobRequest, JobSummary, Order, Run, RunState
from bunraku_server.fleet.jobs.tables import jobs, runs

# An agent that has lost its server is back well within this.
_TIME_TO_ACCEPT = 20_000
_TIME_UNTIL_STALLED = 5_000
_JOBS_KEPT_FOR = 30 * 86_400_000
_LONGEST_DETAIL = 500
_OPEN = jobs.c.state.in_(("running", "stopping"))
_OPEN_JOBS = select(jobs.c.id).where(_OPEN)


class JobRecords:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._writing = engine.execution_options(write=True)

    def create(self, connection: Connection, request: JobRequest, nodes: Sequence[str]) -> str:
        """In the caller's transaction."""
        job, moment = new_uuid(), shared_now(connection)
        connection.execute(delete(jobs).where(jobs.c.touched < moment - _JOBS_KEPT_FOR, ~_OPEN))
        given = request.model_dump(include={"noop", "environment", "concurrency", "max_failures"})
        times = {"created": moment, "touched": moment, "age": 0, "timeout": int(request.timeout * 1000)}
        connection.execute(insert(jobs).values(id=job, state="running", **given, **times))
        waiting = {"job": job, "state": "pending", "since": 0, "detail": ""}
        connection.execute(
            insert(runs), [{"certname": name, "position": at, **waiting} for at, name in enumerate(nodes)]
        )
        _advance(connection, job)
        return job

    def get(self, job: str) -> Job:
        with self._engine.connect() as connection:
            if (row := connection.execute(select(jobs).where(jobs.c.id == clean(job))).first()) is None:
                raise NotFound(f"there is no job {job!r:.100}")
            is_stalled = (
                row.state in ("running", "stopping") and shared_now(connection) - row.touched > _TIME_UNTIL_STALLED
            )
            return Job(
                id=row.id,
                created=format_time(row.created),
                state=row.state,
                noop=row.noop,
                environment=row.environment,
                is_stalled=is_stalled,
                runs=runs_of(connection, row.id),
            )

    def recent(self, offset: int, limit: int) -> list[JobSummary]:
        """The newest comes first."""
        query = select(*jobs.c["id", "created", "state", "noop", "environment"]).order_by(jobs.c.created.desc())
        counting = select(runs.c.state, func.count()).where(runs.c.job == bindparam("job")).group_by(runs.c.state)
        with self._engine.connect() as connection:
            return [
                JobSummary._make((*row, dict(connection.execute(counting, {"job": row.id}).all())))
                for row in connection.execute(query.offset(offset).limit(limit)).all()
            ]

    def advance(self) -> None:
        """Moves every open job on."""
        for (job,) in read_rows(self._engine, _OPEN_JOBS):
            with self._writing.begin() as connection:
                _advance(connection, job)

    def offer(self, certname: str) -> Order | None:
        return self.offers(runs.c.certname == clean(certname)).get(certname)

    def offers(self, *only: ColumnElement[bool]) -> dict[str, Order]:
        """By certname: the oldest order that each has yet to accept."""
        query = select(runs.c.certname, jobs.c.id, jobs.c.noop, jobs.c.environment).join_from(runs, jobs)
        query = query.where(runs.c.state == "offered", *only)
        with self._engine.connect() as connection:
            return {name: Order(*order) for name, *order in connection.execute(query.order_by(jobs.c.created.desc()))}

    def accept(self, job: str, certname: str) -> bool:
        """False if the order no longer stands, or has been taken."""
        with self._writing.begin() as connection:
            return _move(connection, job, ("offered",), "running", "", runs.c.certname == clean(certname)) > 0

    def end(self, job: str, certname: str, state: RunState, detail: str) -> None:
        """The first word on a run counts."""
        with self._writing.begin() as connection:
            end_run(connection, job, certname, state, detail)

    def seconds_for_a_run(self, job: str) -> float:
        with self._engine.connect() as connection:
            return int(connection.execute(select(jobs.c.timeout).where(jobs.c.id == job)).scalar_one()) / 1000


def end_run(connection: Connection, job: str, certname: str, state: RunState, detail: str) -> None:
    _move(connection, job, ("running",), state, detail, runs.c.certname == clean(certname))


def is_running(connection: Connection, job: str, certname: str) -> bool:
    running = exists().where(runs.c.job == job, runs.c.certname == certname, runs.c.state == "running")
    return bool(connection.scalar(select(running)))


def runs_of(connection: Connection, job: str) -> list[Run]:
    rows = connection.execute(
        select(*runs.c["certname", "state", "detail"]).where(runs.c.job == job).order_by("position")
    )
    return [Run(**row._asdict()) for row in rows]


def stop(connection: Connection, job: str, reason: str) -> None:
    """Runs that have begun go on."""
    connection.execute(update(jobs).where(jobs.c.id == clean(job), _OPEN).values(state="stopping"))
    _move(connection, job, ("pending", "offered"), "skipped", reason)


def stop_all(connection: Connection, reason: str) -> None:
    for job in connection.scalars(_OPEN_JOBS).all():
        stop(connection, job, reason)


def _move(
    connection: Connection,
    job: str,
    before: Sequence[RunState],
    after: RunState,
    detail: str,
    *only: ColumnElement[bool],
) -> int:
    change = update(runs).where(runs.c.job == clean(job), runs.c.state.in_(before), *only)
    return connection.execute(change.values(state=after, detail=clean(detail[:_LONGEST_DETAIL]))).rowcount


def _advance(connection: Connection, job: str) -> None:
    row = connection.execute(select(jobs).where(jobs.c.id == job, _OPEN).with_for_update()).first()
    if row is None:
        return
    times = aged(connection, row.age, row.touched)
    waited = times["age"] - runs.c.since
    _move(
        connection, job, ("offered",), "unreachable", "no agent there is waiting for orders", waited > _TIME_TO_ACCEPT
    )
    _move(
        connection, job, ("running",), "lost", f"no report came within {row.timeout / 1000:g} s", waited > row.timeout
    )
    connection.execute(
        update(jobs).where(jobs.c.id == job).values(state=_continue(connection, row, times["age"]), **times)
    )


def _continue(connection: Connection, job: Row[Any], age: int) -> str:
    """Offers as many runs as may start. Gives the job's state."""
    counted = select(runs.c.state, func.count()).where(runs.c.job == job.id).group_by(runs.c.state)
    counts = Counter(dict(connection.execute(counted).all()))
    under_way, failures = (sum(counts[state] for state in states) for states in (UNDER_WAY, FAILURES))
    if job.max_failures and failures >= job.max_failures and counts["pending"] + counts["offered"]:
        stop(connection, job.id, "too many runs had failed")
        return "stopping"
    if not (under_way or counts["pending"]):
        return "stopped" if job.state == "stopping" and counts["skipped"] else "finished"
    if counts["pending"] and under_way < job.concurrency:
        pending = select(runs.c.certname).where(runs.c.job == job.id, runs.c.state == "pending")
        next_ones = pending.order_by(runs.c.position).limit(job.concurrency - under_way)
        offer = update(runs).where(runs.c.job == job.id, runs.c.certname.in_(next_ones))
        connection.execute(offer.values(state="offered", since=age))
    return str(job.state)
