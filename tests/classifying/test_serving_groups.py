"""A server with node groups and pins, on deployed code."""

import shlex
from datetime import UTC, datetime, timedelta

import pytest

from bunraku_compiler.settings import CompilerSettings
from bunraku_migrations.database import open_database
from bunraku_server.data.folder import DataDir
from bunraku_server.deploy import records
from bunraku_server.fleet import pins
from bunraku_server.settings import DataSettings
from support.agent import run_command
from support.analysis import bunraku
from support.classifying import GROUPS, examples
from support.deploys import Site
from support.postgres import private_postgres
from support.server import PRODUCTION, V3, notices, post_catalog, puppet_extension, running_server, write_files

BY_FACT = "moved: {match: {facts.clientcert: /^moved/}, environment: staging}\n"
FILES = {
    "manifests/site.pp": "notify { 'in': message => $environment }",
    "modules/ntp/manifests/init.pp": "class ntp($servers) { notify { 'ntp': message => [$servers, $datacenter] } }",
    "modules/role/manifests/web.pp": "class role::web {}",
    GROUPS: examples("yaml")[0] + BY_FACT,
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("groups"), FILES)
    for branch in ("staging", "feature_ntp"):
        site.repository.commit({}, branch)
    site.deploy("--all")
    return site


@pytest.fixture(scope="module")
def server(site):
    with running_server(
        site.folder / "data", "--environmentpath", site.environments, "--deploy-settle", "0s"
    ) as server:
        yield server


def node_command(server, *words):
    return bunraku("node", *words, "--data-dir", server.data_dir)


def environments(client, name, facts=None):
    """As the node's definition and its catalog have it."""
    defined = client.get(f"{V3}/node/{name}", params=PRODUCTION).raise_for_status().json()["environment"]
    return defined, notices(post_catalog(client, name, facts))["in"]


def test_the_manuals_commands(server):
    name = "web1.example.com"
    client = server.enrol(name, puppet_extension("1.13", "web"))
    assert "Perhaps in the group large Debian hosts" in node_command(server, "explain", name).out
    facts = {"os": {"family": "Debian"}, "processors": {"count": 2}}
    assert environments(client, name, facts) == ("staging", "staging")
    command, expected = examples("console")[0].split("\n", 1)
    told = node_command(server, *command.split()[3:]).out
    assert "".join(line for line in told.splitlines(True) if "group moved" not in line) == expected

    pin, status, unpin = (shlex.split(line)[2:] for line in examples("sh")[0].splitlines())
    assert node_command(server, *pin).status == 0
    assert environments(client, name) == ("feature_ntp", "feature_ntp")
    assert "feature_ntp" in node_command(server, *status).out
    told = node_command(server, "explain", name, "--json")
    assert told.json["environment"] == {"name": "feature_ntp", "from": None, "pinned": True}
    assert "ntp-next" not in told.out
    assert bunraku("compile", name, "--data-dir", server.data_dir).json["environment"] == "feature_ntp"
    assert node_command(server, *unpin, "--json").json[0]["pinned_to"] is None
    assert environments(client, name) == ("staging", "staging")


def test_a_fact_chooses_the_environment_from_the_first_catalog(server):
    client, facts = server.enrol("moved.test"), {"clientcert": "moved.test"}
    assert environments(client, "moved.test", facts) == ("production", "staging")
    assert environments(client, "moved.test", {}) == ("staging", "production")


def test_a_deploy_of_groups_ends_reuse_and_a_broken_one_is_refused(site, server):
    client = server.enrol("reused.test")
    post_catalog(client, "reused.test")
    for old, new, expected in [
        ("fra", "ams", [["ntp.example.com"], "ams"]),
        ("[ntp.", "[time.", [["time.example.com"], "ams"]),
    ]:
        site.push({GROUPS: site.read(GROUPS).replace(old, new)})
        assert notices(post_catalog(client, "reused.test"))["ntp"] == expected
    assert "cause=classifier" in server.log

    site.repository.commit({GROUPS: "a: {match: {facts.a: /(/}}"})
    ran = site.run("production")
    assert (ran.status, f"{GROUPS}:1" in ran.out + ran.err) == (1, True)

    site.push({GROUPS: FILES[GROUPS] + "rival: {match: {trusted.certname: reused.test}, parameters: {datacenter: x}}"})
    assert "the group 'everyone' and the group 'rival' disagree" in post_catalog(client, "reused.test").text
    told = node_command(server, "explain", "reused.test")
    assert (told.status, "In the group rival" in told.out, "It gets no catalog" in told.out) == (1, True, True)


