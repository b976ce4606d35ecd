import json
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
from sqlalchemy import select

from bunraku_catalog.errors import BunrakuError
from bunraku_pdb.query.entities import ENTITIES
from bunraku_pdb.query.reader import Reader
from bunraku_pdb.tables import metadata
from support.store import catalog, column, resource, store_compiled, store_on

HOSTS = ["=", "type", "Host"]


def exporters(pdb, query=HOSTS):
    return [certname for certname, _ in pdb.exports(query)]


def with_secrets(secret):
    wrapped = {"__ptype": "Sensitive", "__pvalue": secret}
    deferred = {"__ptype": "Deferred", "name": "f", "arguments": [wrapped]}
    return [
        resource("Host", "whole", True, name=secret, comment=secret) | {"sensitive_parameters": ["name", "comment"]},
        resource("Host", "within", True, aliases={"z": [wrapped], "a": deferred}),
        resource("File", "/own", content=secret) | {"sensitive_parameters": ["content"]},
    ]


def test_exports_come_back_as_compiled_and_in_order(pdb):
    ordered = resource("Host", "b", True, zebra={"z": 1, "a": 2}, apple={"__ptype": "Binary", "__pvalue": "AA=="})
    store_compiled(pdb, "y", [ordered | {"virtual": True}, resource("Host", "a", True), resource("Host", "own")])
    pdb.submit(*catalog("x", [resource("Host", "c", True, tags=["pool"], port=80)]))
    found = pdb.exports(HOSTS)
    assert [(certname, each["title"]) for certname, each in found] == [("x", "c"), ("y", "a"), ("y", "b")]
    assert json.dumps(found[2][1]) == json.dumps(ordered)
    assert exporters(pdb, ["and", HOSTS, ["=", "tag", "Pool"], ["=", ["parameter", "port"], 80]]) == ["x"]


def test_exports_are_withdrawn_at_once(engine, pdb):
    for name in ("stays", "stops", "deactivated", "purged"):
        store_compiled(pdb, name, [resource("Host", name, True)])
    pdb.submit(*catalog("expires", [resource("Host", "expires", True)]))
    assert len(exporters(pdb)) == 5
    store_compiled(pdb, "stops", [resource("Host", "stops")])
    pdb.deactivate("deactivated")
    pdb.purge("purged")
    store_on(engine, node_ttl=timedelta(minutes=59)).prune()
    assert exporters(pdb) == ["stays"]


def collector(certname, *search):
    return ["and", HOSTS, ["=", "exported", True], ["not", ["=", "certname", certname]], *search]


def test_what_a_collector_found_is_kept_until_any_server_changes_it(engine, pdb):
    other = store_on(engine, node_ttl=timedelta(minutes=59))
    store_compiled(other, "stays", [resource("Host", "stays", True, tags=["pool"])])

    def export(name, **more):
        return lambda: store_compiled(other, name, [resource("Host", name, True, **more)])

    steps = [
        (export("a"), ["a", "stays"], ["stays"]),
        (export("a", tags=["pool"]), ["a", "stays"], ["a", "stays"]),
        (lambda: other.deactivate("a"), ["stays"], ["stays"]),
        (lambda: other.store_facts("a", "production", {}, datetime.now(UTC)), ["a", "stays"], ["a", "stays"]),
        (lambda: store_compiled(other, "a", [resource("Host", "a")]), ["stays"], ["stays"]),
        (export("b"), ["b", "stays"], ["stays"]),
        (lambda: other.purge("b"), ["stays"], ["stays"]),
        (lambda: other.submit(*catalog("old", [resource("Host", "old", True)])), ["old", "stays"], ["stays"]),
        (other.prune, ["stays"], ["stays"]),
    ]
    for number, (change, of_all, of_the_pool) in enumerate(steps):
        time.sleep(0.002)  # A node is revived only by data of a later millisecond.
        change()
        assert pdb.kept_exports(collector("asker")) is None, number
        assert exporters(pdb, collector("asker")) == of_all, number
        assert exporters(pdb, collector("asker", ["=", "tag", "pool"])) == of_the_pool, number
        other.store_facts("stays", "production", {"uptime": number}, datetime.now(UTC))
        with patch.object(Reader, "exports", side_effect=AssertionError("it was not kept")):
            assert exporters(pdb, collector("stays")) == of_all[:-1], number
            assert pdb.kept_exports(collector("stays")) == pdb.exports_as_json(collector("stays")), number


def test_a_condition_that_no_collector_has_is_asked_each_time(pdb):
    store_compiled(pdb, "a", [resource("Host", "a", True)])
    is_red = ["in", "certname", ["from", "facts", ["extract", "certname", ["=", "value", "red"]]]]
    for colour, expected in (("blue", []), ("red", ["a"])):
        pdb.store_facts("a", "production", {"colour": colour}, datetime.now(UTC))
        assert exporters(pdb, collector("asker", is_red)) == expected


