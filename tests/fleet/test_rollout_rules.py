"""A rollout's plan and verdicts, on stored runs and with no server."""

import pytest
from sqlalchemy import delete, insert, select, update

from bunraku_catalog.locks import LOCKED_VERSION
from bunraku_catalog.uuids import new_uuid
from bunraku_pdb.times import now
from bunraku_server.data.backup import back_up
from bunraku_server.data.folder import DataDir
from bunraku_server.deploy.records import Copy, DeployRecords
from bunraku_server.deploy.releases import Target
from bunraku_server.deploy.tables import copies, targets
from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.jobs.model import JobRequest
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.jobs.results import LOCKED, result_of
from bunraku_server.fleet.jobs.tables import jobs
from bunraku_server.fleet.locks import Locks, Terms
from bunraku_server.fleet.rollouts import operations, stored_catalogs
from bunraku_server.fleet.rollouts.model import RolloutRequest
from bunraku_server.fleet.rollouts.planning import store_plan
from bunraku_server.fleet.rollouts.progress import Progress
from bunraku_server.fleet.rollouts.reports import take_contact, take_report
from bunraku_server.fleet.rollouts.tables import rollouts
from bunraku_server.restore import restore
from bunraku_server.settings import DataSettings
from support.runs import minutes_ago, ran
from support.store import catalog, change, resource

REQUEST = RolloutRequest(branch="next", is_confirmed=True)
ALICE = Actor("alice", "command")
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


def plan(data, changes=(), allowed=(), **nodes):
    request = REQUEST.model_copy(update={"allow_noop_failure": list(allowed)})
    with data.engine.begin() as connection:
        connection.execute(update(rollouts).values(request=request.model_dump_json()))
    nothing = dict.fromkeys(("added", "removed", "changed", "refreshed", "moved", "unknown", "exports"), ())
    listed = {name: nothing | {"status": "changed", "failed_before": False} | own for name, own in nodes.items()}
    answer = {"json": {"nodes": listed, "changes": changes}, "text": ""}
    store_plan(data, 1, request, Target("production", 1, NEW, "next", "source"), answer)
    return operations.get(data, 1)


def after_a_dry_run(data, *paths, environment="production"):
    statuses = {f"File[{path}]": {"events": [{"status": "noop", "property": "ensure"}]} for path in paths}
    marks = {"configuration_version": "1 (rollout 1, dry run)", "catalog_uuid": "c", "environment": environment}
    take_report(data.engine, "a", marks | {"resource_statuses": statuses}, None)
    return operations.get(data, 1).nodes[0].state


def advanced(data, seconds=1):
    """The rollout, once the servers have worked on it and on its job for so long."""
    DeployRecords(data.engine, "other").publish([Target("production", 1, OLD, "production", "source")])
    for _ in range(3):
        with data.engine.begin() as connection:
            for table in (rollouts, jobs):
                connection.execute(update(table).values(age=table.c.age + seconds * 1000))
        JobRecords(data.engine).advance()
        Progress(data).advance()
    return operations.get(data, 1)


def run_on_order(data, *failing, **more):
    """As the server takes the report of a run that the rollout's job has asked for."""
    rollout = advanced(data)
    assert JobRecords(data.engine).accept(rollout.job, "a")
    version = "1 (rollout 1, dry run)" if rollout.is_dry_run else "1 (rollout 1)"
    report = {"configuration_version": version, "catalog_uuid": "c", "environment": "production", "job_id": rollout.job}
    report |= {"resource_statuses": {name: {"failed": True} for name in failing}, **more}
    if not take_report(data.engine, "a", report, None):
        JobRecords(data.engine).end(rollout.job, "a", *result_of(report))
    return operations.get(data, 1)


@pytest.mark.parametrize(
    ("failing", "state"),
    [
        (["Service[app]", "File[/srv/a[1]]"], "running"),
        (["Service[app]", "Service[apps]"], "halted"),
        (["File[/srv]"], "halted"),
    ],
)
def test_only_the_named_resources_may_fail_in_a_dry_run(data, failing, state):
    plan(data, allowed=["Service[app]", "File[/srv/*]"], a={})
    assert ("--allow-noop-failure" in run_on_order(data, *failing).reason) == (state == "halted")
    assert advanced(data).state == state


def test_an_allowed_failure_halts_a_real_run(data):
    plan(data, allowed=["Service[app]"], a={})
    run_on_order(data, "Service[app]")
    halted = run_on_order(data, "Service[app]")
    assert (halted.state, halted.reason) == ("halted", "a: Service[app] failed")
    assert "app" not in halted.for_a_viewer().request.allow_noop_failure[0]


def test_a_freeze_holds_the_plan_and_the_stages(data):
    ran(data, "a", 1)
    Locks(data).freeze(ALICE, Terms())
    assert plan(data, a={}).state == "planning"
    Locks(data).unfreeze(ALICE)
    plan(data, a={})
    first = advanced(data).job
    Locks(data).freeze(ALICE, Terms())
    held = advanced(data, 7200)
    assert (held.state, held.is_frozen, held.job) == ("running", True, None)
    assert not JobRecords(data.engine).accept(first, "a")
    Locks(data).unfreeze(ALICE)
    assert run_on_order(data).nodes[0].state == "checked"


@pytest.mark.parametrize(("disabled", "reason"), [([], ""), (["a"], f"a: {LOCKED}")])
def test_a_locked_run_halts_only_if_the_node_itself_is_disabled(data, disabled, reason):
    plan(data, a={})
    first = run_on_order(data, configuration_version=LOCKED_VERSION).job
    for name in disabled:
        Locks(data).disable(ALICE, [name], Terms())
    after = advanced(data)
    assert (after.reason, after.job == first) == (reason, False)


@pytest.mark.parametrize("contact", ["end", "run", None])
def test_a_daemon_must_connect_again_after_its_real_run(data, contact):
    plan(data, a={})
    run_on_order(data, runinterval=1800)
    job = run_on_order(data, runinterval=1800).job
    assert (advanced(data).nodes[0].state, JobRecords(data.engine).get(job).is_over) == ("reported", False)
    if contact == "end":
        take_contact(data.engine, "a", job)
    elif contact == "run":
        scheduled = {"configuration_version": "1 (rollout 1)", "catalog_uuid": "c", "environment": "production"}
        take_report(data.engine, "a", scheduled, None)
    after = advanced(data, 0 if contact else 4000)
    assert (after.state, "cut itself off" in after.reason) == (("promoted", False) if contact else ("halted", True))


def test_a_catalog_that_is_stored_late_is_compiled_again_too(data):
    for name in "ab":
        ran(data, name, 1)
    plan(data, a={}, b={})
    for name in "ab":
        stored_catalogs.note(data.engine, 1, name)
    assert stored_catalogs.due(data.engine) == []
    data.pdb.deactivate("b")
    assert operations.steer(data, ALICE, 1, "abort").still_exporting == ["a", "b"]
    assert [stored_catalogs.begin(data.engine, 1, name) for name in "ab"] == [True, False]
    stored_catalogs.note(data.engine, 1, "a")
    stored_catalogs.finish(data.engine, 1, "a", None)
    assert stored_catalogs.due(data.engine) == [(1, "production", "a")]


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