def test_a_pin_is_checked_expires_and_goes_with_the_node(server, monkeypatch):
    client = server.enrol("pinned.test")
    for words, message in [
        ("pinned.test -E gone", "there is no environment 'gone'"),
        ("pinned.test -E ../staging", "cannot name an environment"),
        ("pinned.test slip.test -E staging", "neither the store nor the CA knows slip.test"),
        ("pinned.test -E staging --until 2020-01-01", "has passed"),
        ("pinned.test -E staging --until 5", "neither a duration"),
    ]:
        assert message in node_command(server, "pin", *words.split()).err
    assert environments(client, "pinned.test") == ("production", "production")

    with monkeypatch.context() as long_ago:
        long_ago.setattr(pins, "now", lambda: 0)
        pinned = node_command(server, "pin", "pinned.test", "-E", "staging", "--until", "2020-01-01T01:00+01", "--json")
    assert pinned.json[0]["pinned_until"] == "2020-01-01T00:00:00.000Z"
    assert environments(client, "pinned.test") == ("production", "production")

    node_command(server, "pin", "pinned.test", "-E", "staging")
    node_command(server, "purge", "pinned.test")
    assert "pinned.test" not in node_command(server, "status").out


def test_a_deleted_branch_stays_while_a_node_is_pinned_to_it(site, server, monkeypatch):
    site.push(FILES, "brief")
    server.enrol("brief.test")
    node_command(server, "pin", "brief.test", "-E", "brief", "--until", "1h")
    site.repository.delete("brief")
    assert site.deploy("brief", "--data-dir", server.data_dir) == {"brief": "kept"}
    monkeypatch.setattr(records, "now", lambda: int((datetime.now(UTC) + timedelta(hours=2)).timestamp() * 1000))
    assert site.deploy("brief", "--data-dir", server.data_dir) == {"brief": "removed"}


@pytest.mark.scenario
def test_our_agent_follows_the_groups_though_its_old_facts_are_in_conflict(site, server, tmp_path, one_cache):
    site.push({GROUPS: BY_FACT + "stale: {match: {facts.stale: true}, environment: production}"})
    name = "moved.agent.test"
    with DataDir(DataSettings(data_dir=server.data_dir)) as data:
        data.pdb.store_facts(name, "production", {"clientcert": name, "stale": True}, datetime.now(UTC))
    where = "--server", "localhost", "--serverport", server.port, "--external-dir", tmp_path / "none"
    run = run_command(tmp_path, "agent", "--test", "--certname", name, "--key-type", "ec", *where)
    assert (run.status, run.report["environment"]) == (2, "staging")
    assert "disagree on the environment" in run.output


@pytest.mark.scenario
def test_groups_that_change_in_place_during_a_compile_are_read_again(site, server):
    live, root = site.environments / "production", site.folder / "in_place"
    rewrite = f"#!/bin/sh\ngrep -q old {root}/{GROUPS} && sed -i s/old/new/ {root}/{GROUPS}\ntrue"
    files = {GROUPS: "a: {match: all, parameters: {word: old}}", "rewrite": rewrite}
    write_files(root, files | {"manifests/site.pp": f"generate('{root}/rewrite') notify {{ $word: }}"})
    release = live.readlink()
    try:
        live.unlink()
        live.symlink_to(root)
        assert notices(post_catalog(server.enrol("a"), "a")).keys() == {"new"}
    finally:
        live.unlink()
        live.symlink_to(release)


@pytest.mark.scenario
@pytest.mark.needs("postgresql")
def test_pins_on_postgresql(site):
    code, tomorrow = CompilerSettings(environmentpath=(site.environments,)), datetime.now(UTC) + timedelta(days=1)
    with private_postgres() as database:
        engine = open_database(database)
        stored = pins.Pins(engine)
        audited = []
        stored.set(["a", "b"], "staging", None, code, audited.append)
        stored.set(["a"], "feature_ntp", tomorrow, code, audited.append)
        assert (stored.get("a").environment, stored.get("b"), stored.get("c")) == (
            "feature_ntp",
            ("staging", None),
            None,
        )
        stored.remove(["b"], audited.append)
        assert len(audited) == 3
        assert records.DeployRecords(engine, "puppet").known().pinned == {"feature_ntp": ["a"]}
        engine.dispose()


@pytest.mark.scenario
def test_a_comparison_on_the_server_has_each_sides_groups_and_the_pins(site, server):
    site.push(FILES)
    site.push({GROUPS: FILES[GROUPS].replace("fra", "ams")}, "regrouped")
    for name in ("free.compared", "held.compared"):
        post_catalog(server.enrol(name), name)
    node_command(server, "pin", "held.compared", "-E", "staging")
    query = "nodes[certname] { certname ~ 'compared' }"
    nodes = bunraku("impact", "--to", "regrouped", "--query", query, "--json", *server.remote_flags).json["nodes"]
    assert {name: node["status"] for name, node in nodes.items()} == {
        "free.compared": "changed",
        "held.compared": "unknown",
    }
