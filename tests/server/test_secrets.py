"""Secrets and powers that must not reach the wrong party."""

from datetime import UTC, datetime

import httpx
import pytest

from support.eyaml import encrypted_hiera
from support.faults import given
from support.server import PRODUCTION, V3, back_up, bucket_url, free_port, notices, post_catalog, put_facts, write_files

pytestmark = pytest.mark.scenario


def test_outside_programs_are_not_given_the_databases_password(serve, tmp_path):
    write_files(tmp_path, dict.fromkeys(("classify", "trust", "policy"), '#!/bin/sh\nenv >>"$0.saw"; echo {}'))
    programs = "--external-nodes", tmp_path / "classify", "--trusted-external-command", tmp_path / "trust"
    node = serve("", *programs, "--autosign", tmp_path / "policy", env={"PGPASSWORD": "marzipan"}).enrol("a")
    node.get(f"{V3}/node/a", params=PRODUCTION)
    put_facts(node, "a", {})
    post_catalog(node, "a")
    for name in ("classify", "trust", "policy"):
        assert "marzipan" not in (tmp_path / f"{name}.saw").read_text()


def test_a_read_only_client_cannot_query_an_eyaml_value(serve, tmp_path):
    manifest = 'file { "/etc/app": content => "password=${lookup(password)}" }'
    server = serve(manifest, "--read-only-clients", "board", files=encrypted_hiera(tmp_path, password="marzipan"))
    given("marzipan" in post_catalog(server.enrol("a"), "a").text, "the node gets the secret")
    board = server.enrol("board")

    def query(fields):
        return board.get("/pdb/query/v4", params={"query": f'resources{fields} {{ type = "File" }}'}).text

    given("/etc/app" in query("[title]"), "the client may query")
    assert "marzipan" not in query("[parameters.content]") + query("")


def test_a_collected_secret_reaches_its_node_and_no_query_log_or_file(serve, tmp_path):
    manifest = """
        $key = lookup(password).upcase
        notice("the key is ${key}")
        case $trusted[certname] {
          a: { @@notify { shared: message => $key } }
          b: { Notify <<| message == $key |>> }
          default: { fail("not with ${key}") }
        }
    """
    server = serve(manifest, files=encrypted_hiera(tmp_path, password="marzipan"))
    post_catalog(server.enrol("a"), "a").raise_for_status()
    catalog = post_catalog(server.enrol("b"), "b")
    assert notices(catalog) == {"shared": "MARZIPAN"}
    assert "secrets" not in catalog.text.replace(str(tmp_path), "")
    assert "not with [redacted]" in post_catalog(server.enrol("c"), "c").text
    assert [each["parameters"] for each in server.stored("resources", "b") if each["type"] == "Notify"] == [{}]
    assert "the key is [redacted]" in server.log
    assert "MARZIPAN" not in server.log
    assert not [path for path in server.data_dir.rglob("*") if path.is_file() and b"MARZIPAN" in path.read_bytes()]


def test_a_new_node_cannot_read_the_backups_of_a_purged_namesake(serve):
    server = serve()
    old = server.enrol("a")
    post_catalog(old, "a").raise_for_status()
    back_up(old, b"marzipan").raise_for_status()
    server.command("node", "purge", "a").check_returncode()
    server.identity("a").unlink()
    assert "marzipan" not in server.enrol("a").get(bucket_url(b"marzipan", "/etc/motd")).text


def test_the_plain_port_only_answers_queries(serve):
    port = free_port()
    server = serve("Notify <<| |>>", "--pdb-plain-port", port)
    export = {"type": "Notify", "title": "planted", "exported": True, "tags": ["notify"], "parameters": {}}
    catalog = dict.fromkeys(("transaction_uuid", "catalog_uuid", "code_id", "job_id")) | {
        "certname": "ghost",
        "version": "1",
        "environment": "production",
        "producer": "x",
        "producer_timestamp": datetime.now(UTC).isoformat(),
        "edges": [],
        "resources": [export | {"file": None, "line": None}],
    }
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as plain:
        plain.get("/pdb/query/v4/nodes").raise_for_status()
        plain.post("/pdb/cmd/v1?command=replace_catalog&version=9&certname=ghost", json=catalog)
    assert notices(post_catalog(server.enrol("a"), "a")) == {}
