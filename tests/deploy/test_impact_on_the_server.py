"""`bunraku impact --url`."""

import json
import os
import re
import subprocess
from pathlib import Path

import psutil
import pytest
import yaml

from support import BUNRAKU, PROJECT
from support.analysis import bunraku
from support.deploys import Repository, Site
from support.server import eventually, notices, post_catalog, running_server, write_files

pytestmark = pytest.mark.scenario

SITE = """
include app
notify { 'peers': message => puppetdb_query('nodes[certname] {}').length }
notify { 'place': message => [$environment, $settings::codedir, $settings::modulepath, $rack] }
"""
STALLING = """generate('/bin/sh', '-c', 'env >%s/variables; echo $$ >%s/pid; exec sleep 600')"""
NODES = [f"web{number}.test" for number in range(6)]


def app(text):
    return {"manifests/init.pp": f"class app {{ {text} }}"}


def puppetfile(module, commit):
    return {"Puppetfile": f"mod 'app',\n  :git => '{module.path}',\n  :commit => '{commit}'\n"}


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def stall(site, server):
    """Starts a comparison that does not end. Gives the command, and a program that the branch's code is waiting for."""
    (pid := site.folder / "pid").unlink(missing_ok=True)
    site.repository.commit({"manifests/site.pp": STALLING % (site.folder, site.folder)}, "stalling")
    words = [BUNRAKU, "impact", *server.remote_flags, "--to=stalling", f"--query=nodes {{ certname = '{NODES[0]}' }}"]
    client = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
    return client, psutil.Process(int(eventually(lambda: pid.exists() and pid.read_text())))


def staged(site):
    return os.listdir(site.environments / ".releases/.impact")


@pytest.mark.needs("g10k")
def test_a_branch_with_its_puppetfile_and_the_documented_ci_job(tmp_path, monkeypatch):
    monkeypatch.setenv("BUNRAKU_PUPPETFILE_INSTALLER", "g10k")
    module = Repository(tmp_path / "app", app("user { old: }"), "main")
    files = {
        "manifests/site.pp": SITE,
        "environment.conf": "config_version = $environmentpath/$environment/version",
        "version": "#!/bin/sh\necho 1",
    }
    site = Site(tmp_path, files | puppetfile(module, module.first))
    site.deploy("production")
    head = site.repository.commit(
        puppetfile(module, module.commit(app("user { old: ensure => absent }"), "main")), "a/b"
    )
    site.repository.commit(puppetfile(module, module.first) | {"manifests/site.pp": "include app fail('no')"}, "broken")
    live = site.environments / "production/modules/app/manifests/init.pp"
    untouched = live.stat().st_ctime_ns
    write_files(tmp_path, {"enc": "#!/bin/sh\necho 'parameters: {rack: r1}'"})
    flags = ["--environmentpath", site.environments, "--control-repo", site.repository.path]
    with running_server(tmp_path / "data", *flags, "--external-nodes", tmp_path / "enc") as server:
        for name in NODES:
            notices(post_catalog(server.enrol(name), name))
        run = bunraku("impact", *server.remote_flags, "--to", "a/b", "--json")
        assert (run.status, run.json["commits"]) == (2, {"from": site.repository.first, "to": head}), run.err
        assert [(each["resource"], each["destroys"], each["nodes"]) for each in run.json["changes"]] == [
            ("User[old]", "is deleted", NODES)
        ]
        assert not any(node["unknown"] for node in run.json["nodes"].values())
        assert (site.names(), len(site.releases()), staged(site)) == (["production"], 1, [])

        page = (PROJECT / "docs/impact.md").read_text()
        job = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])["impact"]
        variables = {"BUNRAKU_URL": server.url, "BUNRAKU_CACERT": str(server.ssl / "certs/ca.pem")}
        variables["BUNRAKU_TOKEN"] = server.token("ci", "operator")
        variables |= {"PATH": f"{Path(BUNRAKU).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}
        for branch, status, text in [("a/b", 0, head), ("broken", 1, "Newly failing")]:
            site.repository.git("switch", "--quiet", branch)
            names = {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "production", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": branch}
            script = ["sh", "-ec", "\n".join(job["script"])]
            ran = subprocess.run(script, cwd=site.repository.path, env=variables | names, capture_output=True)
            assert ran.returncode == status, ran.stderr
            assert all(text in (site.repository.path / name).read_text() for name in job["artifacts"]["paths"])
    assert "a bug" not in server.log and live.stat().st_ctime_ns == untouched


def test_a_comparison_is_bounded_holds_nothing_up_and_leaves_nothing(tmp_path):
    site = Site(tmp_path, {"manifests/site.pp": ""})
    site.deploy("production")
    flags = ["--environmentpath", site.environments, "--control-repo", site.repository.path, "--idle-timeout", "2s"]
    secret = os.environ | {"PGPASSWORD": "test-only"}
    with running_server(tmp_path / "data", *flags, "--max-impact-queue", "1", env=secret) as server:
        notices(post_catalog(server.enrol(NODES[0]), NODES[0]))
        client, program = stall(site, server)
        assert "test-only" not in (tmp_path / "variables").read_text()
        site.push({"manifests/site.pp": "# Deploys go on."})
        with server.admin.stream("POST", "/bunraku/v1/impact", json={"to": "--absent"}) as waiting:
            events = map(json.loads, waiting.iter_lines())
            assert next(events) == {"message": "Waiting for another comparison"}
            refused = bunraku("impact", *server.remote_flags, "--to", "production")
            assert refused.status == 1 and "the queue for impact is full" in refused.err
            assert next(events) == {} and client.poll() is None
            with client:
                client.kill()
            assert list(events)[-1] == {"error": "the control repository has no branch '--absent'"}
        eventually(lambda: is_gone(program) and not staged(site))

        client, program = stall(site, server)
        server.process.kill()
        assert "Error: no answer from" in client.communicate()[1] and client.returncode == 1
        eventually(lambda: is_gone(program))
        assert staged(site)
    with running_server(tmp_path / "data", *flags, "--impact-timeout", "100ms") as server:
        eventually(lambda: not staged(site))
        assert "impact_timeout" in bunraku("impact", *server.remote_flags, "--to", "stalling").err


def test_without_a_control_repo_two_environments_are_compared_as_on_the_host(tmp_path):
    site = Site(tmp_path, {"manifests/site.pp": "service { s: ensure => running }"})
    head = site.repository.commit({"manifests/site.pp": "service { s: ensure => stopped }"}, "next")
    site.deploy("--all")
    with running_server(tmp_path / "data", "--environmentpath", site.environments) as server:
        notices(post_catalog(server.enrol("a.test"), "a.test"))
        words = "impact", "--to", "next", "--no-cache"
        remote, local = bunraku(*words, *server.remote_flags), bunraku(*words, "--data-dir", server.data_dir)
        assert (remote.status, remote.out) == (2, local.out)
        assert f"Compared production at {site.repository.first} with next at {head}." in remote.out
        assert "--facts-dir does not go with --url" in bunraku(*words, *server.remote_flags, "--facts-dir", ".").err
        assert "with --cacert" in bunraku(*words, "--url", server.url, *server.remote_flags[4:]).err
