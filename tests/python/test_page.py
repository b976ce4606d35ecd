"""Runs the examples of docs/python.md, and takes its plugins from a real server to both agents."""

import json
import re

import pytest

from support import PROJECT
from support.agent import run_command
from support.python import EXAMPLES, MODULES, OWN_AGENT, PAGE, manifest
from support.server import eventually, post_catalog, running_server, write_files

CATALOGS = {
    "first.py": {"Package[nginx]", "Service[nginx]", "Exec[rollback]"},
    "instances.py": {"Package[tools[git]]", "Notify[pool[a][0]]", "Notify[pool[b][1]]"},
    "manifests/site.py": {"Notify[site[shop]]", "Notify[site[blog]]", "File[/etc/app.secret]"},
    "routes.py": {"Notify[via 192.0.2.1]"},
    "data.py": {"Package[vim]", "Host[web01.example.test]"},
}


def test_no_example_is_left_out():
    assert PAGE.count("```python") == len(EXAMPLES)
    assert EXAMPLES.keys() == {*CATALOGS, *MODULES, "now.py"} and len(MODULES) == 6


@pytest.mark.parametrize("name", CATALOGS)
def test_the_manifests_compile(site, name):
    site.write(MODULES | {"manifests/site.py": EXAMPLES[name]})
    assert CATALOGS[name] <= site.declared(facts=OWN_AGENT | {"os": {"name": "Debian"}}).keys()


def test_what_runs_at_once(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"now.py": EXAMPLES["now.py"]}))
    runs = [run_command(tmp_path / "data", "apply", "now.py", "--detailed-exitcodes") for _ in range(2)]
    assert [(each.status, "There is a new token" in each.output) for each in runs] == [(2, True), (0, False)]


def test_the_example_sites_class_and_type(tmp_path):
    root, modules = tmp_path / "root", PROJECT / "examples/environments/production/modules"

    def apply(more):
        code = f"class {{ 'shop': root => '{root}' }} {more}"
        return run_command(tmp_path / "data", "apply", "-e", code, "--modulepath", modules, "--detailed-exitcodes")

    assert [apply("include shop::status").status for _ in range(2)] == [2, 0]
    assert "must be 5 seconds or more" in apply("class { 'shop::status': interval => 1 }").output
    apply("class { 'shop::status': interval => 9 }")
    apply(f"json_key {{ page: ensure => absent, path => '{root}/status.json' }}")
    assert json.loads((root / "status.json").read_text()) == {"interval": 9}


SERVED = """
    @node("own.test")
    def own():
        text = [call("app::address", "server"), Deferred("app::address", ["node", facts["app_workers"]])]
        state("%(d)s/out").file.managed(content=Deferred("join", [text, " "]))
        flag = state("%(d)s/flag").flag.present()
        called = state("call").cmd.call("app::address", "called").onchanges(flag)
        state("%(d)s/rolled back").flag.present().onfail(state("breaks").cmd.run("exit 1").require(called))

    @node("endless.test")
    def endless():
        while True:
            pass
"""


@pytest.mark.scenario
def test_plugins_reach_the_agent_and_the_server_and_a_compile_has_a_deadline(tmp_path):
    site = {"manifests/site.py": manifest(SERVED % {"d": tmp_path})}
    helped = "modules/app/lib/bunraku/facts/app.py", "modules/app/lib/bunraku/reports/failures.py"
    site |= {name: f"{MODULES[name]}from bunraku.helpers.app.net import gateway\n" for name in helped}
    write_files(tmp_path / "environments/production", MODULES | site)
    flags = ["--environmentpath", tmp_path / "environments", "--reports", "store,failures", "--compile-timeout", "3"]
    with running_server(tmp_path / "server", *flags) as server:
        words = ["agent", "--test", "--certname", "own.test", "--server", "localhost", "--serverport", server.port]
        outcome = run_command(tmp_path / "agent", *words)
        assert outcome.status == 6, outcome.output
        assert re.fullmatch(r"server:80 node:\d+", (tmp_path / "out").read_text())
        assert "Python_call[call]" in outcome.having("changed") and (tmp_path / "rolled back").exists()
        eventually(lambda: "the report processor failures: own.test failed" in server.log)

        deployed = MODULES[name := "modules/app/lib/bunraku/reports/failures.py"].replace('"host"', '"none"')
        write_files(tmp_path / "environments/production", {name: deployed})
        run_command(tmp_path / "agent", *words)
        eventually(lambda: "failures.py:7:9: KeyError" in server.log)

        reply = post_catalog(server.enrol("endless.test"), "endless.test")
        assert reply.status_code >= 500 and "compile_timeout" in reply.text
