import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, func, select

from bunraku_pdb import tables
from bunraku_pdb.errors import CommandError
from bunraku_pdb.ingest.report_text import parse_report
from support.store import (
    NOW,
    ago,
    catalog,
    change,
    column,
    deactivation,
    edge,
    facts,
    report,
    resource,
    seen_by_events,
    store_compiled,
)

MOTD, NGINX = resource("File", "/etc/motd", content="hello"), resource("Package", "nginx")


def count(engine, table):
    with engine.connect() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def rows_written(engine, action):
    """How many rows the action inserts, updates or deletes, by table."""
    written = {}

    def note(connection, cursor, statement, parameters, context, many):
        if (context.isinsert or context.isupdate or context.isdelete) and cursor.rowcount:
            name = context.compiled.statement.table.name
            written[name] = written.get(name, 0) + cursor.rowcount

    event.listen(engine, "after_cursor_execute", note)
    with seen_by_events():
        action()
    event.remove(engine, "after_cursor_execute", note)
    return written


def test_replaced_facts_leave_nothing_of_the_old(pdb):
    pdb.submit(*facts("a", {"gone": 1, "shape": {"x": [1, 2]}, "kind": 1, "empty": {"x": 1}}))
    new = {"shape": {"x": [1], "y": None}, "kind": "1", "empty": {}}
    pdb.submit(*facts("a", new))
    assert pdb.latest_facts("a") == new
    assert column(pdb, "fact_contents[path] {}") == [["kind"], ["shape", "x", 0], ["shape", "y"]]
    assert pdb.query_all("fact_names {}") == ["kind", "shape"]
    assert pdb.latest_facts("b") is None


def test_only_what_changed_is_written(engine, pdb):
    values = {f"fact{number}": number for number in range(50)} | {"memory": {"free": 1, "total": 9}}
    pdb.submit(*facts("a", values))
    pdb.submit(*catalog("a", [MOTD, NGINX], [edge(MOTD, NGINX)]))
    assert rows_written(engine, lambda: pdb.submit(*facts("a", values))) == {"factsets": 1}
    changed = facts("a", values | {"fact1": 0, "memory": {"free": 2, "total": 9}})
    assert rows_written(engine, lambda: pdb.submit(*changed)) == {"factsets": 1, "fact_values": 3}
    same = catalog("a", [MOTD, NGINX], [edge(MOTD, NGINX)], version="2")
    assert rows_written(engine, lambda: pdb.submit(*same)) == {"catalogs": 1}
    moved = catalog("a", [MOTD | {"line": 2}, NGINX], [edge(MOTD, NGINX)], version="3")
    assert rows_written(engine, lambda: pdb.submit(*moved)) == {
        "catalogs": 1,
        "declarations": 1,
        "catalog_resources": 2,
    }
    assert column(pdb, "catalogs[version] {}") == ["3"]


def test_equal_resources_are_stored_once_whatever_their_tags(engine, pdb):
    for name in "abc":
        pdb.submit(*catalog(name, [NGINX, MOTD | {"tags": [name]}]))
    assert (count(engine, tables.resources), count(engine, tables.declarations)) == (2, 4)
    assert len(set(column(pdb, "resources[resource] {}"))) == 2


def test_older_data_is_ignored_and_an_older_report_is_not_the_latest(pdb):
    earlier = {"producer_timestamp": ago(hours=2)}
    for command in (facts("a", {"v": 2}), catalog("a", [MOTD]), report("a"), report("a")):
        pdb.submit(*command)
    for command in (
        facts("a", {"v": 1}, **earlier),
        catalog("a", [NGINX], **earlier),
        report("a", change("/x"), **earlier),
    ):
        pdb.submit(*command)
    assert pdb.latest_facts("a") == {"v": 2}
    assert column(pdb, "resources[type] {}") == ["File"]
    assert column(pdb, "reports[status] {}") == ["changed", "unchanged"]
    assert column(pdb, "nodes[latest_report_status] {}") == ["unchanged"]


def test_deactivation_and_revival_go_by_the_producers_clock(pdb):
    for command, active in (
        (facts("a", {}), True),
        (deactivation("a", ago(hours=2)), True),
        (deactivation("a", ago(minutes=30)), False),
        (facts("a", {}, producer_timestamp=ago(minutes=40)), False),
        (report("a", producer_timestamp=ago(minutes=20)), True),
    ):
        pdb.submit(*command)
        assert column(pdb, "nodes[certname] {}") == ["a"] * active


