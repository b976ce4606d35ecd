"""`bunraku rollout`, with real agents."""

import contextlib
import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bunraku_server.fleet.rollouts.judging import unpredicted
from bunraku_server.fleet.rollouts.stages import canaries, distinct_changes, in_stages
from support import BUNRAKU, PROJECT
from support.daemons import Node, StockNode, daemons
from support.deploys import Site
from support.eyaml import encrypted_hiera
from support.moving import all_rows
from support.postgres import private_postgres
from support.server import eventually, running_server, write_files


@given(
    st.dictionaries(st.text("abc", min_size=1), st.sets(st.integers(0, 9))),
    st.sampled_from(["1,10%,100%", "3", "50%,2"]),
)
def test_the_first_stage_tries_every_change_and_the_stages_have_every_node_once(changes, sizes):
    stages = in_stages(changes, sizes)
    assert sorted(name for stage in stages for name in stage) == sorted(changes)
    assert set().union(*(changes[name] for stage in stages[:1] for name in stage)) == set().union(*changes.values())
    assert all(stages)


def test_canaries_are_few_and_stages_count_from_the_start():
    assert sorted(canaries({"a": {1}, "b": {1, 2, 3}, "c": {2}, "d": {4}, "e": {3}})) == ["b", "d"]
    assert list(map(len, in_stages({f"n{number}": {1} for number in range(95)}, "1,10%,100%"))) == [1, 9, 85]


def test_changes_are_distinct_by_their_values_but_not_by_the_nodes_name():
    edits = {"a.test": "+a.test 2", "b.test": " context\n+b.test 2", "c.test": "+c.test 3"}
    impact = {
        "nodes": {name: {"moved": [], "unknown": [], "failed_before": False} for name in edits},
        "changes": [
            {"action": "changed", "resource": f"File[/{name[0]}]", "differences": [{"diff": diff}], "nodes": [name]}
            for name, diff in edits.items()
        ],
    }
    assert in_stages(distinct_changes(impact, edits), "1") == [["c.test", "a.test"], ["b.test"]]


@pytest.mark.parametrize(
    ("resource", "event", "around", "expected", "is_surprise"),
    [
        ("File[/a]", {}, [], ["File[/a]"], False),
        ("File[/a]", {}, [], ["File[/b]"], True),
        ("File[/a]", {"status": "noop"}, [], [], True),
        ("File[/a/b/c]", {}, [], ["File[/a/]"], False),
        ("File[redacted #1/b]", {}, [], ["File[redacted #1]"], False),
        ("File[redacted #1/b]", {}, [], ["File[redacted #2]", "File[/]"], True),
        ("File[/ab]", {}, [], ["File[/a]"], True),
        ("File[/a]", {}, ["Concat[/a]"], ["Concat_fragment[x]"], False),
        ("File[/a]", {}, ["Main"], ["Concat_fragment[x]"], True),
        ("User[old]", {}, [], ["Resources[user]"], False),
        ("Service[a]", {"property": None}, [], [], False),
    ],
)
def test_what_counts_as_predicted(resource, event, around, expected, is_surprise):
    status = {"containment_path": around, "events": [{"status": "success", "property": "ensure"} | event]}
    assert unpredicted({"resource_statuses": {resource: status}}, expected) == [resource] * is_surprise


def code(web="1", db="1", extra=""):
    manifest = f"""
        file {{ "${{home}}/steady": content => $environment }}
        exec {{ 'always': command => '/bin/true' }}
        case $trusted['certname'] {{
          /web/: {{ file {{ "${{home}}/word": source => 'puppet:///modules/app/word' }} {extra} }}
          /db/: {{ file {{ "${{home}}/word": content => '{db}' }} }}
        }}
    """
    return {"manifests/site.pp": manifest, "modules/app/files/word": web}


def words(*nodes):
    return [node.files().get("word") for node in nodes]


def rollout(server, *flags, answer=None):
    command = [BUNRAKU, "rollout", *flags, "--data-dir", server.data_dir]
    return subprocess.run(command, input=answer or "", capture_output=True, text=True, timeout=240)


@contextlib.contextmanager
def in_the_background(*words, **options):
    with subprocess.Popen(
        [BUNRAKU, "rollout", *map(str, words)], stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def latest(server):
    found = server.admin.get("/bunraku/v1/rollouts", params={"environment": "production"})
    return found.json() if found.status_code != 404 else {}


def states(server):
    return {each["certname"]: each["state"] for each in latest(server).get("nodes", ())}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("rollouts"), code())
    site.deploy("production")
    flags = "--environmentpath", site.environments, "--control-repo", site.repository.path
    with running_server(site.folder / "data", *flags) as server:
        nodes = [Node(site.folder, name, server) for name in ("web1", "web2", "other")]
        for node in nodes:
            node.run()
        with daemons(*nodes):
            eventually(lambda: all(len(server.stored("reports", node.name)) == 2 for node in nodes))
            yield site, server, nodes


