"""A rollout's plan and verdicts, on stored runs and with no server."""

import pytest
from sqlalchemy import delete, insert, select

from bunraku_catalog.locks import LOCKED_VERSION
from bunraku_catalog.uuids import new_uuid
from bunraku_pdb.times import now
from bunraku_server.data.backup import back_up
from bunraku_server.data.folder import DataDir
from bunraku_server.deploy.records import Copy, DeployRecords
from bunraku_server.deploy.releases import Target
from bunraku_server.deploy.tables import copies, targets
from bunraku_server.fleet.jobs.model import JobRequest
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.jobs.tables import jobs
from bunraku_server.fleet.rollouts import operations
from bunraku_server.fleet.rollouts.model import RolloutRequest
from bunraku_server.fleet.rollouts.planning import store_plan
from bunraku_server.fleet.rollouts.progress import Progress
from bunraku_server.fleet.rollouts.reports import take_report
from bunraku_server.fleet.rollouts.tables import rollouts
from bunraku_server.restore import restore
from bunraku_server.settings import DataSettings
from support.runs import minutes_ago, ran
from support.store import catalog, change, resource

REQUEST = RolloutRequest(branch="next", is_confirmed=True)
OLD, NEW = f"1-{'a' * 40}", f"2-{'b' * 40}"


@pytest.fixture(autouse=True)
def being_planned(data):
    row = {"id": 1, "environment": "production", "holds": "production", "request": REQUEST.model_dump_json()}
    start = {"state": "planning", "planner": "other", "reason": "", "plan": "{}", "stage": 1, "is_dry_run": True}
    with data.engine.begin() as connection:
        connection.execute(insert(rollouts).values(**row, **start, base=OLD, created=0, touched=0, age=0, revision=0))
    yield
    for name in "abc":
        data.pdb.purge(name)
    with data.engine.begin() as connection:
        for table in (rollouts, jobs, targets, copies):
            connection.execute(delete(table))


def plan(data, changes=(), **nodes):
    nothing = dict.fromkeys(("added", "removed", "changed", "refreshed", "moved", "unknown"), ())
    listed = {name: nothing | {"status": "changed", "failed_before": False} | own for name, own in nodes.items()}
    answer = {"json": {"nodes": listed, "changes": changes}, "text": ""}
    store_plan(data, 1, REQUEST, Target("production", 1, NEW, "next", "source"), answer)
    return operations.get(data, 1)


def after_a_dry_run(data, *paths, environment="production"):
    statuses = {f"File[{path}]": {"events": [{"status": "noop", "property": "ensure"}]} for path in paths}
    marks = {"configuration_version": "1 (rollout 1, dry run)", "catalog_uuid": "c", "environment": environment}
    take_report(data.engine, "a", marks | {"resource_statuses": statuses}, None)
    return operations.get(data, 1).nodes[0].state


def test_a_file_is_predicted_by_its_path_too(data):
    stored = [resource("File", "tree", path="/tree/"), resource("Concat_file", "/d/old"), resource("File", "/other")]
    data.pdb.submit(*catalog("a", stored, producer_timestamp=minutes_ago(1)))
    added = {"action": "added", "resource": "File[new]", "differences": [{"name": "path", "after": '"/new"'}]}
    node = {"changed": ["File[tree]"], "removed": ["Concat_file[/d/old]"], "added": ["File[new]"]}
    plan(data, [added | {"nodes": ["a"]}], a=node)
    assert after_a_dry_run(data, "/tree/leaf", "/d/old", "/new/leaf") == "checked"


@pytest.mark.parametrize(
    ("versions", "state"),
    [
        (["1", "1"], "checked"),
        (["1 (rollout 8, dry run)", "1 (rollout 9)"], "failed"),
        (["1", "1", f"{LOCKED_VERSION}repair"], "checked"),
    ],
)
def test_only_ordinary_runs_make_a_habit(data, versions, state):
    for at, version in enumerate(versions):
        changes = [] if version.startswith(LOCKED_VERSION) else [change("/often")]
        ran(data, "a", 9 - at, *changes, configuration_version=version, catalog_uuid=new_uuid())
    plan(data, a={})
    assert after_a_dry_run(data, "/often") == state


def test_a_fix_may_change_what_the_failure_held_up(data):
    ran(data, "a", 1, change("/x", "failure"), change("/y", "skipped"), status="failed", catalog_uuid=new_uuid())
    plan(data, a={})
    assert after_a_dry_run(data, "/x", "/y") == "checked"


def test_a_node_that_compiles_again_may_change_anything(data):
    plan(data, a={"failed_before": True})
    assert after_a_dry_run(data, "/x") == "checked"


def test_another_environment_tries_nothing_unless_the_groups_move_the_node(data):
    for name in "bc":
        data.pdb.submit(*catalog(name, [], environment="staging", producer_timestamp=minutes_ago(1)))
    planned = plan(data, a={}, b={}, c={"unknown": ["The node groups move it"]})
    assert planned.plan.left_out == {"b": "it last ran in staging"}
    assert {node.certname for node in planned.nodes} == {"a", "c"}
    after_a_dry_run(data, environment="staging")
    assert {node.state for node in operations.get(data, 1).nodes} == {"waiting"}


@pytest.mark.parametrize(("silence", "planner"), [(0, "other"), (3_600_000, None)])
def test_a_dead_server_gives_up_its_planning(data, silence, planner):
    other = DeployRecords(data.engine, "other")
    other.publish([Target("production", 1, OLD, "production", "source")])
    other.report([Copy("other", "production", OLD, None, now() - silence)])
    Progress(data).advance()
    with data.engine.connect() as connection:
        assert connection.execute(select(rollouts.c.state, rollouts.c.planner)).one() == ("planning", planner)


def test_a_viewer_sees_no_title_in_a_job(data):
    records = JobRecords(data.engine)
    with data.engine.begin() as connection:
        job = records.create(connection, JobRequest(), ["a"])
    records.accept(job, "a")
    records.end(job, "a", "failed", "File[/a]/hunter2] failed")
    assert records.get(job).for_a_viewer().runs[0].detail == "File[withheld]: an operator can see the rest"


def test_a_restore_revives_no_job_and_no_rollout(data, tmp_path):
    plan(data, a={})
    with data.engine.begin() as connection:
        job = JobRecords(data.engine).create(connection, JobRequest(concurrency=1), ["a", "b"])
    back_up(data, tmp_path / "backup")
    restore(tmp_path / "backup", settings := DataSettings(data_dir=tmp_path / "restored"))
    with DataDir(settings) as restored:
        assert [run.state for run in JobRecords(restored.engine).get(job).runs] == ["skipped"] * 2
        rollout = operations.get(restored, 1)
        assert (rollout.state, [node.certname for node in rollout.nodes]) == ("aborted", ["a"])
