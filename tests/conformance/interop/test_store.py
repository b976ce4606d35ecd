"""What agents leave in the store, and collect from it."""

import json
import time
from pathlib import Path

import pytest

from conformance.interop.rig import eventually, run
from conformance.interop.wire import JSON, ODD_TEXT, ok

pytestmark = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]


def export(rig, label, pool):
    name = f"{label}.example.test"
    assert rig.messages(name, scenario="export", pool=pool, text=f"from {label}") == {}
    return {f"member {name}": f"from {label}"}


def collects(rig, pool, expected):
    def probe():
        assert rig.messages(f"{pool}-balancer.example.test", scenario="collect", pool=pool) == expected

    eventually(probe)


def test_pdb_exported_resources(rig):
    for label in ("web1", "web2"):
        rig.agent(label).run("export", status=0, pool="web", text=f"from {label}")
    export(rig, "db1", "db")
    collects(rig, "web", {f"member {label}.example.test": f"from {label}" for label in ("web1", "web2")})
    log = rig.agent("balancer").run("collect", pool="web").log
    assert "from web1" in log and "from web2" in log and ("from db1" not in log), "the third agent did not apply both"


def test_pdb_export_withdrawn(rig):
    kept = export(rig, "mail1", "mail")
    collects(rig, "mail", kept | export(rig, "mail2", "mail"))
    rig.messages("mail2.example.test", scenario="hello")
    collects(rig, "mail", kept)


def test_pdb_deactivation(rig):
    kept, both = export(rig, "dns1", "dns"), export(rig, "dns2", "dns")
    collects(rig, "dns", kept | both)
    time.sleep(1.1)  # The command's timestamp must be later than the catalog's.
    run(["puppet", "node", "deactivate", "dns2.example.test", "--confdir", rig.admin_settings().parent])
    collects(rig, "dns", kept)
    assert rig.pdb("nodes", "dns2.example.test") == []
    collects(rig, "dns", kept | export(rig, "dns2", "dns"))


def test_pdb_facts(rig):
    facts = {row["name"]: row["value"] for row in rig.stored("facts", rig.applied("values").name)}
    assert (facts["text"], facts["trusted"]["certname"], type(facts["os"])) == (ODD_TEXT, "values.example.test", dict)


def test_pdb_facts_upload(rig):
    agent = rig.agent("uploader").run("hello", text="before").puppet("facts", "upload", status=0, text="after")

    def probe():
        assert [row["value"] for row in rig.pdb("facts/text", agent.name)] == ["after"]

    eventually(probe)


def test_pdb_catalog(rig):
    agent = rig.applied("hello")
    catalog, report = rig.stored("catalogs", agent.name)[0], rig.stored("reports", agent.name)[0]
    notices = [each["parameters"]["message"] for each in catalog["resources"]["data"] if each["type"] == "Notify"]
    assert notices == ["hello hello.example.test"]
    for field in ("transaction_uuid", "catalog_uuid", "environment"):
        assert catalog[field] and catalog[field] == report[field], f"the catalog and its report differ in {field}"


def test_pdb_report(rig):
    agent = rig.applied("failing", 6)
    assert [row["status"] for row in rig.stored("reports", agent.name)] == ["failed"]
    assert {Path(row["resource_title"]).name: row["status"] for row in rig.pdb("events", agent.name)} == {
        "absent": "failure",
        "present": "success",
    }
    assert rig.stored("nodes", agent.name)[0]["latest_report_status"] == "failed"


def test_pdb_hides_sensitive(rig):
    for entity in ("catalogs", "resources", "reports", "events"):
        assert "hunter2-secret" not in json.dumps(rig.stored(entity, rig.applied("values").name)), (
            f"the secret is in {entity}"
        )


def test_pdb_needs_certificate(rig):
    command = json.dumps({"certname": "a.example.test", "producer_timestamp": "2026-01-01T00:00:00Z"})
    ok(rig.admin(rig.pdb_url).request("GET", "/pdb/query/v4/nodes", headers=JSON))
    rig.refused("a query", lambda: rig.anonymous(rig.pdb_url).request("GET", "/pdb/query/v4/nodes", headers=JSON))
    rig.refused(
        "a command",
        lambda: rig.anonymous(rig.pdb_url).request(
            "POST", "/pdb/cmd/v1?command=deactivate_node&version=3&certname=a.example.test", command, JSON
        ),
    )
