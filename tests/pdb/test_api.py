"""The HTTP API and the commands `query` and `node`, on a real server."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from support.server import CA, free_port, post_catalog, running_server
from support.store import catalog, facts, fleet, resource

V4 = "/pdb/query/v4"
SITE = """
if $facts['role'] == 'exporter' {
  @@notify { $facts['title']: message => Sensitive('hunter2') }
} elsif $facts['role'] == 'collector' {
  Notify <<| |>>
} elsif $facts['role'] == 'asker' {
  $found = puppetdb_query('inventory[certname] { facts.os.family = "RedHat" }')
  notify { $found[0]['certname']: }
}
"""


def submit(server, command, version, payload, **options):
    address = {"command": command.replace(" ", "_"), "version": version, "certname": payload["certname"]}
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    body = gzip.compress(json.dumps(payload).encode())
    return server.admin.post("/pdb/cmd/v1", params=address | options, content=body, headers=headers)


def get(server, path, **parameters):
    return server.admin.get(f"{V4}/{path}", params=parameters).raise_for_status().json()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("api"), (free_port(), free_port())
    (folder / "code/production/manifests").mkdir(parents=True)
    (folder / "code/production/manifests/site.pp").write_text(SITE)
    flags = ["--environmentpath", folder / "code", "--pdb-port", ports[0], "--pdb-plain-port", ports[1]]
    with running_server(folder / "data", *flags, "--max-command-size", "4MiB") as server:
        server.pdb_port, server.plain_port = ports
        for command in fleet():
            submit(server, *command).raise_for_status()
        yield server


def test_paths_restrict_their_entity(server):
    [report] = get(server, "reports", query='["=", "certname", "db1"]')
    for path, field, expected in (
        ("facts/cpus", "value", [4, 8, 16]),
        ("facts/mixed/1", "certname", ["web2"]),
        ("nodes/db1/facts/load", "value", [0.5]),
        ("nodes/Old1/facts", "name", []),
        ("nodes/web1/resources/Package/nginx", "line", [7]),
        ("environments/staging/resources", "type", ["Package", "Stage"]),
        ("producers/puppet/factsets", "certname", ["db1", "web1", "web2"]),
        ("factsets/Old1/facts", "certname", ["Old1"]),
        ("catalogs/web1/edges", "target_title", ["nginx"]),
        ("package-inventory/web1", "package_name", ["curl"]),
        (f"reports/{report['hash']}/events", "status", ["failure", "skipped"]),
        (f"reports/{report['hash']}/logs", "message", ["Done"]),
        (f"environments/production/reports/{report['hash']}/metrics", "value", [1.5]),
    ):
        assert sorted(row[field] for row in get(server, path)) == expected, path
    assert get(server, "nodes/Old1")["deactivated"].endswith("Z")


def test_facts_by_certname_unless_a_fact_has_that_name(server):
    assert {row["name"] for row in get(server, "facts/db1")} == {"os", "cpus", "mixed", "load", "a.b"}
    submit(server, *facts("load", {"other": 1}))
    assert [row["certname"] for row in get(server, "facts/load")] == ["db1"]


def test_a_title_may_have_slashes_escaped_or_not(server):
    submit(server, *catalog("slashes", [resource("File", "/etc/a b")]))
    for title in ("%2Fetc%2Fa%20b", "/etc/a%20b"):
        assert [row["certname"] for row in get(server, f"resources/File/{title}")] == ["slashes"]


def test_parameters_come_in_the_url_a_json_body_or_a_form(server):
    asked = {"query": ["extract", "certname", ["~", "certname", "^web"]], "limit": 1, "include_total": True}
    asked["order_by"] = [{"field": "certname", "order": "desc"}]
    as_text = {name: json.dumps(value) for name, value in asked.items()}
    for method, how in (("GET", {"params": as_text}), ("POST", {"json": asked}), ("GET", {"data": as_text})):
        reply = server.admin.request(method, f"{V4}/nodes", **how)
        assert (reply.json(), reply.headers["X-Records"]) == ([{"certname": "web2"}], "2")
    pretty = server.admin.get(f"{V4}/producers", params={"pretty": "true"})
    assert pretty.text == '[\n  {\n    "name": "puppet"\n  }\n]'


def test_refusals(server):
    for path, parameters, status, cause in (
        ("nodes/nobody", {}, 404, '{"error":"No information is known about node nobody"}'),
        ("catalogs/nobody/edges", {}, 404, "catalog nobody"),
        ("nothing", {}, 404, "no such endpoint"),
        ("", {}, 400, "query is required"),
        ("nodes", {"query": "nodes {}"}, 400, "takes PQL"),
        ("nodes", {"colour": "red"}, 400, "no parameter 'colour'"),
        ("nodes", {"limit": "many"}, 400, "limit is malformed"),
        ("nodes", {"order_by": '["certname"]'}, 400, "order_by must be"),
        ("event-counts", {}, 400, "summarize_by is required"),
        ("events", {"distinct_resources": "true"}, 400, "given together"),
    ):
        reply = server.admin.get(f"{V4}/{path}", params=parameters)
        assert (reply.status_code, cause in reply.text) == (status, True), reply.text
    assert server.admin.get(f"{V4}/nodes", headers={"Accept": "text/xml"}).status_code == 406
    assert server.admin.post(V4, json={"query": "x" * 2**22}).status_code == 413


def test_a_command_is_refused_at_once_or_stored_before_its_reply(server):
    refused = submit(server, *facts("new", None))
    assert (refused.status_code, "values" in refused.json()["error"]) == (400, True)
    assert submit(server, *facts("new", {}), certname="other").status_code == 400
    assert submit(server, *facts("new", {"big": "x" * 2**22})).status_code == 413
    assert server.admin.get(f"{V4}/nodes/new").status_code == 404
    assert submit(server, *facts("new", {"a": 1}), secondsToWaitForCompletion=1).json()["processed"]
    assert get(server, "nodes/new/facts/a")[0]["value"] == 1
    delete = {"command": "delete", "version": 1, "payload": {"certname": "new"}}
    assert server.admin.post("/pdb/admin/v1/cmd", json=delete).json() == {"deleted": "new"}
    assert server.admin.get(f"{V4}/nodes/new").status_code == 404


def test_a_large_answer_streams(server):
    submit(server, *catalog("large", [resource("Cron", str(number), command="x" * 900) for number in range(2500)]))
    reply = server.admin.get(f"{V4}/resources/Cron")
    assert (reply.headers["Transfer-Encoding"], len(reply.json())) == ("chunked", 2500)


def test_what_dashboards_read(server):
    metric = "/metrics/v2/read/puppetlabs.puppetdb.population%3Aname%3D"
    assert server.admin.get(f"{metric}num-nodes").json()["value"] == {"Value": len(get(server, "nodes"))}
    assert server.admin.get(f"{metric}nothing").json()["status"] == 404
    assert (
        "name=num-resources" in server.admin.get("/metrics/v2/list").json()["value"]["puppetlabs.puppetdb.population"]
    )
    assert server.admin.get("/pdb/meta/v1/version").json() == {"version": "7.12.1"}
    assert server.anonymous.get("/status/v1/services/puppetdb-status").json()["status"]["read_db_up?"]


def test_who_may_ask_on_which_port(server):
    path = f"{V4}/nodes/web1"
    assert server.admin.get(f"https://localhost:{server.pdb_port}{path}").json()["certname"] == "web1"
    assert httpx.get(f"http://127.0.0.1:{server.plain_port}{path}", trust_env=False).json()["certname"] == "web1"
    for client in (server.anonymous, server.enrol("agent")):
        for port in (server.port, server.pdb_port):
            assert client.get(f"https://localhost:{port}{path}").status_code == 403
            assert client.post(f"https://localhost:{port}/pdb/admin/v1/cmd", json={}).status_code == 403


def test_catalogs_are_served_while_queries_run_away(server):
    submit(server, *facts("victim", {"long": "a" * 3001 + "b"}))
    agent = server.enrol("busy")
    assert post_catalog(agent, "busy", {"role": "none"}).status_code == 200
    runaway = {"query": r"facts { value ~ '^(a*)(a*)(a*)(a*)\1\2\3\4b$' }", "timeout": 2}
    with ThreadPoolExecutor(2) as pool:
        queries = [pool.submit(server.admin.post, V4, json=runaway) for _ in range(2)]
        while not all(query.done() for query in queries):
            assert post_catalog(agent, "busy", {"role": "none"}).status_code == 200
    assert {(query.result().status_code, "time limit of 2 s" in query.result().text) for query in queries} == {
        (503, True)
    }


def notices(reply):
    assert reply.status_code == 200, reply.text
    return {each["title"]: each for each in reply.json()["resources"] if each["type"] == "Notify"}


def test_exports_between_compiles(server):
    nodes = {name: server.enrol(name) for name in ("alpha", "beta", "hub")}

    def run(name, role, title=""):
        return post_catalog(nodes[name], name, {"role": role, "title": title})

    run("alpha", "exporter", "key")
    collected = notices(run("hub", "collector"))["key"]
    assert (collected["parameters"]["message"], collected["sensitive_parameters"]) == ("hunter2", ["message"])
    assert "hunter2" not in json.dumps(get(server, "catalogs")) + server.log
    assert not [file for file in server.data_dir.glob("bunraku.db*") if b"hunter2" in file.read_bytes()]

    run("beta", "exporter", "key")
    clash = run("hub", "collector")
    assert clash.status_code == 500
    assert all(name in clash.json()["message"] for name in ("alpha", "beta"))
    run("beta", "none")
    assert notices(run("hub", "collector")).keys() == {"key"}
    assert server.command("node", "deactivate", "alpha").returncode == 0
    assert notices(run("hub", "collector")) == {}


def test_puppetdb_query_in_a_manifest(server):
    assert notices(post_catalog(server.enrol("asker"), "asker", {"role": "asker"})).keys() == {"db1"}


def test_the_query_command(server):
    submit(server, *facts("loud", {"shout": "\x1b[2J"}))
    query = "facts[certname, value] { name = 'shout' or name = 'load' order by certname }"
    assert server.command("query", query).stdout == 'certname  value\ndb1       0.5\nloud      "\\u001b[2J"\n'
    assert json.loads(server.command("query", query, "--json").stdout)[0] == {"certname": "db1", "value": 0.5}
    refused = server.command("query", "nodes { colour = 1 }")
    assert (refused.returncode, refused.stderr.startswith("Error: nodes has no field 'colour'")) == (1, True)


def test_purge_retires_a_node_in_one_step(server):
    node = server.enrol("retired")
    submit(server, *catalog("retired", [resource("Sshkey", "retired", True)]))
    for other, cause in (("typo", "knows typo"), ("puppet", "is this server")):
        assert cause in server.command("node", "purge", "retired", other).stderr
    [status] = json.loads(server.command("node", "status", "retired", "--json").stdout)
    assert (status["state"], status["certificate"]) == ("active", "signed")
    assert server.command("node", "purge", "retired").returncode == 0
    assert get(server, "resources/Sshkey", query='["=", "node_state", "any"]') == []
    assert server.admin.get(f"{V4}/nodes/retired").status_code == 404
    assert server.admin.get(f"{CA}/certificate_status/retired").status_code == 404
    assert post_catalog(node, "retired").status_code == 403