@pytest.mark.scenario
def test_nothing_starts_without_a_yes_or_with_code_that_cannot_work(fleet):
    site, server, nodes = fleet
    site.repository.commit(code(web="2"), "asked")
    assert server.command("node", "disable", "web2", "--reason", "hands off").returncode == 0
    refused = rollout(server, "asked", answer="n\n")
    assert server.command("node", "enable", "web2").returncode == 0
    assert (refused.returncode, "Not tried, as it is disabled: web2" in refused.stdout) == (1, True), refused.stdout
    assert all(text in refused.stdout for text in ("+2", "Stage 1", "Left alone, as nothing changes for them: 1 node"))
    site.repository.commit(code(extra="fail('no')"), "asked")
    assert "2 nodes would get no catalog" in rollout(server, "asked", "--yes").stdout
    assert "no branch 'absent'" in rollout(server, "absent", "--yes").stdout
    assert "is not a list of sizes" in rollout(server, "asked", "--stages", "0").stderr
    assert "deploy other first" in rollout(server, "asked", "--to", "other").stderr
    assert words(*nodes) == ["1", "1", None]


@pytest.mark.scenario
def test_a_bad_change_is_stopped_as_the_manual_shows(fleet):
    site, server, nodes = fleet
    site.repository.commit(code(web="bad", extra="exec { 'reload': command => '/bin/false' }"), "tune")
    halted = rollout(server, "tune", "--concurrency", "1", answer="y\n")
    assert (halted.returncode, words(*nodes)) == (1, ["bad", "1", None]), halted.stdout
    shown, said = (
        re.sub(r"(?<=\s)\d+( resources?)?", "N", each)
        for each in ((PROJECT / "docs/rollouts.md").read_text(), halted.stdout)
    )
    assert said[said.index("  web1: checked") :] in shown
    assert server.command("run", "--nodes", "web1").returncode == 0
    assert words(*nodes) == ["1", "1", None]


@pytest.mark.scenario
def test_a_change_that_was_not_predicted_halts_before_anything_is_applied(fleet):
    site, server, nodes = fleet
    (nodes[1].home / "steady").write_text("by hand")
    exports = "@@notify { $trusted['certname']: }"
    site.repository.commit(code(web="2", extra=exports), "good")
    halted = rollout(server, "good", "--yes", "--stages", "100%")
    assert server.admin.get("/pdb/query/v4", params={"query": "resources { exported = true }"}).json() == []
    viewer = server.bearer(server.token("looker", "viewer"))
    assert "steady" not in viewer.get(f"/bunraku/v1/rollouts/{latest(server)['id']}").text
    assert f"web2: File[{nodes[1].home}/steady] would change, which impact did not predict" in halted.stdout
    assert (halted.returncode, words(*nodes), "Nothing was applied" in halted.stdout) == (1, ["1", "1", None], True)
    assert server.command("run", "--nodes", "web2").returncode == 0


@pytest.mark.scenario
def test_secrets_that_a_commit_brings_are_predicted_and_concealed(tmp_path):
    secrets = encrypted_hiera(tmp_path, password="marzipan-17")
    site = Site(tmp_path, code() | secrets)
    site.deploy("production")
    flags = "--environmentpath", site.environments, "--control-repo", site.repository.path
    added = """$password = lookup(password)
        notify { told: message => $password }
        file { "${home}/${password}": source => 'puppet:///modules/app', recurse => true }
    """
    with running_server(site.folder / "data", *flags) as server:
        node = Node(site.folder, "web1", server)
        node.run()
        with daemons(node):
            eventually(lambda: len(server.stored("reports", "web1")) == 2)
            site.repository.commit(code(extra=added + 'exec { "/no/${password}": }') | secrets, "bad")
            halted = rollout(server, "bad", "--yes")
            site.repository.commit(code(extra=added + 'exec { "/bin/true ${password}": }') | secrets, "good")
            promoted = rollout(server, "good", "--yes")
        assert "web1: Exec[redacted #1] failed" in halted.stdout
        assert (promoted.returncode, (node.home / "marzipan-17/word").read_text()) == (0, "1"), promoted.stdout
        dry_runs = [each for each in server.stored("reports", "web1") if "dry run" in each["configuration_version"]]
        assert "current_value [redacted], should be [redacted] (noop)" in json.dumps(dry_runs)
        assert "marzipan" not in str(all_rows(f"sqlite:///{server.data_dir}/bunraku.db"))
        assert "marzipan" not in json.dumps(server.stored("reports", "web1")) + halted.stdout + promoted.stdout


