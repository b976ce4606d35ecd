import json
import sqlite3
from contextlib import closing

from support.analysis import SITE, bunraku
from support.server import eventually, post_catalog, running_server
from support.store import catalog, resource

CODE = """
if $facts['role'] == web { @@host { $trusted['certname']: ip => lookup('ip') } }
else {
  Host <<| |>> { comment => '%s' }
  notify { peers: message => puppetdb_query('nodes[count()] {}') }
}"""


def test_the_servers_facts_and_exports_are_used_and_left_alone(site):
    site.deploy(
        {SITE: CODE % "old", "data/common.yaml": "ip: 10.0.0.1"},
        {SITE: CODE % "new", "data/nodes/a.yaml": "ip: 10.0.0.2"},
    )
    data = site.root / "data"
    with running_server(data, "--environmentpath", site.environments) as server:
        for name, role in (("a", "web"), ("gone", "web"), ("lb", "lb")):
            post_catalog(server.enrol(name), name, {"role": role}).raise_for_status()
        eventually(lambda: server.stored("catalogs", "lb"))
        command, version, payload = catalog("no-facts", [resource("Host", "other", exported=True, ip="10.0.0.9")])
        parameters = {"command": command.replace(" ", "_"), "version": version, "certname": "no-facts"}
        server.admin.post("/pdb/cmd/v1", params=parameters, json=payload).raise_for_status()
    assert bunraku("node", "deactivate", "gone", "--data-dir", data).status == 0

    def dump():
        with closing(sqlite3.connect(data / "bunraku.db")) as database:
            return list(database.iterdump())

    stored, flags = dump(), [*site.flags, "--data-dir", data]
    nodes = bunraku("impact", "--from", "production", "--to", "feature", "--json", *flags).json["nodes"]
    assert {name: node["changed"] for name, node in nodes.items()} == {"a": [], "lb": ["Host[a]", "Host[other]"]}
    assert bunraku("lookup", "ip", "--node", "a", "--environment", "feature", *flags).out == "10.0.0.2\n"
    assert "no facts of nobody" in bunraku("lookup", "ip", "--node", "nobody", *flags).err
    assert bunraku("validate", "--stored-facts", "--strict", *flags).status == 0

    def seen_by_lb(catalog):
        return {each["title"]: each["parameters"].get("message") for each in catalog["resources"][3:]}

    expected = {"peers": [{"count": 3}], "a": None, "other": None}
    assert seen_by_lb(bunraku("compile", "lb", *flags).json) == expected
    assert bunraku("compile", "--all", "--out", site.root / "out", *flags).out == "2 compiled, 0 failed\n"
    assert seen_by_lb(json.loads((site.root / "out/lb.json").read_text())) == expected
    assert "--puppetdb-export" not in site.impact("--data-dir", data).out
    assert dump() == stored
    assert "--data-dir of a server, or --puppetdb-export" in site.impact().out
    assert "--data-dir of a server, or --puppetdb-export" in bunraku("compile", "lb", *site.flags).err


def test_without_facts_or_a_server(site):
    site.deploy({SITE: ""})
    run = bunraku("impact", "--from", "production", "--to", "feature", *site.flags, "--data-dir", site.root / "none")
    assert run.status == 1 and "give --facts-dir" in run.err and not (site.root / "none").exists()
