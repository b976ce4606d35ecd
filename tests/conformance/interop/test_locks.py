"""The stock agent under the server's lock."""

import json
import os

import pytest

from bunraku_catalog.locks import was_locked
from conformance.interop.rig import run
from support import BUNRAKU

pytestmark = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]


@pytest.mark.skipif("STOCK_SERVER" in os.environ, reason="Puppet Server has no locks")
def test_a_disabled_node_applies_nothing_and_loses_its_cached_catalog(rig):
    def node(*words):
        return json.loads(run([BUNRAKU, "node", *words, agent.name, "--json", "--data-dir", rig.root / "data"]))[0]

    agent = rig.agent("locked").run("hello")
    node("disable", "--reason", "repair [disk]")
    assert "locked by the server: the node is disabled (repair [disk])" in agent.run("hello", status=0).log
    reports = rig.stored("reports", agent.name)
    assert sorted((was_locked(each), each["status"]) for each in reports) == [(False, "changed"), (True, "unchanged")]
    cached = json.loads((agent.home / f"var/client_data/catalog/{agent.name}.json").read_text())
    assert [each["type"] for each in cached["resources"]] == ["Stage", "Whit"]
    assert node("enable")["health"] == "changed"
