"""`bunraku deploy`, with no server."""

import json
import os
import signal
import subprocess
from contextlib import closing
from datetime import timedelta

import pytest

from bunraku_compiler.analysis.fleet.snapshot import Code, SnapshotCompiler
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.releases import live_release
from bunraku_compiler.request import Node
from bunraku_compiler.settings import CompilerSettings
from support import BUNRAKU
from support.deploys import Repository, Site
from support.server import eventually, write_files

FILES = {"manifests/site.pp": "include app", "modules/app/manifests/init.pp": "class app {}", "version": "1"}
BROKEN = {"modules/app/manifests/init.pp": "class app {"}


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path, FILES)
    assert site.deploy("production") == {"production": "deployed"}
    return site


def test_a_branch_becomes_an_environment_that_knows_its_commit(site):
    commit = site.repository.commit({"version": "2"})
    ran = site.run("production")
    assert (ran.status, ran.out) == (0, f"production: deployed {commit[:12]}\n")
    assert "validating" in ran.err
    assert site.read("version") == "2"
    assert json.loads(site.read(".r10k-deploy.json"))["signature"] == commit
    asked = ["git", "--git-dir", site.environments / "production/.git", "rev-parse", "HEAD"]
    assert subprocess.check_output(asked, text=True).strip() == commit
    (listed,) = json.loads(site.run("--list", "--json").out)
    assert (listed["environment"], listed["commit"], listed["rollback_to"]) == (
        "production",
        commit,
        site.repository.first,
    )
    assert commit[:12] in site.run("--list").out
    assert site.deploy("production") == {"production": "unchanged"}
    assert len(site.releases()) == 2


def test_code_with_an_error_changes_nothing(site):
    site.repository.commit({}, "other")
    site.repository.commit(BROKEN | {"version": "2"})
    ran = site.run("other", "production")
    assert ran.status == 1
    assert "\n  modules/app/manifests/init.pp:1" in ran.err
    assert (site.read("version"), site.names(), len(site.releases()), site.releases("other")) == (
        "1",
        ["production"],
        1,
        [],
    )
    assert site.deploy("--all") == {"production": "failed", "other": "deployed"}


def test_an_error_that_was_forced_blocks_no_later_deploy_but_a_new_one_does(site):
    site.repository.commit(BROKEN)
    assert site.deploy("production", "--force") == {"production": "deployed"}
    site.repository.commit({"version": "2"})
    assert "warning: modules/app/manifests/init.pp" in site.run("production").err
    site.repository.commit({"version": "3", "data/common.yaml": "a: ["})
    assert site.deploy("production") == {"production": "failed"}
    assert site.read("version") == "2"


def test_rollbacks_go_back_along_what_was_live(site):
    site.push({"version": "2"})
    site.push({"version": "bad"})
    assert site.deploy("production", "--rollback") == {"production": "rolled back"}
    site.push({"version": "4"})
    seen = []
    while (ran := site.run("production", "--rollback")).status == 0:
        seen.append(site.read("version"))
    assert seen == ["2", "1"]
    assert "no earlier release" in ran.err


def test_few_releases_stay_and_they_share_what_is_unchanged(site):
    for number in range(2, 6):
        site.repository.commit({"version": str(number)})
        site.deploy("production", "--keep-releases", "3")
    assert [(each / "version").read_text() for each in site.releases()] == ["3", "4", "5"]
    assert len({(each / "manifests/site.pp").stat().st_ino for each in site.releases()}) == 1


def test_a_change_of_mode_is_not_shared_away(site):
    (site.repository.path / "version").chmod(0o755)
    site.push({})
    assert [os.access(each / "version", os.X_OK) for each in site.releases()] == [False, True]


def test_an_edit_by_hand_reaches_neither_a_rollback_nor_a_deploy_nor_another_environment(site):
    site.push({"version": "2"})
    site.push({}, "other")
    for words in (["--rollback"], []):
        (site.environments / "production/manifests/site.pp").write_text("edited")
        site.deploy("production", *words)
        assert site.read("manifests/site.pp") == site.read("manifests/site.pp", "other") == "include app"


