"""Catalogs, and the values that they carry."""

import base64
import hashlib
import json
import re

import pytest

from conformance.interop.wire import (
    ODD_TEXT,
    ok,
    post_catalog,
)

pytestmark = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]


def test_catalog_error_reaches_agent(rig):
    log = rig.agent("broken").run("broken", status=1).log
    assert re.search("Error 500 on SERVER.*the flux capacitor is missing.*broken\\.pp, line: 2", log), log


def test_catalog_sensitive(rig):
    agent = rig.applied("values")
    agent.holds("sensitive", "hunter2-secret")
    for giveaway in ("hunter2-secret", hashlib.sha256(b"hunter2-secret").hexdigest()):
        assert giveaway not in agent.log, "the agent was not told that the content is sensitive"
    assert "hunter2-secret" not in (rig.root / "server.log").read_text(errors="replace"), "the server logged the secret"


def test_catalog_deferred(rig):
    rig.applied("values").holds("deferred", "LATE-value")
    rig.applied("values").holds("deferred_sensitive", "inner!")


def test_catalog_binary(rig):
    rig.applied("values").holds("binary", base64.b64decode("AP/+gAo="))


def test_catalog_non_ascii_facts(rig):
    rig.applied("values").holds("text", ODD_TEXT)


def test_catalog_fact_types_survive(rig):
    value = {"int": 2**62, "float": 1.5, "text": "007", "flag": False, "list": [[], {}], "empty": ""}
    echoed = rig.messages("a.example.test", scenario="identity", text=value)["text"][0]
    assert json.dumps(echoed) == json.dumps(value)


def test_catalog_follows_changed_facts(rig):
    for text in ("first", "second", "first"):
        assert rig.messages("a.example.test", scenario="identity", text=text)["text"] == [text]


def test_catalog_gzip_and_headers(rig):
    for accepted, expected in (("gzip;q=1.0,deflate;q=0.6,identity;q=0.3", "gzip"), ("identity", None)):
        reply = post_catalog(
            rig.node("a.example.test"),
            "a.example.test",
            {"scenario": "files", "out": "/srv"},
            headers={"Accept-Encoding": accepted},
        )
        assert json.loads(ok(reply))["name"] == "a.example.test"
        assert reply.headers["Content-Encoding"] == expected, f"Content-Encoding for {accepted}"
    assert reply.headers.get_content_type() == "application/vnd.puppet.rich+json"
    assert re.match("[78]\\.\\d+\\.\\d+$", reply.headers["X-Puppet-Version"] or ""), (
        "X-Puppet-Version is not that of a Puppet 7 or 8"
    )


def test_catalog_through_server_list(rig):
    """The agent probes each server's status, and takes the first that answers."""
    rig.agent("failover").run("hello", "--server_list=puppet:8139,puppet:8140")


def test_a_node_group_binds_a_new_agent_by_its_facts(rig):
    if rig.stock_server:
        pytest.skip("Puppet Server has no node groups")
    groups = rig.code / "environments/production/node_groups.yaml"
    groups.write_text("moved: {match: {facts.scenario: grouped}, environment: staging}")
    try:
        agent = rig.agent("grouped").run("grouped", "--environment", "production")
    finally:
        groups.unlink()
    agent.holds("environment", "staging staging-fact")
