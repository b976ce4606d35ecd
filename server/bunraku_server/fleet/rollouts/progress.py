"""Moves rollouts from step to step. Any server may, since each move is one transaction."""

from typing import Any

from sqlalchemy import Connection, Row, exists, select

from bunraku_catalog.wording import counted, some_of
from bunraku_compiler.releases import commit_of
from bunraku_pdb.sql.alone import read_rows
from bunraku_pdb.times import now
from bunraku_server.data.folder import DataDir
from bunraku_server.deploy import tables as deploys
from bunraku_server.deploy.deployer import Outcome
from bunraku_server.deploy.listing import SILENCE
from bunraku_server.deploy.records import DeployRecords
from bunraku_server.deploy.releases import Target
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.clock import aged
from bunraku_server.fleet.jobs.model import FAILURES, JobRequest
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.jobs.results import LOCKED
from bunraku_server.fleet.jobs.tables import jobs, runs
from bunraku_server.fleet.locks import is_frozen, is_locked
from bunraku_server.fleet.rollouts import records
from bunraku_server.fleet.rollouts.reports import fail
from bunraku_server.fleet.rollouts.tables import nodes, rollouts

_CUT_OFF = "it reported its run, but has not connected since, so it may have cut itself off"
_TIME_TO_ANSWER = 3600_000
_TIME_TO_PROMOTE = 900_000
_OPEN_ROLLOUTS = select(rollouts.c.id).where(rollouts.c.holds.is_not(None))


class Progress:
    def __init__(self, data: DataDir) -> None:
        self._data = data
        self._deploys = DeployRecords(data.engine, data.ssl.certname)

    def advance(self) -> None:
        for (number,) in read_rows(self._data.engine, _OPEN_ROLLOUTS):
            with self._data.engine.execution_options(write=True).begin() as connection:
                if row := records.locked(connection, number):
                    self._advance(connection, row)

    def _advance(self, connection: Connection, row: Row[Any]) -> None:
        times = aged(connection, row.age, row.touched)
        records.change(connection, row, **times)
        target = connection.execute(
            select(deploys.targets).where(deploys.targets.c.environment == row.environment)
        ).one()
        if row.state == "promoting":
            if times["age"] > _TIME_TO_PROMOTE or target.release != row.release or not _has_laggards(connection, row):
                records.end(connection, row, "promoted")
        elif target.release != row.base:
            records.end(connection, row, "halted", f"{row.environment} was deployed anew during the rollout")
        elif row.state == "planning" and row.planner and _is_silent(connection, row.planner):
            records.change(connection, row, planner=None)
        elif row.state == "planned" and times["age"] > _TIME_TO_ANSWER:
            records.end(connection, row, "aborted", "nobody agreed to the plan within an hour")
        elif row.state == "running" and is_frozen(connection):
            _hold(connection, row)
        elif row.state == "running":
            self._run(connection, row, times["age"], target.stamp)

    def _run(self, connection: Connection, row: Row[Any], age: int, live_stamp: int) -> None:
        of_the_stage = (nodes.c.rollout == row.id) & (nodes.c.stage == row.stage)
        is_due = of_the_stage & nodes.c.state.in_(("waiting",) if row.is_dry_run else ("checked", "reported"))
        if connection.scalar(select(exists().where(is_due))):
            self._await_nodes(connection, row, age, select(nodes.c.certname).where(is_due).order_by(nodes.c.certname))
        elif not connection.scalar(select(exists().where(of_the_stage))):
            self._promote(connection, row, live_stamp)
        elif row.is_dry_run:
            records.next_step(connection, row, is_dry_run=False)
        else:
            records.next_step(connection, row, is_dry_run=True, stage=row.stage + 1)

    def _await_nodes(self, connection: Connection, row: Row[Any], age: int, due: Any) -> None:
        """Those that the job cannot reach are waited for, from when it ends."""
        request = records.request_of(row)
        failures = select(runs).where(runs.c.job == row.job, runs.c.state.in_(FAILURES))
        if row.job is None and (to_run := connection.scalars(due.where(nodes.c.state != "reported")).all()):
            if age > records.TIME_TO_SPREAD:
                wanted = JobRequest(
                    noop=row.is_dry_run, concurrency=request.concurrency, max_failures=1, timeout=request.timeout
                )
                records.change(connection, row, job=JobRecords(self._data.engine).create(connection, wanted, to_run))
        elif failed := connection.execute(failures).first():
            if failed.detail == LOCKED and not is_locked(connection, failed.certname):
                records.next_step(connection, row)  # That lock has ended, so a new job tries again.
            else:
                _give_up(connection, row, failed.certname, failed.detail)
        elif connection.scalar(select(jobs.c.state).where(jobs.c.id == row.job)) in ("running", "stopping"):
            records.change(connection, row, age=0)
        elif age > request.timeout * 1000:
            first, *others = connection.scalars(due).all()
            also = f", nor from {some_of(others, 3)}" if others else ""
            _give_up(connection, row, first, f"no report came within {request.timeout:g} s{also}")

    def _promote(self, connection: Connection, row: Row[Any], live_stamp: int) -> None:
        """The nodes stay on the release by the rollout until every server has made it live."""
        branch, commit = records.request_of(row).branch, commit_of(row.release)
        target = Target(row.environment, max(now(), live_stamp + 1), row.release, branch, row.source)
        self._deploys.publish_in(connection, [target])
        detail = f"rollout {row.id}, after {counted(row.stage - 1, 'stage')}"
        self._deploys.note_in(connection, [Outcome(row.environment, branch, "deployed", commit, detail)])
        actor = Actor(f"rollout {row.id}", "server")
        AuditLog(self._data).record_in(connection, actor, "deploy", [row.environment], f"deployed {commit}")
        records.next_step(connection, row, state="promoting")


def _hold(connection: Connection, row: Row[Any]) -> None:
    """The step starts afresh once the freeze has ended."""
    if row.job:
        records.next_step(connection, row)
    else:
        records.change(connection, row, age=0)


def _give_up(connection: Connection, row: Row[Any], certname: str, detail: str) -> None:
    state = connection.scalar(select(nodes.c.state).where(nodes.c.rollout == row.id, nodes.c.certname == certname))
    fail(connection, row, certname, _CUT_OFF if state == "reported" else detail)


def _is_silent(connection: Connection, server: str) -> bool:
    copies = deploys.copies.c
    return not connection.scalar(select(exists().where(copies.server == server, copies.seen > now() - SILENCE)))


def _has_laggards(connection: Connection, row: Row[Any]) -> bool:
    copies = deploys.copies.c
    lagging = (copies.environment == row.environment) & copies.release.is_distinct_from(row.release)
    return bool(connection.scalar(select(exists().where(lagging, copies.seen > now() - SILENCE))))
