"""What a canary's report does to its rollout."""

import json
from typing import Any

from sqlalchemy import Connection, Engine, Row, select, update

from bunraku_catalog.locks import was_locked
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import some_of
from bunraku_pdb.jsontext import clean
from bunraku_pdb.secrecy.marks import NodeSecrets
from bunraku_server.fleet.jobs.records import end_run, is_running
from bunraku_server.fleet.jobs.results import changes_in, failed_resources, result_of
from bunraku_server.fleet.rollouts import records
from bunraku_server.fleet.rollouts.judging import ANYTHING, are_excused, unpredicted
from bunraku_server.fleet.rollouts.model import NodeState
from bunraku_server.fleet.rollouts.tables import nodes, rollouts
from bunraku_server.pool.messages import Canary

_LONGEST_DETAIL = 500
_WAY_THROUGH = ". If only noop makes that fail, try again with --allow-noop-failure"


def take_report(
    engine: Engine, certname: str, report: dict[str, Json], canary: Canary | None, secrets: NodeSecrets | None = None
) -> bool:
    """The catalog's version says which step it was made for. `canary` is what the node would get now.

    `secrets` are those by which the report was concealed.
    True if the run's place in its job stays taken, until the node has connected again.
    """
    made_for = Canary.marked_in(str(report.get("configuration_version")))
    has_no_catalog = report.get("cached_catalog_status") == "on_failure" or not report.get("catalog_uuid")
    step = (canary.rollout, canary.is_dry_run) if canary and has_no_catalog else made_for
    if step is None or was_locked(report):
        return False
    own = select(nodes).where(nodes.c.rollout == step[0], nodes.c.certname == certname)
    with engine.execution_options(write=True, durable=True).begin() as connection:
        rollout = records.locked(connection, step[0])
        node = connection.execute(own).first()
        if not (rollout and node and rollout.state in ("running", "paused")):
            return False
        expected = json.loads(node.expected)
        if secrets:  # The report also hides a title that is secret under only one of the two commits.
            expected += [secrets.renamed(each) for each in expected]
        return _judge(connection, rollout, node, report, expected, step[1]) == "reported"


def take_contact(engine: Engine, certname: str, job: str) -> None:
    """A daemon says that a run has ended on a new connection, which shows that it has not cut itself off."""
    awaited = select(nodes).join(rollouts).where(rollouts.c.holds.is_not(None))
    awaited = awaited.where(nodes.c.certname == certname, nodes.c.state == "reported")
    with engine.execution_options(write=True, durable=True).begin() as connection:
        for node in connection.execute(awaited).all():
            if rollout := records.locked(connection, node.rollout):
                _note_contact(connection, rollout, node, job)


def _judge(
    connection: Connection,
    rollout: Row[Any],
    node: Row[Any],
    report: dict[str, Json],
    expected: list[str],
    is_dry_run: bool,
) -> NodeState | None:
    """Gives the node's state if the report passes it on to another."""
    if report.get("environment") != rollout.environment and ANYTHING not in expected:
        return None  # Somebody ran it in another environment, which tried nothing of the commit.
    is_noop = is_dry_run or bool(report.get("noop"))
    is_the_jobs = rollout.job is not None and report.get("job_id") == rollout.job
    outcome, detail = result_of(report)
    if outcome == "failed" and is_noop and are_excused(report, records.request_of(rollout).allow_noop_failure):
        outcome, detail = "succeeded", f"{changes_in(report)}; {detail} under noop, as allowed"
        if is_the_jobs:
            end_run(connection, rollout.job, node.certname, outcome, detail)
    if outcome == "failed":
        advice = _WAY_THROUGH if is_noop and failed_resources(report) else ""
        fail(connection, rollout, node.certname, f"{'in its dry run, ' if is_dry_run else ''}{detail}", advice)
    elif node.state == "reported" and not is_the_jobs:
        _note_contact(connection, rollout, node, rollout.job)  # Each run connects anew.
    elif node.state != ("waiting" if is_dry_run else "checked") or report.get("partial"):
        return None
    elif surprises := unpredicted(report, expected):
        verb = "would change" if is_noop else "changed"
        fail(connection, rollout, node.certname, f"{some_of(surprises, 3)} {verb}, which impact did not predict")
    elif is_dry_run:
        return _note(connection, rollout, node.certname, "checked", detail)
    # Only bunraku's daemon says its interval, and only it is sure to connect again.
    elif is_the_jobs and report.get("runinterval") and is_running(connection, rollout.job, node.certname):
        return _note(connection, rollout, node.certname, "reported", detail)
    elif not is_noop or node.is_always_noop or is_the_jobs:
        return _note(connection, rollout, node.certname, "applied", detail)
    return None


def fail(connection: Connection, rollout: Row[Any], certname: str, detail: str, advice: str = "") -> None:
    _note(connection, rollout, certname, "failed", detail)
    records.end(connection, rollout, "halted", f"{certname}: {detail}{advice}")


def _note_contact(connection: Connection, rollout: Row[Any], node: Row[Any], job: str | None) -> None:
    _note(connection, rollout, node.certname, "applied", node.detail)
    if job:
        end_run(connection, job, node.certname, "succeeded", node.detail)


def _note(connection: Connection, rollout: Row[Any], certname: str, state: NodeState, detail: str) -> NodeState:
    own = update(nodes).where(nodes.c.rollout == rollout.id, nodes.c.certname == certname)
    connection.execute(own.values(state=state, detail=clean(detail[:_LONGEST_DETAIL])))
    records.change(connection, rollout, revision=rollouts.c.revision + 1)
    return state