def test_a_deleted_branch_takes_its_environment_but_not_production_nor_what_others_made(site, tmp_path):
    write_files(site.environments, {"by_hand/manifests/site.pp": ""})
    foreign = Repository(tmp_path / "foreign", FILES, "foreign")
    site.deploy("foreign", "--repo", foreign.path)
    for branch in ("one", "two", "stays"):
        site.push({}, branch)
    for branch in ("one", "two", "production"):
        site.repository.delete(branch)
    assert site.deploy("one") == {"one": "removed"}
    assert site.deploy("--all") == {"production": "kept", "stays": "unchanged", "two": "removed"}
    assert (site.names(), site.releases("two")) == (["by_hand", "foreign", "production", "stays"], [])
    assert "has no branch 'by_hand'" in site.run("by_hand").err
    site.push({}, "two")
    assert "two" in site.names()


@pytest.mark.parametrize(
    ("branch", "environment"),
    [
        ("feature/ntp-2", "feature_ntp_2"),
        ("$(touch${IFS}x);`y`", "__touch__IFS_x___y_"),
        ("é", "_"),
        ("a/--force", "a___force"),
    ],
)
def test_a_branchs_name_stays_text(site, branch, environment):
    site.push({"version": "2"}, branch)
    assert (site.read("version", environment), site.names()) == ("2", sorted([environment, "production"]))


def test_arguments_are_never_gits_options(site, tmp_path):
    trap = f"--upload-pack=touch {tmp_path}/run"
    assert site.run(f"--repo={trap}", "production").status == 1
    assert "has no branch" in site.run("--", trap).err
    assert site.run("--", "../production").status == 1
    assert not (tmp_path / "run").exists()


def test_one_branch_cannot_take_anothers_environment(site):
    site.repository.commit({"version": "plain"}, "a_b")
    site.repository.commit({"version": "other"}, "a-b")
    assert site.deploy("a-b") == {"a_b": "failed"}
    assert site.run("--all").status == 1
    assert site.read("version", "a_b") == "plain"


def test_a_folder_in_the_way_is_kept(tmp_path):
    site = Site(tmp_path, FILES)
    write_files(site.environments, {"production/keys/private.pem": "only copy"})
    ran = site.run("production")
    for number in range(3):
        site.repository.commit({"version": str(number)})
        site.deploy("production", "--keep-releases", "2")
    with open(f"{ran.out.split()[-1].rstrip(')')}/keys/private.pem") as kept:
        assert kept.read() == "only copy"


def test_a_password_in_the_url_is_not_shown(site):
    ran = site.run("--repo", "http://user:hunter2@127.0.0.1:1/control.git", "production")
    assert (ran.status, "127.0.0.1" in ran.err, "hunter2" in ran.err) == (1, True, False)


