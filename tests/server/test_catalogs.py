import json
from urllib.parse import quote, unquote_to_bytes

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bunraku_server.worker.request import unescape
from support.server import (
    PRODUCTION,
    RICH_JSON,
    V3,
    eventually,
    notices,
    post_catalog,
    puppet_extension,
    put_facts,
    put_report,
)
from support.store import facts

ODD = 'a+b c%20d&e=f "é" \\ ☃ 𝄞 =3D\n'
TRANSACTION = "6d1c9c2e-5a53-4c0e-9d0e-0123456789ab"


def facts_of(server, certname):
    return {row["name"]: row["value"] for row in server.stored("facts", certname)}


def trial(server, certname, **more):
    persistence = {"facts": False, "catalog": False}
    request = {"certname": certname, "environment": "production", "persistence": persistence}
    return server.admin.post("/puppet/v4/catalog", json=request | more)


@given(
    st.lists(st.sampled_from([b"%", b"=", b"+", b"2", b"f", b"D", b"\n", b"\r", b" ", b"_"]) | st.binary(max_size=2))
)
def test_unescape_agrees_with_urllib(pieces):
    text = b"".join(pieces)
    assert unescape(text) == unquote_to_bytes(text.replace(b"+", b" "))


def test_a_catalog_is_served_and_stored_with_its_facts(server):
    node = server.enrol("web1.example.test", puppet_extension("1.13", "wéb"), puppet_extension("2.7", "4"))
    forged = {"certname": "puppet", "extensions": {"pp_role": "admin"}}
    reply = post_catalog(node, "web1.example.test", {"colour": ODD, "trusted": forged}, transaction_uuid=TRANSACTION)
    said = notices(reply)
    assert (reply.headers["Content-Type"], reply.headers["Content-Encoding"]) == (RICH_JSON, "gzip")
    assert reply.headers["X-Puppet-Version"] == said["server"]["serverversion"] == "8.11.0"
    assert said["colour"] == ODD
    assert said["trusted"] == {
        "authenticated": "remote",
        "certname": "web1.example.test",
        "hostname": "web1",
        "domain": "example.test",
        "extensions": {"pp_role": "wéb", "rack": "4"},
        "external": {},
    }
    assert facts_of(server, "web1.example.test") == {"colour": ODD, "trusted": said["trusted"]}
    (stored,) = server.stored("catalogs", "web1.example.test")
    assert (stored["catalog_uuid"], stored["transaction_uuid"]) == (reply.json()["catalog_uuid"], TRANSACTION)
    assert "WARNING greeting web1.example.test certname=web1.example.test" in server.log


def test_without_facts_the_last_ones_are_used(server):
    node = server.enrol("forgetful.test")
    assert put_facts(node, "forgetful.test", {"colour": "green"}).status_code == 200
    assert notices(node.get(f"{V3}/catalog/forgetful.test", params=PRODUCTION))["colour"] == "green"
    assert node.get(f"{V3}/node/forgetful.test", params=PRODUCTION).json() == {
        "name": "forgetful.test",
        "environment": "production",
        "parameters": {"colour": "green", "environment": "production"},
    }


def test_a_stored_fact_past_64_bits_reaches_the_node(server):
    command, version, payload = facts("counter.test", {"huge": 2**70})
    server.admin.post("/pdb/cmd/v1", json={"command": command, "version": version, "payload": payload})
    node = server.enrol("counter.test").get(f"{V3}/node/counter.test", params=PRODUCTION)
    assert node.json()["parameters"]["huge"] == 2**70


def test_environments(server):
    node = server.enrol("mover.test")
    assert notices(post_catalog(node, "mover.test", environment="staging"))["word"] == "staging"
    form_wins = node.post(f"{V3}/catalog/mover.test", params=PRODUCTION, data={"environment": "staging"})
    assert form_wins.json()["environment"] == "staging"
    assert notices(post_catalog(node, "mover.test", environment="gone"))["word"] == "hello"
    redirected = post_catalog(node, "mover.test", environment="gone", check_environment="true").json()
    assert (redirected["environment"], redirected["resources"]) == ("production", [])
    assert node.get(f"{V3}/node/mover.test?environment=gone").status_code == 404
    assert node.get(f"{V3}/environments").json()["environments"].keys() == {"bare", "production", "staging"}