@pytest.mark.scenario
@pytest.mark.needs("stock", "isolated")
def test_a_stock_agent_is_waited_for_and_the_commit_promoted(fleet):
    site, server, nodes = fleet
    stock = StockNode(site.folder, "db", server.port)
    stock.run()
    stock.run()
    commit = site.repository.commit(code(web="2", db="2"), "good")
    runs_of_other = len(server.stored("reports", "other"))
    with in_the_background("good", "--yes", "--data-dir", server.data_dir) as process:
        eventually(lambda: latest(server)["commit"] == commit and states(server)["web1"] == "checked")
        assert "under way" in rollout(server, "good", "--yes").stderr
        assert rollout(server, "--pause").returncode == 0
        assert "Paused" in rollout(server, "--status").stdout
        server.admin.post(f"/bunraku/v1/rollouts/{latest(server)['id']}/resume").raise_for_status()
        eventually(lambda: latest(server)["job"])
        assert "(noop)" in stock.run()
        assert words(stock, *nodes) == ["1", "1", "1", None]
        eventually(lambda: states(server)["web1"] == "applied")
        assert site.read("modules/app/files/word") == "1"
        stock.run()
        said = process.communicate(timeout=120)[0]
        assert (process.returncode, "Promoted" in said) == (0, True), said
    assert words(stock, *nodes) == ["2", "2", "2", None]
    assert stock.files()["steady"] == nodes[0].files()["steady"] == "production"
    assert (site.read("modules/app/files/word"), len(server.stored("reports", "other"))) == ("2", runs_of_other)
    assert "rollout" not in nodes[0].run("--verbose")
    site.repository.delete("good")
    assert "good" not in site.deploy("--all")


@contextlib.contextmanager
def one_daemon(folder, manifest, *flags):
    site = Site(folder, {"manifests/site.pp": manifest})
    site.deploy("production")
    served = "--environmentpath", site.environments, "--control-repo", site.repository.path
    with running_server(folder / "data", *served) as server:
        node = Node(folder, "web", server, flags=flags)
        with daemons(node):
            yield site, server, node


@pytest.mark.scenario
def test_a_change_that_fails_only_under_noop_goes_through_when_it_is_named_and_the_freeze_has_ended(tmp_path):
    needs_the_file = """
        file { "${home}/check": content => "#!/bin/sh\n", mode => '0755' }
        -> exec { 'init': command => '/bin/false', unless => "${home}/check" }
    """
    with one_daemon(tmp_path, "") as (site, server, node):
        site.repository.commit({"manifests/site.pp": needs_the_file}, "next")
        assert "Exec[init] failed. If only noop" in rollout(server, "next", "--yes").stdout
        assert "is not a resource" in rollout(server, "next", "--allow-noop-failure", "init").stderr
        assert server.command("node", "disable", "--all").returncode == 0
        flags = "--yes", "--allow-noop-failure", "Exec[init]", "--data-dir", server.data_dir
        with in_the_background("next", *flags) as process:
            assert process.stdout.readline().startswith("Held, as the fleet is frozen")
            assert server.command("node", "enable", "--all").returncode == 0
            said = process.communicate(timeout=120)[0]
        assert (process.returncode, "under noop, as allowed" in said, list(node.files())) == (0, True, ["check"]), said


@pytest.mark.scenario
def test_a_halt_takes_the_new_exports_back(tmp_path):
    def exports():
        found = server.admin.get("/pdb/query/v4", params={"query": "resources[title] { exported = true }"})
        return [each["title"] for each in found.json()]

    (tmp_path / "word").write_text("old")
    with one_daemon(tmp_path, f"@@notify {{ file('{tmp_path}/word'): }}") as (site, server, _):
        site.repository.commit({"manifests/site.pp": "@@notify { 'new': } exec { '/bin/false': }"}, "next")
        said = rollout(server, "next", "--yes").stdout
        assert ("may have, on: web" in said, "collectors" in said, exports()) == (True, False, ["old"]), said

        breaks_the_old = f"@@notify {{ 'new': }} exec {{ '/bin/rm {tmp_path}/word /absent': }}"
        site.repository.commit({"manifests/site.pp": breaks_the_old}, "next")
        said = rollout(server, "next", "--yes").stdout
        assert ("the new code exported on: web" in said, exports()) == (True, ["new"]), said