def test_a_bad_command_names_its_fault_and_changes_nothing(pdb):
    pdb.submit(*catalog("a", [MOTD]))
    for command, fault in (
        (("paint node", 1, {}), "no command 'paint node'"),
        (("replace facts", 3, {}), "versions 4, 5"),
        (("replace facts", 5, []), "its body"),
        (facts("a", None), "values"),
        (facts("a", {}, producer_timestamp="soon"), "producer_timestamp"),
        (facts("a", {}, colour="red"), "colour"),
        (facts("a", {"n" * 513: 1}), "512 characters"),
        (catalog("a", [NGINX], [edge(NGINX, MOTD)]), "/etc/motd.*lacks"),
        (catalog("a", [NGINX], [edge(NGINX, NGINX, "likes")]), "edges.0.relationship"),
        (catalog("a", [NGINX], [edge(NGINX, NGINX) | {"colour": 1}]), "edges.0.colour"),
        (catalog("a", [NGINX, NGINX]), "twice"),
        (catalog("a", [NGINX, 7]), "resources.1"),
        (catalog("a", [{"type": "File"}]), "resources.0.title"),
        (catalog("a", [NGINX | {"exported": 1}]), "exported"),
        (catalog("a", [NGINX | {"tags": ["Web"]}]), "lower case"),
        (catalog("a", [NGINX | {"type": "package"}]), "type"),
        (catalog("a", [NGINX | {"line": 2**40}]), "line"),
        (report("a", {"resource_type": "File"}), "resources.0.resource_title"),
    ):
        with pytest.raises(CommandError, match=fault):
            pdb.submit(*command)
    assert column(pdb, "resources[title] {}") == ["/etc/motd"]
    assert pdb.query_all("nodes[facts_timestamp, report_timestamp] {}") == [
        {"facts_timestamp": None, "report_timestamp": None}
    ]


def test_older_versions_and_catalog_inputs(pdb):
    payload = report("a")[2]
    del payload["resources"], payload["producer"]
    flat = {"resource_type": "File", "resource_title": "/x", "status": "success", "timestamp": ago(hours=1)}
    pdb.submit("store report", 5, payload | {"resource_events": [flat]})
    assert column(pdb, "events[resource_title] {}") == ["/x"]
    for inputs in ([["hiera", "a"], ["hiera", "b"]], [["hiera", "b"]]):
        payload = {"certname": "a", "producer_timestamp": ago(hours=1), "catalog_uuid": "u", "inputs": inputs}
        pdb.submit("replace catalog inputs", 1, payload)
        assert column(pdb, "catalog_inputs[inputs] {}") == [inputs]
    assert column(pdb, "catalog_input_contents[name] {}") == ["b"]


