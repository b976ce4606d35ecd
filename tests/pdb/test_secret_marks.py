"""What the store remembers of a catalog's secrets, and what that hides in a report."""

import json

import pytest
from sqlalchemy import select

from bunraku_pdb.tables import secret_marks
from bunraku_server.errors import BadRequest
from bunraku_server.reports.concealing import concealed_report
from support.store import resource, store_compiled, store_on

SECRET = "marzipan"


def holding(kind, title, tags=(), **parameters):
    """Each text with the secret in it is marked, as a compile does."""
    made = resource(kind, title, tags=tags, **parameters)
    return made | {"secrets": [each for each in (title, *made["tags"], *parameters.values()) if SECRET in str(each)]}


def shown(pdb, **report):
    return concealed_report(report, pdb.secrets.of("a"))


def line(pdb, message, source="Puppet"):
    (only,) = shown(pdb, logs=[{"source": source, "message": message}])["logs"]
    return only["message"] if source == "Puppet" else f"{only['source']}: {only['message']}"


def test_a_node_that_gets_no_secret_has_no_marks(pdb):
    exported = holding("Notify", "far", message=SECRET) | {"exported": True, "virtual": True}
    store_compiled(pdb, "a", [resource("File", "/a", content="x"), exported])
    assert pdb.secrets.of("a") is None


def test_marks_have_no_secret_outlast_the_catalog_and_go_with_the_node(pdb, engine):
    store_compiled(pdb, "a", [holding("File", f"/{SECRET}", tags=[SECRET], content=SECRET)])
    store_compiled(pdb, "a", [])
    with engine.connect() as connection:
        assert SECRET not in str(connection.execute(select(secret_marks)).one())
    status = {"title": f"/{SECRET}", "tags": ["file", SECRET]}
    assert shown(pdb, resource_statuses={f"File[/{SECRET}]": status})["resource_statuses"] == {
        "File[redacted #1]": {"title": "redacted #1", "resource": "File[redacted #1]", "tags": ["file"]}
    }
    pdb.purge("a")
    assert pdb.secrets.of("a") is None


def test_an_old_and_a_new_title_stay_two_resources(pdb):
    for number in "12":
        store_compiled(pdb, "a", [holding("User", SECRET + number)])
    statuses = shown(pdb, resource_statuses={f"User[{SECRET}{number}]": {} for number in "21"})["resource_statuses"]
    assert list(statuses) == ["User[redacted #1]", "User[redacted #1 (2)]"]


def test_only_the_newest_of_former_titles_are_kept(pdb, monkeypatch):
    monkeypatch.setattr("bunraku_pdb.secrecy.marks._MOST_FORMER", 1)
    for number in "123":
        store_compiled(pdb, "a", [holding("User", SECRET + number)])
    assert [SECRET in pdb.secrets.of("a").renamed(f"User[{SECRET}{number}]") for number in "123"] == [
        True,
        False,
        False,
    ]


def test_under_a_new_key_titles_are_hidden_by_their_length_until_the_next_catalog(pdb, engine):
    resources, text = [holding("User", SECRET)], f"User[{SECRET}] User[postgres] User[ops]"
    store_compiled(pdb, "a", resources)
    rekeyed = store_on(engine, key=b"another")
    assert rekeyed.secrets.of("a").renamed(text) == "User[redacted] User[redacted] User[ops]"
    store_compiled(rekeyed, "a", resources)
    assert rekeyed.secrets.of("a").renamed(text) == "User[redacted #1] User[postgres] User[ops]"


@pytest.mark.parametrize(
    "writer",
    [
        holding("Augeas", "x", context="/files/etc", changes=f"set app.conf/main/key {SECRET}"),
        holding("Augeas", "x", changes=f"set '/files/etc/app.conf/a key' {SECRET}"),
        holding("Datacat_fragment", "x", target="/etc/app.conf", data=SECRET),
        resource("Ini_setting", "x", path="/etc//app.conf", value=SECRET) | {"sensitive_parameters": ["value"]},
    ],
    ids=lambda each: each["type"],
)
def test_a_secret_that_one_resource_writes_is_hidden_in_the_diff_of_another(pdb, writer):
    store_compiled(pdb, "a", [writer])
    source, diff = "/Main/Augeas[other]", f"\n--- /etc/app.conf\t2030\n+++ /tmp/new\n key {SECRET}\n"
    assert line(pdb, diff, source) == f"{source}: [diff redacted]"
    assert line(pdb, diff.replace("app", "web"), source).endswith(f"{SECRET}\n")


@pytest.mark.parametrize(
    ("source", "message", "expected"),
    [
        ("Puppet", "Applied catalog in 2.00 seconds", "Applied catalog in 2.00 seconds"),
        ("Puppet", f"Could not parse the line {SECRET}", "[redacted]"),
        ("Puppet", f"Could not retrieve catalog from cache: Could not intern from json: {SECRET}", "[redacted]"),
        ("Puppet", f"Execution of '{SECRET}' returned 9: no", "Execution of [redacted] returned 9: [redacted]"),
        ("Puppet", f"{SECRET * 999}: Permission denied", "[redacted]: Permission denied"),
        ("Puppet", f"Failed to apply catalog: Validation of User[a] failed: {SECRET} is File[/tree]'s", None),
        ("Exec[a]/Exec[b]](provider=posix)", f"Executing {SECRET}", "Exec[a]/Exec[b]](provider=posix): [redacted]"),
        ("/Main/File[/tree/leaf]/owner", f"no user {SECRET}", "/Main/File[/tree/leaf]/owner: [redacted]"),
        ("/Main/File[/treetop]/owner", "no user ops", "/Main/File[/treetop]/owner: no user ops"),
        (f"/Main/Service[listener_{SECRET}]", SECRET, "/Main/Service[listener_redacted #1]: [redacted]"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_what_is_left_of_a_log_line(pdb, source, message, expected):
    resources = [holding("Exec", "a]/Exec[b]", command=SECRET), holding("File", "/tree", owner=SECRET, recurse=True)]
    store_compiled(pdb, "a", [*resources, holding("Service", SECRET)])
    assert line(pdb, message, source) == (expected or "Failed to apply catalog: Validation of [redacted] (File[/tree])")


def test_orphans_and_targets_are_concealed(pdb):
    store_compiled(pdb, "a", [holding("User", "admin", name=SECRET)])
    orphan = {"resource": f"User[{SECRET}]", "kept_because": f"/home/{SECRET} is in use"}
    assert shown(pdb, orphans=[orphan], targets=[orphan["resource"]]) == {
        "orphans": [{"resource": "User[admin]", "kept_because": "[redacted]"}],
        "targets": ["User[admin]"],
    }


@pytest.mark.parametrize(
    "report",
    [
        {"resource_statuses": [SECRET]},
        {"resource_statuses": {SECRET: {"events": [{"property": [SECRET]}]}}},
        {"logs": [{"source": {SECRET: 1}}]},
        {"orphans": [SECRET]},
    ],
    ids=json.dumps,
)
def test_a_report_of_another_shape_is_refused(pdb, report):
    store_compiled(pdb, "a", [holding("User", SECRET)])
    with pytest.raises(BadRequest, match="cannot be concealed") as refusal:
        shown(pdb, **report)
    assert SECRET not in str(refusal.value)
