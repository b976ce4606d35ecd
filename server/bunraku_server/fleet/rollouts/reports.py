"""What a canary's report does to its rollout."""

import json
from typing import Any

from sqlalchemy import Connection, Engine, Row, select, update

from bunraku_catalog.wire import Json
from bunraku_catalog.wording import some_of
from bunraku_pdb.jsontext import clean
from bunraku_pdb.secrecy.marks import NodeSecrets
from bunraku_server.fleet.jobs.results import result_of
from bunraku_server.fleet.rollouts import records
from bunraku_server.fleet.rollouts.judging import ANYTHING, unpredicted
from bunraku_server.fleet.rollouts.model import NodeState
from bunraku_server.fleet.rollouts.tables import nodes, rollouts
from bunraku_server.pool.messages import Canary

_LONGEST_DETAIL = 500


def take_report(
    engine: Engine, certname: str, report: dict[str, Json], canary: Canary | None, secrets: NodeSecrets | None = None
) -> None:
    """The catalog's version says which step it was made for. `canary` is what the node would get now.

    `secrets` are those by which the report was concealed.
    """
    made_for = Canary.marked_in(str(report.get("configuration_version")))
    has_no_catalog = report.get("cached_catalog_status") == "on_failure" or not report.get("catalog_uuid")
    step = (canary.rollout, canary.is_dry_run) if canary and has_no_catalog else made_for
    if step is None:
        return
    with engine.execution_options(write=True, durable=True).begin() as connection:
        rollout = records.locked(connection, step[0])
        node = connection.execute(select(nodes).where(nodes.c.rollout == step[0], nodes.c.certname == certname)).first()
        if rollout and node and rollout.state in ("running", "paused"):
            expected = json.loads(node.expected)
            if secrets:  # The report also hides a title that is secret under only one of the two commits.
                expected += [secrets.renamed(each) for each in expected]
            _judge(connection, rollout, node, report, expected, step[1])


def _judge(
    connection: Connection,
    rollout: Row[Any],
    node: Row[Any],
    report: dict[str, Json],
    expected: list[str],
    is_dry_run: bool,
) -> None:
    if report.get("environment") != rollout.environment and ANYTHING not in expected:
        return  # Somebody ran it in another environment, which tried nothing of the commit.
    outcome, detail = result_of(report)
    if outcome == "failed":
        fail(connection, rollout, node.certname, f"{'in its dry run, ' if is_dry_run else ''}{detail}")
    elif node.state != ("waiting" if is_dry_run else "checked") or report.get("partial"):
        return
    elif surprises := unpredicted(report, expected):
        verb = "would change" if is_dry_run or report.get("noop") else "changed"
        fail(connection, rollout, node.certname, f"{some_of(surprises, 3)} {verb}, which impact did not predict")
    elif is_dry_run:
        _note(connection, rollout, node.certname, "checked", detail)
    elif not report.get("noop") or node.is_always_noop or (rollout.job and report.get("job_id") == rollout.job):
        _note(connection, rollout, node.certname, "applied", detail)


def fail(connection: Connection, rollout: Row[Any], certname: str, detail: str) -> None:
    _note(connection, rollout, certname, "failed", detail)
    records.end(connection, rollout, "halted", f"{certname}: {detail}")


def _note(connection: Connection, rollout: Row[Any], certname: str, state: NodeState, detail: str) -> None:
    own = update(nodes).where(nodes.c.rollout == rollout.id, nodes.c.certname == certname)
    connection.execute(own.values(state=state, detail=clean(detail[:_LONGEST_DETAIL])))
    records.change(connection, rollout, revision=rollouts.c.revision + 1)
