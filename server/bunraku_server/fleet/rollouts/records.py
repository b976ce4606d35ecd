"""Rollouts in the database, and the changes of state that several callers make."""

from typing import Any

from sqlalchemy import Connection, Row, select, update

from bunraku_compiler.releases import commit_of
from bunraku_pdb.jsontext import clean
from bunraku_pdb.times import format_time
from bunraku_server.fleet.clock import shared_now
from bunraku_server.fleet.jobs.records import stop
from bunraku_server.fleet.locks import is_frozen
from bunraku_server.fleet.rollouts import stored_catalogs
from bunraku_server.fleet.rollouts.model import Plan, Rollout, RolloutNode, RolloutRequest, State
from bunraku_server.fleet.rollouts.tables import nodes, rollouts

# After this many milliseconds, every front has seen a change. See `Canaries`.
TIME_TO_SPREAD = 500
_TIME_UNTIL_STALLED = 10_000
_LONGEST_REASON = 4000


def locked(connection: Connection, rollout: int) -> Row[Any] | None:
    """None if it is over."""
    query = select(rollouts).where(rollouts.c.id == rollout, rollouts.c.holds.is_not(None))
    return connection.execute(query.with_for_update()).first()


def request_of(row: Row[Any]) -> RolloutRequest:
    return RolloutRequest.model_validate_json(row.request)


def change(connection: Connection, row: Row[Any], **values: object) -> None:
    connection.execute(update(rollouts).where(rollouts.c.id == row.id).values(values))


def next_step(connection: Connection, row: Row[Any], **values: object) -> None:
    """Ends the present step's job, and starts the clock anew."""
    if row.job:
        stop(connection, row.job, "the rollout no longer needs this run")
    revision = rollouts.c.revision + 1
    change(connection, row, job=None, age=0, touched=shared_now(connection), revision=revision, **values)


def end(connection: Connection, row: Row[Any], state: State, reason: str = "") -> None:
    """No node is held on the rollout's release after this."""
    next_step(connection, row, state=state, holds=None, reason=clean(reason[:_LONGEST_REASON]))
    if state == "promoted":
        stored_catalogs.forget(connection, row.id)


def end_all(connection: Connection, reason: str) -> None:
    for row in connection.execute(select(rollouts).where(rollouts.c.holds.is_not(None))).all():
        if row.state == "promoting":
            end(connection, row, "promoted")
        else:
            end(connection, row, "aborted", reason)


def described(connection: Connection, row: Row[Any]) -> Rollout:
    listed = select(*nodes.c["certname", "stage", "state", "detail"]).where(nodes.c.rollout == row.id)
    idle = abs(shared_now(connection) - row.touched)
    time_to_end = _TIME_UNTIL_STALLED if stored_catalogs.are_due(connection, row.id) else TIME_TO_SPREAD
    return Rollout(
        id=row.id,
        created=format_time(row.created),
        request=request_of(row),
        state=row.state,
        reason=row.reason,
        is_over=row.holds is None and idle > time_to_end,
        is_frozen=row.state in ("planning", "running") and is_frozen(connection),
        is_stalled=row.holds is not None and row.state != "paused" and idle > _TIME_UNTIL_STALLED,
        base_commit=commit_of(row.base),
        commit=row.release and commit_of(row.release),
        plan=Plan.model_validate_json(row.plan),
        stage=row.stage,
        is_dry_run=row.is_dry_run,
        job=row.job,
        still_exporting=stored_catalogs.left_by(connection, row.id),
        nodes=[RolloutNode(**each._asdict()) for each in connection.execute(listed.order_by("stage", "certname"))],
    )