def test_commands_at_once_share_their_rows(engine, pdb):
    shared = [resource("File", f"/{number}") for number in range(40)]
    commands = [catalog(f"n{number % 6}", shared[:: 1 if number % 2 else -1]) for number in range(12)]
    commands += [facts(f"n{number % 6}", {f"f{each}": number for each in range(40)}) for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        pruning = pool.submit(pdb.prune)
        list(pool.map(lambda command: pdb.submit(*command), commands))
        pruning.result()
    assert column(pdb, "resources[count()] {}") == column(pdb, "facts[count()] {}") == [240]
    assert count(engine, tables.resources) == count(engine, tables.fact_paths) == 40


def test_a_compiled_catalog_gains_aliases_and_edges_and_readable_values(pdb):
    deferred = {"__ptype": "Deferred", "name": "join", "arguments": [[1, 2], ":"]}
    resources = [
        resource("Stage", "main"),
        resource("File", "config", path="/etc/app", content=deferred, tag=["b", "a"]),
        resource("Service", "app", subscribe=["File[/etc/app/]"], before="Stage[main]"),
        resource("Host", "far", True, require="Service[app]") | {"virtual": True},
    ]
    store_compiled(pdb, "a", resources, [{"source": "Stage[main]", "target": "File[config]"}])
    assert column(pdb, "resources[parameters] { type = 'File' }") == [
        {
            "alias": ["/etc/app"],
            "content": "Deferred({'name' => 'join', 'arguments' => [[1, 2], ':']})",
            "path": "/etc/app",
            "tag": ["a", "b"],
        }
    ]
    edges = {tuple(row.values()) for row in pdb.query_all("edges[source_title, relationship, target_title] {}")}
    assert edges == {("main", "contains", "config"), ("config", "subscription-of", "app"), ("app", "before", "main")}


def agent_report(**changes):
    time = "2030-01-01T12:00:00.123456789+02:00"
    secret = {"__ptype": "Sensitive", "__pvalue": "hunter2"}
    event = {"status": "success", "time": time, "property": "groups", "previous_value": ["a"], "desired_value": secret}
    status = {"resource_type": "User", "time": time, "skipped": False, "events": []}
    return {
        "host": "a",
        "time": time,
        "environment": "production",
        "puppet_version": "8.4.0",
        "report_format": 12,
        "configuration_version": 17,
        "status": "changed",
        "logs": [{"level": "notice", "message": "Done", "source": "Puppet", "tags": [], "time": time}],
        "metrics": {"time": {"name": "time", "label": "Time", "values": [["total", "Total", 2.5]]}},
        "resource_statuses": {
            "User[ops]": status | {"title": "ops", "events": [event]},
            "User[same]": status | {"title": "same"},
            "User[next]": status | {"title": "next", "skipped": True},
        },
    } | changes


def test_an_agents_report(pdb):
    pdb.store_report(agent_report(), NOW)
    [stored] = pdb.query_all("reports {}")
    assert (stored["start_time"], stored["end_time"]) == ("2030-01-01T10:00:00.123Z", "2030-01-01T10:00:02.623Z")
    assert (stored["configuration_version"], stored["producer"]) == ("17", "puppet")
    assert stored["metrics"]["data"] == [{"category": "time", "name": "total", "value": 2.5}]
    events = [(each["status"], each["old_value"], each["new_value"]) for each in stored["resource_events"]["data"]]
    assert events == [("success", '["a"]', "Sensitive [value redacted]"), ("skipped", None, None)]


def slowest_stored(engine):
    with engine.connect() as connection:
        return [text and json.loads(text) for text in connection.scalars(select(tables.report_bodies.c.slowest))]


def store_timed(pdb, times):
    report = agent_report()
    for reference, seconds in times.items():
        report["resource_statuses"].setdefault(reference, {})["evaluation_time"] = seconds
    pdb.store_report(parse_report(json.dumps(report).encode()), NOW)


def test_the_ten_slowest_resources_are_kept_whether_or_not_they_changed(pdb, engine):
    store_timed(pdb, {f"Exec[[{number}]]": number for number in range(30)} | {"User[ops]": 28.5, "User[next]": None})
    rest = [["Exec", f"[{number}]", number] for number in range(28, 20, -1)]
    assert slowest_stored(engine) == [[["Exec", "[29]", 29], ["User", "ops", 28.5], *rest]]
    assert column(pdb, "events[resource_title] { order by resource_title }") == ["next", "ops"]


@pytest.mark.parametrize("seconds", ["9", "NaN", -1, 0, True, [9], {"a": 9}, 1e300, 10**30], ids=repr)
def test_what_is_no_duration_is_not_among_the_slowest(pdb, engine, seconds):
    store_timed(pdb, {"User[ops]": seconds, "User[same]": seconds, f"Exec[\0{'x' * 10**5}]": 0.25})
    assert slowest_stored(engine) == [[["Exec", "\ufffd" + "x" * 499, 0.25]]]


def test_a_command_has_no_slowest_resources(fleet_engine):
    assert set(slowest_stored(fleet_engine)) == {None}


def test_a_bad_report_of_an_agent_is_refused(pdb):
    for changes, fault in (
        ({"report_format": 4}, "report_format"),
        ({"environment": None}, "environment"),
        ({"metrics": {"time": {"values": [["total", "Total", 1e300]]}}}, "out of range"),
        ({"resource_statuses": {"User[a]": {"skipped": True}}}, r"User\[a\].*resource_type"),
    ):
        with pytest.raises(CommandError, match=fault):
            pdb.store_report(agent_report(**changes), NOW)


def test_large_facts_are_replaced_whole_across_batches(pdb, monkeypatch):
    monkeypatch.setattr("bunraku_pdb.ingest.facts._BATCH", 7)
    for values in ([*range(30)], ["zero", *range(2, 20)]):
        pdb.submit(*facts("a", {"padding": "x" * 2**17, "list": values}))
        leaves = pdb.query_all("fact_contents[path, value] { name = 'list' }")
        assert {leaf["path"][1]: leaf["value"] for leaf in leaves} == dict(enumerate(values))