def test_a_compile_error_is_located_and_the_facts_are_kept(server):
    reply = post_catalog(server.enrol("broken.test"), "broken.test", {"colour": "red"})
    assert (reply.status_code, reply.json()["issue_kind"]) == (500, "RUNTIME_ERROR")
    assert reply.json()["message"].startswith("Server Error: ")
    assert "flux capacitor is missing (file: " in reply.json()["message"]
    assert reply.json()["message"].endswith("site.pp, line: 2, column: 26) on node broken.test")
    assert facts_of(server, "broken.test")["colour"] == "red"
    assert not server.stored("catalogs", "broken.test")


def test_rich_values_and_secrets(server):
    node = server.enrol("rich.test")
    reply = post_catalog(node, "rich.test")
    assert notices(reply)["binary"] == {"__ptype": "Binary", "__pvalue": "AP8="}
    assert "hunter2" in reply.text
    assert "hunter2" not in json.dumps(server.stored("catalogs", "rich.test")) + server.log
    assert notices(post_catalog(node, "rich.test", accept="application/json"))["binary"] == "AP8="
    refused = post_catalog(node, "rich.test", {"defer": True}, accept="application/json")
    assert "Notify[deferred] holds a Deferred" in refused.json()["message"]


def test_workers_reach_the_store(server):
    assert notices(post_catalog(server.enrol("exporter.test"), "exporter.test", {"colour": "teal"})) == {}
    assert notices(post_catalog(server.enrol("collector.test"), "collector.test")) == {"from exporter.test": "teal"}
    curious = post_catalog(server.enrol("curious.test"), "curious.test", {"colour": "just sent"})
    assert notices(curious) == {"own": [{"value": "just sent"}]}


def test_facts_and_reports_that_name_another_node_are_refused(server):
    put_facts(server.enrol("victim.test"), "victim.test", {"colour": "own"})
    liar, forged = server.enrol("liar.test"), json.dumps({"name": "victim.test", "values": {"colour": "forged"}})
    form = {**PRODUCTION, "facts_format": "application/json", "facts": quote(forged)}
    for reply in (
        put_facts(liar, "liar.test", {"colour": "forged"}, named="victim.test"),
        liar.post(f"{V3}/catalog/liar.test", data=form),
        put_report(liar, "liar.test", host="victim.test"),
    ):
        assert reply.status_code == 400
        assert "victim.test" in reply.json()["message"]
    assert facts_of(server, "victim.test")["colour"] == "own"
    assert not server.stored("reports", "victim.test") + server.stored("facts", "liar.test")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (b"{not json", "not JSON"),
        (b'{"name": "sloppy.test", "values": {"a": "\xff"}}', "not JSON"),
        (b"[]", "must be an object"),
        (b'{"name": "sloppy.test", "values": []}', "`values`"),
        (b'{"name": "sloppy.test", "values": {"a": %s}}' % (b"[" * 200 + b"]" * 200), "max_nesting"),
        (b"[" * 5000, "not JSON"),
    ],
    ids=range(6),
)
def test_malformed_facts_get_400_with_the_cause(server, document, cause):
    node, form = (
        server.enrol("sloppy.test"),
        {**PRODUCTION, "facts_format": "application/json", "facts": quote(document)},
    )
    headers = {"Content-Type": "application/json"}
    for reply in (
        node.post(f"{V3}/catalog/sloppy.test", data=form),
        node.put(f"{V3}/facts/sloppy.test", params=PRODUCTION, content=document, headers=headers),
    ):
        assert reply.status_code == 400
        assert cause in reply.json()["message"]


def test_malformed_requests(server):
    node = server.enrol("sloppy.test")
    without_accept = node.build_request("GET", f"{V3}/node/sloppy.test", params=PRODUCTION)
    del without_accept.headers["Accept"]
    for reply, status, cause in [
        (node.send(without_accept), 400, "Accept"),
        (post_catalog(node, "sloppy.test", accept="text/yaml"), 406, "Accept"),
        (node.post(f"{V3}/catalog/sloppy.test", params=PRODUCTION, json={}), 415, "Content-Type"),
        (node.get(f"{V3}/catalog/sloppy.test"), 400, "environment"),
        (node.get(f"{V3}/node/sloppy.test"), 400, "environment"),
        (post_catalog(node, "sloppy.test", environment="bad-name"), 400, "bad-name"),
        (post_catalog(node, "sloppy.test", facts_format="yaml"), 400, "facts_format"),
        (post_catalog(node, "sloppy.test", transaction_uuid="7"), 400, "transaction_uuid"),
        (put_report(node, "sloppy.test", time="noon"), 400, "time"),
        (put_report(node, "sloppy.test", logs=[1]), 400, "logs"),
    ]:
        assert (reply.status_code, cause in reply.json()["message"]) == (status, True), reply.text


