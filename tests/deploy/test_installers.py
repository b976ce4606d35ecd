"""The real r10k and g10k: as a deploy's installer, and deploying in place under a server."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from support.deploys import Repository, Site
from support.server import eventually, notices, post_catalog, running_server, write_files

pytestmark = [pytest.mark.scenario, pytest.mark.needs("r10k", "g10k")]


@pytest.fixture(params=["r10k", "g10k"])
def program(request, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("BUNRAKU_PUPPETFILE_INSTALLER", request.param)
    return request.param


def app(version):
    return {"manifests/init.pp": f"class app {{ notify {{ 'module {version}': }} }}", "README": "unchanged"}


def puppetfile(module, options):
    return {"Puppetfile": f"mod 'app',\n  :git => '{module.path}',\n  {options}\n"}


def test_a_puppetfile_is_installed(program, tmp_path):
    module = Repository(tmp_path / "app", app(1), "main")
    module.commit(app("feature"), "feature/x")
    following = puppetfile(module, ":branch => :control_branch,\n  :default_branch => 'main'")
    site = Site(tmp_path, following | {"modules/own/manifests/init.pp": "class own {}", "r10k.yaml": "not: [used"})
    site.repository.commit({}, "feature/x")
    assert site.deploy("--all") == {"production": "deployed", "feature_x": "deployed"}
    assert "module 1" in site.read("modules/app/manifests/init.pp")
    assert "module feature" in site.read("modules/app/manifests/init.pp", "feature_x")
    assert site.read("modules/own/manifests/init.pp") == "class own {}"
    assert site.deploy("production") == {"production": "unchanged"}

    module.commit(app(2), "main")
    assert site.deploy("production") == {"production": "deployed"}
    old, new = site.releases()
    assert ["module 2" in (each / "modules/app/manifests/init.pp").read_text() for each in (old, new)] == [False, True]
    assert (old / "modules/app/README").samefile(new / "modules/app/README")
    assert "made again" not in site.run("production", "--rollback").err
    assert "module 1" in site.read("modules/app/manifests/init.pp")

    site.repository.commit(puppetfile(module, ":tag => 'absent'"))
    ran = site.run("production")
    assert (ran.status, f"{program} failed" in ran.err) == (1, True), ran
    module.commit({"manifests/init.pp": "class {"}, "main")
    site.repository.commit(following)
    assert "modules/app/manifests/init.pp:1" in site.run("production").err
    assert "module 1" in site.read("modules/app/manifests/init.pp")

    site.push({"Puppetfile": None})
    assert os.listdir(site.environments / "production/modules") == ["own"]


def test_an_installer_loses_nothing_of_the_commit_nor_of_a_puppetfile_saved_on_windows(program, tmp_path):
    write_files(tmp_path, {".gitconfig": '[protocol "file"]\nallow = always\n'})
    module = Repository(tmp_path / "app", app(1), "main")
    source = f":git => '{module.path}', :branch => 'main'"
    lines = f"\ufeffmod 'app', {source}\r\nmod 'assets', {source}, :install_path => 'site/profile/files'\r\n"
    own = {"site/profile/manifests/init.pp": "class profile {}", "site/profile/files/own": "kept"}
    site = Site(tmp_path, own | {"Puppetfile": lines})
    site.repository.git("submodule", "--quiet", "add", str(module.path), "modules/inner")
    site.push({})
    for folder in ("modules/app", "modules/inner", "site/profile/files/assets"):
        assert site.read(f"{folder}/README") == "unchanged"
    assert site.read("site/profile/files/own") == "kept"


def in_place(program, site, tmp_path):
    """Its git stalls on the module for as long as the file `stall` is there."""
    source = {"remote": str(site.repository.path), "basedir": str(site.environments)}
    settings = {"cachedir": str(tmp_path / "cache"), "sources": {"control": source}}
    git = f"""#!/bin/sh
        case "$*" in *stalled-app*) while [ -e {tmp_path}/stall ]; do touch {tmp_path}/stalled; sleep 0.1; done; esac
        PATH='{os.environ["PATH"]}' exec git "$@"
    """
    write_files(tmp_path, {"deploy.yaml": json.dumps(settings), "bin/git": git})
    words = ["deploy", "environment", "--modules", "--config"] if program == "r10k" else ["-config"]
    variables = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    return subprocess.Popen([program, *words, tmp_path / "deploy.yaml"], env=variables)


def test_a_deploy_in_place_gives_no_mixed_catalog(program, tmp_path):
    module = Repository(tmp_path / "stalled-app", app(1), "main")

    def control(version, commit):
        return puppetfile(module, f":commit => '{commit}'") | {
            "manifests/site.pp": f"include app notify {{ 'site {version}': }}"
        }

    site = Site(tmp_path, control(1, module.first))
    assert in_place(program, site, tmp_path).wait() == 0
    flags = "--environmentpath", site.environments, "--deploy-wait", "3s"
    with running_server(tmp_path / "data", *flags) as server, ThreadPoolExecutor() as pool:
        node = server.enrol("node.test")
        assert notices(post_catalog(node, "node.test")).keys() == {"site 1", "module 1"}

        site.repository.commit(control(2, module.commit(app(2), "main")))
        (tmp_path / "stall").touch()
        with in_place(program, site, tmp_path) as deploy:
            try:
                eventually((tmp_path / "stalled").exists)
                assert "site 2" in site.read("manifests/site.pp")
                refused = post_catalog(node, "node.test")
                assert (refused.status_code, "deploy_wait" in refused.text) == (503, True), refused.text
                assert "retry-after" in refused.headers
                asking = pool.submit(post_catalog, node, "node.test")
                assert not wait([asking], timeout=0.5).done
            finally:
                (tmp_path / "stall").unlink()
        assert deploy.returncode == 0
        reply = asking.result()
        reply = post_catalog(node, "node.test") if reply.status_code == 503 else reply
        assert notices(reply).keys() == {"site 2", "module 2"}

        if program == "r10k":
            subprocess.run(["git", "checkout", "--quiet", "HEAD^"], cwd=site.environments / "production", check=True)
        else:
            (site.environments / "production/.g10k-deploy.json").write_text('{"deploy_success": false}')
            (site.environments / "production/manifests/site.pp").write_text("include app notify { 'site 1': }")
        assert notices(post_catalog(node, "node.test")).keys() == {"site 1", "module 2"}
