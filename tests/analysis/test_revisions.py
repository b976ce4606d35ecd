import pytest

from support.analysis import HIERA, SITE, bunraku, commit, git, write

CODE = "notify { n: message => [lookup('k'), $environment, $settings::environmentpath, find_file('m/f')] }"


@pytest.fixture
def repo(site):
    repo = site.root / "control repo"
    write(repo, {"hiera.yaml": HIERA, SITE: CODE, "modules/m/files/f": "", ".gitattributes": "data export-ignore"})
    git(repo, "init", "--quiet", "--initial-branch", "main")
    commit(repo, {"data/common.yaml": "k: one", "Puppetfile": "mod 'x', '1.0'\n"})
    return repo


def impact(site, repo, before="HEAD~", after="HEAD"):
    flags = ["--facts-dir", site.facts, "--cache-dir", site.cache, "--json"]
    return bunraku("impact", "--repo", repo, f"--from={before}", f"--to={after}", *flags)


def test_revisions_are_compared_and_the_repository_is_left_alone(site, repo):
    commit(repo, {"data/nodes/b.yaml": "k: two", "Puppetfile": "# Ours\r\nmod 'x', '1.0'\r\n"})
    write(repo, {"data/common.yaml": "k: uncommitted"})
    files = {file: file.read_bytes() for file in repo.rglob("*") if file.is_file()}
    assert impact(site, repo).json["nodes"]["b"]["changed"] == ["Notify[n]"]
    again = impact(site, repo)
    assert list(again.json["commits"].values()) == git(repo, "rev-parse", "HEAD~", "HEAD").split()
    assert (again.status, again.json["compiled"]) == (2, {"from": [], "to": ["b"]})
    assert "/etc/puppetlabs/code/environments/production/modules/m/files/f" in again.out and "bunraku-" not in again.out
    assert files == {file: file.read_bytes() for file in repo.rglob("*") if file.is_file()}
    commit(repo, {SITE: f"\n{CODE}", "data/common.yaml": "k: one"})
    assert impact(site, repo).status == 0


def test_a_bare_repository_and_a_folder_inside_one(site, repo):
    commit(repo, {f"inner/{SITE}": "notify { one: }"})
    commit(repo, {f"inner/{SITE}": "notify { two: }", "data/common.yaml": "k: two"})
    assert impact(site, repo / "inner").json["nodes"]["a"]["added"] == ["Notify[two]"]
    git(repo, "clone", "--quiet", "--bare", ".", site.root / "bare")
    assert impact(site, site.root / "bare").json["nodes"]["a"]["changed"] == ["Notify[n]"]


def test_submodules_are_followed(site, repo):
    module = site.root / "sub"
    git(site.root, "init", "--quiet", "sub")
    commit(module, {"manifests/init.pp": "class sub { notify { one: } }"})
    git(repo, "submodule", "add", module, "modules/sub")
    commit(repo, {SITE: "include sub"})
    commit(repo / "modules/sub", {"manifests/init.pp": "class sub { notify { two: } }"})
    commit(repo, {})
    assert impact(site, repo).json["nodes"]["a"]["added"] == ["Notify[two]"]
    git(repo, "submodule", "deinit", "--force", "--all")
    assert "submodule modules/sub is not checked out" in impact(site, repo).err


def test_refusals(site, repo):
    commit(repo, {"Puppetfile": "mod 'x', '2.0'"})
    for run, message in [
        (impact(site, repo), "Puppetfiles differ"),
        (impact(site, repo, after="--all"), "has no revision '--all'"),
        (impact(site, site.root / "absent"), "git failed in"),
    ]:
        assert (run.status, run.out) == (1, "") and message in run.err