def test_a_secret_reaches_collectors_and_nothing_else(engine, pdb):
    prepared = store_compiled(pdb, "a", with_secrets("hunter2"))
    assert [each for _, each in pdb.exports(HOSTS)] == with_secrets("hunter2")[:2]
    assert "hunter2" not in repr(prepared)
    assert "hunter2" not in json.dumps([pdb.query_all(["from", entity]) for entity in ENTITIES])
    with engine.connect() as connection:
        assert "hunter2" not in repr([list(map(tuple, connection.execute(select(t)))) for t in metadata.sorted_tables])
    assert exporters(pdb, ["=", ["parameter", "comment"], "hunter2"]) == []


def test_a_changed_secret_is_stored_though_no_hash_shows_it(pdb):
    store_compiled(pdb, "a", with_secrets("hunter2"))
    hashes = column(pdb, "catalogs[hash] {}") + column(pdb, "resources[resource] {}")
    store_compiled(pdb, "a", with_secrets("hunter3"))
    assert column(pdb, "catalogs[hash] {}") + column(pdb, "resources[resource] {}") == hashes
    assert pdb.exports(HOSTS)[0][1]["parameters"]["comment"] == "hunter3"


def test_a_secret_in_a_command_is_hidden_too(pdb):
    pdb.submit(*catalog("a", with_secrets("hunter2")[1:2]))
    assert "hunter2" not in json.dumps(pdb.query_all("resources {}"))
    assert "hunter2" in json.dumps(pdb.exports(HOSTS))


def test_under_another_key_the_exporter_is_named_and_its_next_run_mends_it(engine, pdb):
    store_compiled(pdb, "web1", with_secrets("hunter2"))
    rekeyed = store_on(engine, key=b"k" * 32)
    with pytest.raises(BunrakuError, match="web1 exported"):
        rekeyed.exports(HOSTS)
    store_compiled(rekeyed, "web1", with_secrets("hunter2"))
    assert exporters(rekeyed) == ["web1", "web1"]


def test_compile_workers_load_no_database_code():
    probe = "import sys, bunraku_pdb.prepare; print({'sqlalchemy', 'pydantic', 'lark'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def marked(title, *secrets, exported=True, **parameters):
    return resource("Host", title, exported, **parameters) | {"secrets": list(secrets)}


def all_rows(engine):
    with engine.connect() as connection:
        return repr([list(map(tuple, connection.execute(select(table)))) for table in metadata.sorted_tables])


def test_a_collector_finds_exports_by_their_secrets(engine, pdb):
    exported = [
        marked("hunter9", "hunter9", ip="1"),
        marked("hunter1", "hunter1", ip="1"),
        marked("k", "hunter2", "hunter3", tags=["hunter3"], comment="hunter2", aliases=["plain", "hunter2"]),
        resource("Host", "i", True, comment="other"),
        resource("Host", "s", True, ip="1", comment="x") | {"sensitive_parameters": ["comment"]},
    ]
    store_compiled(pdb, "a", exported)

    def collected(*search):
        query = ["and", HOSTS, ["=", "exported", True], ["not", ["=", "certname", "b"]], *search]
        return [each["title"] for _, each in pdb.exports(query)]

    assert collected() == ["hunter1", "hunter9", "i", "k", "s"]
    assert collected(["=", "title", "hunter9"]) == ["hunter9"]
    assert collected(["=", "title", "redacted #1"]) == []
    assert collected(["=", "tag", "Hunter3"]) == ["k"]
    assert collected(["=", ["parameter", "ip"], "1"]) == ["hunter1", "hunter9", "s"]
    assert collected(["=", ["parameter", "comment"], "hunter2"]) == ["k"]
    assert collected(["not", ["=", ["parameter", "comment"], "hunter2"]]) == ["hunter1", "hunter9", "i", "s"]
    assert "hunter" not in all_rows(engine)
    assert column(pdb, 'resources[parameters] { title = "k" }') == [
        {"aliases": ["plain", "Sensitive [value redacted]"]}
    ]


def test_a_value_that_becomes_a_secret_leaves_no_row_behind(engine, pdb):
    plain = [resource("Host", "own", comment="hunter2"), resource("Host", "hunter3", True)]
    secret = [marked("own", "hunter2", exported=False, comment="hunter2"), marked("hunter3", "hunter3")]
    for certname in ("a", "b"):
        store_compiled(pdb, certname, plain)
    store_compiled(pdb, "a", secret)
    assert column(pdb, 'resources[certname] { parameters.comment = "hunter2" }') == ["b"]
    store_compiled(pdb, "b", secret)
    assert "hunter" not in all_rows(engine)