def test_submodules_are_checked_out(site, tmp_path, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": "protocol.file.allow", "VALUE_0": "always"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    Repository(tmp_path / "inner", {"manifests/init.pp": "class inner {}"})
    site.repository.git("submodule", "--quiet", "add", "../inner", "modules/inner")
    site.repository.commit({})
    site.deploy("production", "--repo", f"file://ops:hunter2@localhost{site.repository.path}")
    assert site.read("modules/inner/manifests/init.pp") == "class inner {}"
    assert not [each for each in site.environments.rglob("*") if each.is_file() and b"hunter2" in each.read_bytes()]


def test_a_link_out_of_the_repository_leads_where_it_would_from_the_environment(site):
    write_files(site.folder, {"private/key": "secret", "control/modules/app/files/one": ""})
    (site.repository.path / "private").symlink_to("../../private")
    (site.repository.path / "modules/app/files/zone").symlink_to("../../../../../usr/zone")
    site.push({})
    assert site.read("private/key") == "secret"
    assert os.readlink(site.environments / "production/modules/app/files/zone") == "../../../../../usr/zone"


def test_the_environment_with_the_node_groups_outlasts_its_branch(site):
    site.push({}, "groups")
    site.repository.delete("groups")
    assert site.deploy("groups", "--node-groups-environment", "groups") == {"groups": "kept"}


def test_a_puppetfile_in_utf16_is_refused(site):
    (site.repository.path / "Puppetfile").write_text("mod 'a/b'", "utf-16")
    site.repository.commit({})
    assert "UTF-16" in site.run("production").err


def test_a_compile_keeps_to_its_release_by_whatever_link_it_is_reached(site):
    (site.folder / "code").symlink_to(site.environments)
    level = {"name": "all", "datadir": f"{site.folder}/code/%{{environment}}", "path": "global.yaml"}
    write_files(site.folder, {"hiera.yaml": json.dumps({"version": 5, "hierarchy": [level]})})
    settings = CompilerSettings(
        environmentpath=(site.environments,), hiera_config=site.folder / "hiera.yaml", deploy_settle=timedelta(0)
    )
    code = {
        "manifests/site.pp": "notify { lookup('word'): }",
        "environment.conf": "config_version = 'version.sh $environmentpath $environment'",
        "version.sh": "#!/bin/sh\ncat $1/$2/version",
    }
    site.push(code | {"global.yaml": "word: old"})
    node = Node(name="node.test", release=live_release(settings, "production"))
    site.push({"global.yaml": "word: new", "version": "2"})
    with closing(Compiler(settings)) as compiler:
        catalog = compiler.compile(node).catalog
    assert (catalog["resources"][-1]["title"], catalog["version"]) == ("old", "1")

    site.push({"global.yaml": "word: proposed"}, "feature")
    code = Code(settings=settings, folder="feature", home=str(site.environments / "production"), instant=0)
    with closing(SnapshotCompiler(code)) as compiler:
        assert compiler.compile(Node(name="node.test")).catalog["resources"][-1]["title"] == "proposed"


def test_a_puppetfile_without_modules_needs_no_installer(site):
    site.repository.commit({"Puppetfile": "\ufeffforge 'https://forge.example.test'\r\n\r\n# mod 'a/b'\r\n"})
    assert "installing" not in site.run("production").err
    assert "Puppetfile" in os.listdir(site.environments / "production")


@pytest.mark.scenario
def test_a_kill_at_any_call_of_git_leaves_the_old_code_and_the_next_deploy_works(site, tmp_path):
    """The stand-in for git leaves a lock behind, as a killed git does."""
    site.repository.commit({"version": "2"})
    script = f"""#!/bin/sh
        echo >> {tmp_path}/calls
        PATH='{os.environ["PATH"]}' git "$@" || exit
        [ "$(wc -l < {tmp_path}/calls)" -lt "$FATAL" ] && exit
        touch {site.environments}/.releases/.repository/refs/heads/production.lock
        kill -KILL $PPID
    """
    path = f"{write_files(tmp_path, {'bin/git': script})}/bin:{os.environ['PATH']}"
    for fatal in range(1, 30):
        (tmp_path / "calls").write_text("")
        variables = os.environ | {"PATH": path, "FATAL": str(fatal)}
        if not (status := subprocess.run([BUNRAKU, "deploy", "production", *site.flags], env=variables).returncode):
            break
        assert (status, site.read("version")) == (-signal.SIGKILL, "1")
    assert (fatal > 4, site.read("version"), len(site.releases())) == (True, "2", 2)


@pytest.mark.scenario
def test_deploys_take_turns_and_a_hanging_program_is_ended(site, tmp_path):
    site.repository.commit({"version": "2"})
    write_files(tmp_path, {"bin/git": f"#!/bin/sh\ntouch {tmp_path}/started\nsleep 600"})
    command = [BUNRAKU, "deploy", "production", *site.flags]
    variables = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    with subprocess.Popen(
        [*command, "--deploy-timeout", "3s"], env=variables, stderr=subprocess.PIPE, text=True
    ) as first:
        eventually((tmp_path / "started").exists)
        second = site.run("production")
        assert "git took longer than deploy_timeout" in first.stderr.read()
    assert (first.returncode, second.status, site.read("version")) == (1, 0, "2")
    assert "Waiting for another deploy" in second.err


@pytest.mark.scenario
@pytest.mark.needs("isolated")
def test_a_full_disk_leaves_the_old_code(tmp_path):
    site = Site(tmp_path, FILES)
    site.environments.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", site.environments], check=True)
    try:
        site.deploy("production")
        site.repository.commit({"version": "2", "large": "x" * 2**22})
        ran = site.run("production")
        assert (ran.status, site.read("version"), len(site.releases())) == (1, "1", 1), ran
        site.push({"version": "3", "large": None})
        assert site.read("version") == "3"
    finally:
        subprocess.run(["umount", site.environments], check=True)