def test_a_report_is_stored_and_logged(server):
    entry = {"level": "err", "message": "one\nERROR forged", "source": "File[/a]", "time": "2026-01-01T00:00:00Z"}
    reply = put_report(server.enrol("reporter.test"), "reporter.test", status="failed", logs=[entry])
    assert reply.json() == ["store", "log"]
    assert [report["status"] for report in server.stored("reports", "reporter.test")] == ["failed"]
    assert 'ERROR one\\nERROR forged certname=reporter.test source="File[/a]"\n' in server.log
    assert server.metric("bunraku_nodes", state="failed") >= 1


def test_a_trial_stores_nothing_unless_asked_to(server):
    given = {"facts": {"values": {"colour": "blue"}}, "trusted_facts": {"values": {"extensions": {"pp_role": "db"}}}}
    reply = trial(server, "trial.test", options={"capture_logs": True}, **given)
    assert (notices(reply)["colour"], notices(reply)["trusted"]["extensions"]) == ("blue", {"pp_role": "db"})
    assert [(each["level"], each["message"]) for each in reply.json()["logs"]] == [("warning", "greeting trial.test")]
    assert not server.stored("nodes", "trial.test")

    trial(server, "trial.test", persistence={"facts": True, "catalog": False}, **given)
    assert (facts_of(server, "trial.test")["colour"], server.stored("catalogs", "trial.test")) == ("blue", [])
    reply = trial(server, "trial.test", persistence={"facts": False, "catalog": True}, job_id="42")
    assert notices(reply)["colour"] == "blue"
    assert [catalog["job_id"] for catalog in server.stored("catalogs", "trial.test")] == ["42"]


def test_a_faulty_trial_is_refused(server):
    assert trial(server, "trial.test", environment="gone").status_code == 404
    assert "persistence.catalog" in trial(server, "trial.test", persistence={"facts": True}).json()["message"]
    assert trial(server, "trial.test", facts={"name": "other.test", "values": {}}).status_code == 400


def test_environment_classes(server):
    url = f"{V3}/environment_classes"
    reply = server.admin.get(url, params=PRODUCTION)
    (greeting,) = [each for file in reply.json()["files"] for each in file["classes"]]
    assert (greeting["name"], [each["name"] for each in greeting["params"]]) == ("greeting", ["word"])
    assert server.admin.get(url, params=PRODUCTION, headers={"If-None-Match": reply.headers["ETag"]}).status_code == 304
    assert server.admin.get(f"{url}?environment=gone").status_code == 404


@pytest.mark.parametrize("query", ["", "?environment=production", "?environment=deleted_branch"])
def test_the_flush_that_deploy_hooks_call(server, query):
    assert server.admin.delete(f"/puppet-admin-api/v1/environment-cache{query}").status_code == 204
    assert notices(post_catalog(server.enrol("flushed.test"), "flushed.test"))["word"] == "hello"


def test_status(server):
    get = server.anonymous.get
    assert get("/status/v1/simple").text == get("/status/v1/simple/server").text == "running"
    assert get("/status/v1/simple/other").status_code == 404
    assert {service["state"] for service in get("/status/v1/services").json().values()} == {"running"}


def test_metrics_count_catalogs(server):
    names = [("bunraku_compile_seconds_count", {}), ("bunraku_catalogs_total", {"outcome": "compiled"})]
    before = [server.metric(name, **labels) for name, labels in names]
    post_catalog(server.enrol("counted.test"), "counted.test")
    assert [server.metric(name, **labels) - 1 for name, labels in names] == before
    assert server.metric("bunraku_compile_queue") == 0
    eventually(lambda: server.metric("bunraku_requests_total", route=V3 + "/catalog/{certname}", status="200"))


def test_the_openapi_document_declares_every_path_parameter_and_no_422(server):
    operations = [
        (path, each)
        for path, item in server.admin.get("/openapi.json").json()["paths"].items()
        for each in item.values()
    ]
    assert len({operation["operationId"] for _, operation in operations}) == len(operations)
    for path, operation in operations:
        declared = [each["name"] for each in operation.get("parameters", []) if each["in"] == "path"]
        assert len(declared) == path.count("{"), path
        assert "422" not in operation["responses"]