@pytest.mark.scenario
def test_a_collector_tries_a_new_export_though_its_exporter_changes_nothing_itself(tmp_path):
    def exporting(source):
        export = f"@@file {{ \"{tmp_path}/of-${{trusted['certname']}}\": source => 'puppet:///modules/app/{source}' }}"
        return {"manifests/site.pp": f"node /web/ {{ {export} }} node lb {{ File <<| |>> }}"}

    site = Site(tmp_path, exporting("there") | {"modules/app/files/there": "text"})
    flags = "--control-repo", site.repository.path, "--environmentpath", site.environments
    with running_server(tmp_path / "data", *flags) as server:
        assert server.command("deploy", "production").returncode == 0
        balancer, first, second = (Node(tmp_path, name, server) for name in ("lb", "web1", "web2"))
        first.run()
        second.run()
        with daemons(balancer, first):
            site.repository.commit(exporting("missing"), "next")
            done = rollout(server, "next", "--yes")
    assert "Stage 1: 1 node: web1\n  Stage 2: 1 node: lb\n" in done.stdout, done.stdout
    assert (done.returncode, f"its dry run, File[{tmp_path}/of-web1] failed" in done.stdout) == (1, True), done.stdout


@pytest.mark.scenario
def test_a_node_prunes_in_its_real_run_and_not_in_its_dry_run(tmp_path):
    def files(*names):
        return "\n".join(f"file {{ \"${{home}}/{name}\": content => 'x' }}" for name in names)

    with one_daemon(tmp_path, files("kept", "old"), "--prune") as (site, server, node):
        for manifest in (files("kept"), files("kept", "new")):
            site.repository.commit({"manifests/site.pp": manifest}, "next")
            (node.home / "kept").write_text("by hand")
            said = rollout(server, "next", "--yes").stdout
            assert ("kept] would change" in said, sorted(node.files())) == (True, ["kept", "old"]), said
        assert server.command("run", "--nodes", "web").returncode == 0
        assert sorted(node.files()) == ["kept", "old"]
        done = rollout(server, "next", "--yes")
        assert (done.returncode, sorted(node.files())) == (0, ["kept", "new"]), done.stdout


@pytest.mark.cluster
@pytest.mark.needs("postgresql")
def test_a_rollout_outlives_its_server_and_halts_for_a_silent_node(tmp_path):
    site = Site(tmp_path, code())

    def start(name):
        flags = ["--certname", name, "--database-url", database, "--control-repo", site.repository.path]
        return running_server(tmp_path / name, *flags, "--environmentpath", tmp_path / f"{name}-environments")

    with private_postgres() as database, start("a") as first:
        assert first.command("deploy", "production").returncode == 0
        write_files(tmp_path, {"b/ca/ca_key.pem": (tmp_path / "a/ca/ca_key.pem").read_text()})
        (tmp_path / "b/ca/ca_key.pem").chmod(0o600)
        with start("b") as second:
            eventually((tmp_path / "b-environments/production").exists)
            web, db = (Node(tmp_path, name, first, second) for name in ("web", "db"))
            web.run()
            db.run()
            db.run()
            commit = site.repository.commit(code(web="2", db="2"), "good")
            remote = ["--url", second.url, "--cacert", second.ssl / "certs/ca.pem", "--token-file", tmp_path / "token"]
            (tmp_path / "token").write_text(second.token("ci", "operator"))
            with web.daemon(), in_the_background("good", "--yes", "--json", *remote) as process:
                eventually(lambda: len(second.stored("reports", "web")) >= 2 and states(second).get("web") == "checked")
                viewer = second.bearer(second.token("looker", "viewer"))
                assert viewer.get(f"/bunraku/v1/rollouts/{latest(second)['id']}").json()["plan"]["impact"] == ""
                first.process.kill()
                db.run()
                eventually(lambda: states(second) == {"web": "applied", "db": "checked"})
                db.run()
                eventually(lambda: latest(second)["state"] in ("promoting", "promoted"))
                with start("a"):
                    assert json.loads(process.communicate(timeout=120)[0])["state"] == "promoted"
                assert [
                    (tmp_path / f"{name}-environments/production").resolve().name.endswith(commit) for name in "ab"
                ] == [True] * 2
                assert words(web, db) == ["2", "2"]

                cut_off = f"exec {{ 'firewall': command => '/usr/bin/pkill -KILL -F {web.folder}/agent/run.lock' }}"
                site.repository.commit(code(web="2", db="2", extra=cut_off), "good")
                halted = rollout(second, "good", "--yes", "--timeout", "6s")
                assert (halted.returncode, "Halted: web: no report came within 6 s" in halted.stdout) == (1, True), (
                    halted.stdout
                )
                assert "may have, on: web" in halted.stdout
