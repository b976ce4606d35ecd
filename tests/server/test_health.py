"""Health and locks through the server's routes and the commands. tests/fleet has the rules themselves."""

import json
import re
import shutil
from datetime import UTC, datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bunraku.cli import main
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.locks import was_locked
from bunraku_catalog.resources import Catalog
from support import PROJECT
from support.server import V3, notices, post_catalog, put_report

OWN = "/bunraku/v1"


@pytest.fixture(params=["on the host", "with --url"])
def bunraku(request, server, capsys):
    flags = server.remote_flags if request.param == "with --url" else ("--data-dir", server.data_dir)

    def run(*words, status=0):
        assert main([*words, *map(str, flags)]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return run


def health(server, certname):
    return server.admin.get(f"{OWN}/nodes", params={"name": certname}).json()[0]["health"]


def test_a_failed_compile_outlasts_a_clean_report_until_a_good_one(server, site):
    node, code = server.enrol("mended.test"), site / "environments/mended/manifests/site.pp"
    code.parent.mkdir(parents=True)
    code.write_text("if $facts['bad'] { fail(\"no ${Sensitive('hunter2').unwrap}\") }")
    assert health(server, "mended.test") == "never-ran"
    before = server.metric("bunraku_node_health", health="compile-failed")
    assert post_catalog(node, "mended.test", {"bad": True}, "mended").status_code == 500
    put_report(node, "mended.test").raise_for_status()
    assert health(server, "mended.test") == "compile-failed"
    assert server.metric("bunraku_node_health", health="compile-failed") == before + 1
    assert server.admin.get(f"{OWN}/health").json()["compile-failed"] == before + 1
    assert server.stored("nodes", "mended.test")[0]["latest_report_status"] == "unchanged"
    [cause] = server.admin.get(f"{OWN}/failures", params={"environment": "mended"}).json()["failures"]
    assert "no [redacted]" in cause["message"] and cause["began_version"].isdigit()
    trial = {"certname": "mended.test", "environment": "mended", "facts": {"values": {}}}
    server.admin.post("/puppet/v4/catalog", json=trial).raise_for_status()
    assert health(server, "mended.test") == "compile-failed"
    post_catalog(node, "mended.test", {}, "mended").raise_for_status()
    assert health(server, "mended.test") == "ok"
    shutil.rmtree(site / "environments/mended")


def test_the_commands_print_a_nodes_text_as_text(server, bunraku):
    node = server.enrol("broken-told.test")
    post_catalog(node, "broken-told.test")
    line = {"level": "err", "source": "/File[a]", "message": "\x1b[2Jone\nRun 9", "time": datetime.now(UTC).isoformat()}
    put_report(node, "broken-told.test", status="failed", logs=[line]).raise_for_status()
    printed = bunraku("report", "broken-told.test", "--failed", "--since", "1h")
    assert "\nError: /File[a]: \\x1b[2Jone\n    Run 9\n" in printed
    assert "Error: Server Error: the flux capacitor is missing" in printed
    assert re.search(r"The compile fails on .*\n.*flux capacitor.*\n  Nodes: .*broken-told", bunraku("failures"))
    listed = bunraku("node", "status", "--health", "compile-failed", "--json")
    assert "broken-told.test" in [row["certname"] for row in listed]
    assert {(row["health"], row["health_reason"]) for row in listed} == {
        ("compile-failed", "its last catalog did not compile")
    }
    assert "knows nobody.test" in bunraku("report", "nobody.test", status=1)


def test_a_viewer_gets_no_logs_and_no_messages(server):
    node, viewer = server.enrol("broken-viewed.test"), server.bearer(server.token("health-viewer", "viewer"))
    post_catalog(node, "broken-viewed.test")
    line = {"level": "notice", "message": "+flux", "time": datetime.now(UTC).isoformat()}
    put_report(node, "broken-viewed.test", logs=[line]).raise_for_status()
    for path in ("failures", "nodes/broken-viewed.test/runs"):
        assert "flux" in server.admin.get(f"{OWN}/{path}").text
        shown = viewer.get(f"{OWN}/{path}").text
        assert "broken-viewed.test" in shown and "flux" not in shown


def test_a_daemon_says_its_interval(server):
    node = server.enrol("daemon.test")
    put_report(node, "daemon.test", time="2020-01-01T00:00:00Z", runinterval=7200).raise_for_status()
    [row] = server.admin.get(f"{OWN}/nodes", params={"name": "daemon.test", "health": "overdue"}).json()
    assert row["health_reason"].endswith("it runs every 2h")
    assert put_report(node, "daemon.test", runinterval="soon").status_code == 400


def test_a_locked_node_keeps_its_catalog_and_exports_and_its_facts_are_stored(server, bunraku):
    name = "exporter-locked.test"
    node = server.enrol(name)
    post_catalog(node, name, {"colour": "red"}).raise_for_status()
    stored = server.stored("catalogs", name), server.stored("resources", name)
    assert "has passed" in bunraku("node", "disable", name, "--until", "2020-01-01", status=1)
    [row] = bunraku("node", "disable", name, "--reason", "repair", "--until", "2h", "--json")
    assert row["health"] == "disabled"
    catalog = post_catalog(node, name, {"colour": "blue"}).json()
    assert [each["type"] for each in catalog["resources"]] == ["Stage", "Whit"]
    assert was_locked({"configuration_version": catalog["version"]}) and "(repair)" in catalog["version"]
    assert (server.stored("catalogs", name), server.stored("resources", name)) == stored
    assert {each["name"]: each["value"] for each in server.stored("facts", name)}["colour"] == "blue"
    # An agent of ours that knows no locks must not get as far as pruning.
    with pytest.raises(BunrakuError, match="the server has disabled this node"):
        Catalog.from_wire(post_catalog(node, name, {"bunraku_agent": 1}).json())
    # An error would have the node apply its cached catalog.
    form = {"facts": "{", "facts_format": "application/json"}
    assert node.post(f"{V3}/catalog/{name}?environment=production", data=form).json()["version"] == catalog["version"]
    bunraku("node", "enable", name)
    assert not was_locked({"configuration_version": post_catalog(node, name).json()["version"]})
    assert [each["action"] for each in bunraku("audit", "--subject", name, "--json")][-2:] == ["disable", "enable"]
    server.admin.post(f"{OWN}/nodes/deactivate", json={"names": [name]})  # Other tests count the exports.


def test_a_freeze_holds_every_node_and_leaves_their_own_locks(server, bunraku):
    own = "own-lock.test"
    server.enrol(own)
    bunraku("node", "disable", own)
    frozen = bunraku("node", "disable", "--all", "--reason", "sale")
    try:
        assert re.search(r"\(every node\) +sale", frozen)
        node = server.enrol("frozen.test")
        assert "the fleet is frozen (sale)" in post_catalog(node, "frozen.test").json()["version"]
        assert bunraku("node", "enable", "frozen.test", "--json")[0]["health"] == "disabled"
    finally:
        left = bunraku("node", "enable", "--all", "--json")
    assert [lock["certname"] for lock in left] == [own] and bunraku("node", "locks", "--json") == left
    assert "word" in notices(post_catalog(node, "frozen.test"))
    bunraku("node", "enable", own)
    with pytest.raises(SystemExit):
        bunraku("node", "disable")


def test_the_alert_rules_name_only_series_that_exist(server):
    rules = (PROJECT / "packaging/prometheus-rules.yml").read_text()
    families = text_string_to_metric_families(server.admin.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    named = re.findall(r'(bunraku_\w+)(?:\{(\w+)=~?"([^"]*)"\})?', rules)
    assert named
    for name, label, values in named:
        for value in values.split("|"):
            assert any(each.name == name and each.labels.get(label, "") == value for each in samples), (name, value)
