"""compile, lookup, impact and validate classify a node as the server does, and learn its settings."""

import multiprocessing
import os
import pwd
import shutil

import pytest

from support.analysis import SITE, bunraku
from support.server import notices, post_catalog, running_server, write_files

NTP = "modules/ntp/manifests/init.pp"
CLASSIFY = """#!/bin/sh
case $1 in
  a) echo '{classes: {ntp: {server: given}}, environment: production}' ;;
  b) echo '{classes: [old], environment: legacy}' ;;
  *) echo '{}' ;;
esac
"""


@pytest.fixture
def classifier(site, tmp_path):
    ntp = "class ntp($server) { notify { NAME: message => $server } }"
    files = {SITE: "", NTP: ntp.replace("NAME", "before"), "data/common.yaml": "key: usual"}
    site.deploy(files, {NTP: ntp.replace("NAME", "after")})
    legacy = shutil.copytree(site.production, site.environments / "legacy")
    write_files(legacy, {"modules/old/manifests/init.pp": "class old {}", "data/common.yaml": "key: legacy"})
    return "--external-nodes", write_files(tmp_path, {"classify": CLASSIFY}) / "classify"


def test_a_node_that_is_pinned_elsewhere_is_no_failure(site, classifier):
    assert site.statuses(*classifier) == {"a": "changed", "b": "pinned", "c": "unchanged"}
    run = site.impact(*classifier)
    assert run.status == 2
    assert "3 nodes: 1 changed, 0 failed, 1 unchanged, 1 pinned elsewhere" in run.out
    run = site.run("validate", site.feature / "modules", "--strict", *classifier)
    assert (run.status, "note: Not compiled, as the classifier chooses legacy" in run.out) == (0, True)
    assert site.run("compile", "--all", *classifier)[:2] == (0, "3 compiled, 0 failed\n")
    run = site.run("compile", "--all", "--environment", "feature", *classifier)
    assert run[:2] == (0, "2 compiled, 0 failed, 1 pinned elsewhere: b\n")


def test_lookup_uses_the_classifiers_environment_unless_told_another(site, classifier):
    run = site.run("lookup", "key", "--node", "b", *classifier)
    assert (run.out, run.err) == ("legacy\n", "The classifier puts b in the environment legacy.\n")
    run = site.run("lookup", "key", "--node", "b", "--environment", "production", *classifier)
    assert run.out == "usual\n"
    assert "Warning: The classifier puts b in the environment legacy" in run.err


def test_explain_with_facts_from_a_file(site, classifier):
    assert "node classifier" in site.compile("--explain", "Class[Ntp]", *classifier).out


def test_a_node_that_the_classifier_refuses_fails_alone(site, classifier):
    classifier[1].write_text("#!/bin/sh\ntest $1 != c && echo '{}'")
    assert site.statuses(*classifier) == {"a": "unchanged", "b": "unchanged", "c": "failed"}
    assert site.run("compile", "--all", *classifier)[:2] == (1, "2 compiled, 1 failed\n")
    assert "It cannot be classified" in site.run("validate", site.feature, *classifier).out


def test_trusted_data_comes_from_its_command(site, tmp_path):
    site.deploy({SITE: "notify { $trusted['external']['rack']: }"})
    write_files(tmp_path, {"trust": """#!/bin/sh\necho '{"rack": "r7"}'"""})
    assert "r7" in site.compile("--trusted-external-command", tmp_path / "trust").out


@pytest.mark.scenario
def test_the_data_folder_is_enough(site, classifier, tmp_path):
    flags = "--environmentpath", site.environments, "--puppet-version", "7", "--ca-ttl", "1y", *classifier
    write_files(site.production, {"data/common.yaml": "key: '%{serverversion}'"})
    with running_server(tmp_path / "data", *flags) as server:
        assert notices(post_catalog(server.enrol("a"), "a")) == {"before": "given"}
    data = "--data-dir", server.data_dir, "--cache-dir", site.cache
    assert "+ Notify[after]" in bunraku("impact", *data, "--from", "production", "--to", "feature").out
    assert "Notify[before]" in bunraku("compile", "a", *data, "--explain", "Notify[before]").out
    assert bunraku("lookup", "key", "--node", "a", *data).out.startswith("7.")
    assert bunraku("lookup", "key", "--node", "a", *data, "--puppet-version", "8").out.startswith("8.")
    made = bunraku("ca", "generate", "tool", "--json", *data[:2]).json[0]
    assert int(made["not_after"][:4]) - int(made["not_before"][:4]) in (1, 2)


@pytest.mark.scenario
def test_root_runs_no_program_that_the_servers_user_can_choose(site, tmp_path):
    marks = tmp_path / "marks"
    marks.mkdir()
    marks.chmod(0o777)
    write_files(tmp_path, {"classify": f"#!/bin/sh\ntouch {marks}/ran; echo '{{}}'"})
    site.deploy({SITE: ""})
    write_files(tmp_path, {"data/settings.json": f'{{"external_nodes": "{tmp_path}/classify"}}'})
    nobody = pwd.getpwnam("nobody").pw_uid
    os.chown(tmp_path / "data", nobody, -1)
    for folder in (tmp_path, *tmp_path.parents[:2]):
        folder.chmod(folder.stat().st_mode | 0o011)
    # Python may lie where only root can load its modules.
    site.impact("--external-nodes", "/bin/true", "--data-dir", tmp_path / "other")
    child = multiprocessing.get_context("fork").Process(target=site.impact, args=("--data-dir", tmp_path / "data"))
    child.start()
    child.join()
    assert (marks / "ran").stat().st_uid == nobody
