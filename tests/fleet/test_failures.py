from bunraku_catalog.locks import LOCKED_VERSION
from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.health.compiles import CompileFailures
from bunraku_server.fleet.health.failures import FailureSearch, failures, nodes_with
from bunraku_server.fleet.health.runs import RunSearch, runs_of
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.locks import Locks, Terms
from support.runs import corrected, failing, minutes_ago, ran
from support.store import catalog, change, resource


def found(data, withholds=False, **search):
    return failures(data, FailureSearch(**search), withholds=withholds)


def test_one_cause_is_one_group_whatever_names_it_holds(data):
    for name in ("web1.test", "web2.test", "nginx.test", "db"):
        short, other = name.partition(".")[0], "web2.test" if name == "web1.test" else "web1.test"
        faults = [
            failing("/etc/nginx", "nginx is missing"),
            failing(f"/etc/ssl/{name}.pem", f"{other} at 192.0.2.{len(name)} refused"),
        ]
        if name != "db":
            faults.append(failing("/etc/motd", f"no template for {short.upper()} in /tmp/x{len(name)}20300131-{short}"))
        ran(data, name, 1, *faults, status="failed")
    ran(data, "odd.test", 1, failing("/etc/nginx", "the disk is full"), status="failed")
    groups = [(each["resource"], len(each["nodes"])) for each in found(data)["failures"]]
    assert groups == [
        ("File[/etc/nginx]", 4),
        ("File[/etc/ssl/db.pem]", 4),
        ("File[/etc/motd]", 3),
        ("File[/etc/nginx]", 1),
    ]
    page = found(data, offset=3, limit=2)
    assert ([each["nodes"] for each in page["failures"]], page["total_failures"]) == ([["odd.test"]], 4)
    assert found(data, environment="staging")["failures"] == []


def test_each_cause_has_its_own_beginning(data):
    old, new = failing("/old", "no"), failing("/new", "no")
    ran(data, "a", 200, new, status="failed", code_id="mended")
    ran(data, "a", 150)
    old_began = ran(data, "a", 120, old, status="failed", configuration_version="17")
    ran(data, "a", 90, configuration_version=LOCKED_VERSION)
    ran(data, "a", 60, old, status="failed", code_id="c2")
    ran(data, "a", 30, old, new, status="failed", code_id="c4")
    new_began = ran(data, "b", 45, new, status="failed", code_id="c3")
    ran(data, "b", 15, new, status="failed", code_id="c4")
    assert [(each["resource"], each["began"], each["began_version"]) for each in found(data)["failures"]] == [
        ("File[/new]", new_began, "c3"),
        ("File[/old]", old_began, "17"),
    ]


def test_a_failed_compile_begins_again_with_a_new_cause(data):
    for name in ("a", "b"):
        ran(data, name, 1)
        for message, commit in (("one", "c1"), ("two", "c2"), ("two", "c3")):
            CompileFailures(data.engine).record(name, f"{message} on node {name}", "production", commit)
    [cause] = found(data)["failures"]
    assert (cause["kind"], cause["nodes"], cause["began_version"]) == ("compile", ["a", "b"], "c2")


def test_a_run_with_no_failed_resource_goes_by_its_first_error(data):
    line = {"source": "Puppet", "tags": [], "time": minutes_ago(1)}
    said = ("notice", "hello"), ("err", "a cycle"), ("err", "so nothing ran")
    ran(data, "a", 1, status="failed", logs=[line | {"level": level, "message": text} for level, text in said])
    assert [(each["kind"], each["message"]) for each in found(data)["failures"]] == [("run", "a cycle")]


def test_drift_is_what_is_corrected_run_after_run(data):
    for name in ("a", "b"):
        ran(data, name, 31, corrected("/always"), change("/new-code"), corrective_change=True)
        ran(data, name, 1, corrected("/always"), corrected("/once"), change("/new-code"), corrective_change=True)
    ran(data, "first", 1, corrected("/always"), corrective_change=True)
    (drift,) = found(data)["drift"]
    assert (drift["resource"], drift["nodes"]) == ("File[/always]", ["a", "b"])
    assert nodes_with(data, Survey(data), drift["id"]) == {"a", "b"}


def test_a_freeze_hides_no_failure(data):
    ran(data, "a", 1, failing("/etc/motd", "no"), status="failed")
    Locks(data).freeze(Actor("admin", "command"), Terms())
    assert [cause["nodes"] for cause in found(data)["failures"]] == [["a"]]


def test_a_viewer_sees_no_message_and_no_secret_title(data):
    data.pdb.submit(*catalog("a", [resource("File", "/public")]))
    faults = failing("/public", "hunter2"), failing("/hunter2", "no"), corrected("/hunter2/drifts")
    for minutes in (2, 1):
        ran(data, "a", minutes, *faults, status="failed", corrective_change=True)
    shown = found(data, withholds=True)
    named = [each["resource"] for each in shown["failures"] + shown["drift"]]
    assert named == ["File[withheld]", "File[/public]", "File[withheld]"]
    assert "hunter2" not in str(shown)


def test_runs_are_filtered_and_paged(data):
    for minutes, status in ((90, "failed"), (60, "failed"), (30, "changed"), (1, "unchanged")):
        ran(data, "a", minutes, status=status, code_id=str(minutes))

    def runs(**search):
        return runs_of(data, "a", RunSearch(**search), withholds=False)["runs"]

    def ages(**search):
        return [int(run["code_id"]) for run in runs(**search)]

    assert (ages(), ages(failed=True), ages(failed=True, since=45 * 60)) == ([1], [60], [])
    assert ages(since=80 * 60, limit=9) == [60, 30, 1]
    assert ages(limit=2, before=runs(limit=2)[0]["id"]) == [90, 60]
