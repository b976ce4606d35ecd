"""A server on deployed code: static catalogs, the webhook, and several servers."""

import hashlib
import hmac
import json
import os
import subprocess
from functools import partial
from urllib.parse import urlencode

import pytest

from support import BUNRAKU
from support.analysis import bunraku
from support.deploys import Site
from support.postgres import private_postgres
from support.server import V3, eventually, notices, post_catalog, running_server, write_files

SECRET = "0123456789abcdef-test-only"
SITE = """
file { '/one': source => ['puppet:///modules/app/absent', 'puppet:///modules/app/one'] }
file { '/tree': source => 'puppet:///modules/app/tree/', recurse => true, ignore => '*.bak', checksum => md5 }
file { '/missing': source => 'puppet:///modules/app/absent' }
file { '/elsewhere': source => 'puppet://other.test/modules/app/one' }
file { '/gone': source => 'puppet:///modules/app/one', ensure => absent }
notify { 'data': message => lookup('word') }
"""
FILES = {
    "manifests/site.pp": SITE,
    "data/common.yaml": "word: first",
    "hiera.yaml": "version: 5",
    "modules/app/files/one": "1",
    "modules/app/files/tree/leaf": "1",
    "modules/app/files/tree/leaf.bak": "",
}
BYTES = {"Accept": "application/octet-stream"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("served"), FILES)
    site.deploy("production")
    write_files(site.folder, {"secret": f"\ufeff{SECRET}\r\n"})
    flags = ["--environmentpath", site.environments, "--control-repo", site.repository.path, "--deploy-settle", "0s"]
    with running_server(site.folder / "data", *flags, "--webhook-secret-file", site.folder / "secret") as server:
        yield site, server, server.enrol("node.test")


def static_catalog(node, **fields):
    return post_catalog(node, "node.test", static_catalog="true", checksum_type="odd.sha256.md5", **fields).json()


def sha256(text):
    return f"{{sha256}}{hashlib.sha256(text.encode()).hexdigest()}"


def test_a_catalog_and_its_files_are_of_one_commit(served):
    site, server, node = served
    before = static_catalog(node)
    assert before["code_id"] == site.repository.first
    assert (list(before["metadata"]), list(before["recursive_metadata"])) == (["/one"], ["/tree"])
    one = before["metadata"]["/one"]
    assert (one["source"], one["checksum"]["value"]) == ("puppet:///modules/app/one", sha256("1"))
    tree = before["recursive_metadata"]["/tree"]["puppet:///modules/app/tree"]
    assert [(each["content_uri"], each["checksum"]["type"]) for each in tree] == [
        ("puppet:///modules/app/files/tree", "ctime"),
        ("puppet:///modules/app/files/tree/leaf", "md5"),
    ]

    reused = server.metric("bunraku_catalogs_total", outcome="reused")
    commit = site.push({"modules/app/files/one": "2"})
    after = static_catalog(node)
    assert (after["code_id"], after["metadata"]["/one"]["checksum"]["value"]) == (commit, sha256("2"))
    assert server.metric("bunraku_catalogs_total", outcome="reused") == reused + 1
    assert server.stored("catalogs", "node.test")[0]["code_id"] == commit
    assert "metadata" not in post_catalog(node, "node.test").json()

    def get(route, code_id, accept=BYTES):
        return node.get(f"{V3}/{route}", params={"environment": "production", "code_id": code_id}, headers=accept)

    for code_id, text in ((before["code_id"], "1"), (commit, "2")):
        assert get("static_file_content/modules/app/files/one", code_id).text == text
        assert get("file_content/modules/app/one", code_id).text == text
        assert get("file_metadata/modules/app/one", code_id, {}).json()["checksum"]["value"] == sha256(text)
    assert get("static_file_content/modules/app/files/one", "0" * 40).status_code == 410
    assert get("file_metadata/modules/app/one", "0" * 40, {}).status_code == 410
    assert get("static_file_content/modules/app/files/one", "../production").status_code == 400
    for path in ("data/common.yaml", ".git/config", "modules/app/manifests/init.pp"):
        assert get(f"static_file_content/{path}", commit).status_code == 403

    (site.environments / "production/modules/app/files/one").write_text("by hand")
    assert static_catalog(node)["metadata"]["/one"]["checksum"]["value"] == sha256("by hand")
    site.push({"environment.conf": "static_catalogs = false"})
    assert "metadata" not in static_catalog(node)


def signed(service, event, payload):
    body = json.dumps(payload).encode()
    if service == "github form":
        body = urlencode({"payload": body}).encode()
    signature = hmac.digest(SECRET.encode(), body, "sha256").hex()
    headers = {
        "github": {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"},
        "gitea": {"X-Gitea-Event": event, "X-Gitea-Signature": signature},
        "gitlab": {"X-Gitlab-Event": event, "X-Gitlab-Token": SECRET},
    }
    return {"content": body, "headers": headers[service.split()[0]]}


@pytest.mark.parametrize("service", ["github", "github form", "gitea", "gitlab"])
def test_a_webhook_needs_its_signature(served, service):
    _, server, _ = served
    tag = signed(service, "Push Hook" if service == "gitlab" else "push", {"ref": "refs/tags/v1"})
    assert "Nothing to deploy" in server.anonymous.post("/bunraku/v1/webhook", **tag).text
    *_, proof = tag["headers"]
    for wrong in ("", tag["headers"][proof][:-1], "é".encode()):
        forged = tag | {"headers": tag["headers"] | {proof: wrong}}
        assert server.anonymous.post("/bunraku/v1/webhook", **forged).status_code == 403
    for payload in ([], {"ref": 1}, {"ref": "refs/heads/a\0"}):
        odd = signed(service, "Push Hook" if service == "gitlab" else "push", payload)
        assert server.anonymous.post("/bunraku/v1/webhook", **odd).status_code == 400


@pytest.mark.scenario
def test_a_push_is_deployed_and_a_deleted_branch_removed(served):
    site, server, node = served

    def send(*hook):
        assert server.anonymous.post("/bunraku/v1/webhook", **signed(*hook)).status_code == 202

    site.repository.commit({"manifests/site.pp": "}"}, "feature/x")
    send("github", "push", {"ref": "refs/heads/feature/x"})
    (refused,) = eventually(
        lambda: [each for each in server.admin.get("/bunraku/v1/deploys").json() if each["failure"]]
    )
    assert (refused["branch"], refused["commit"], refused["deployed"]) == ("feature/x", None, None)

    site.repository.commit({"manifests/site.pp": SITE, "data/common.yaml": "word: pushed"}, "feature/x")
    send("github", "push", {"ref": "refs/heads/feature/x", "repository": {"clone_url": "/elsewhere"}})
    eventually(lambda: "feature_x" in site.names())
    assert notices(post_catalog(node, "node.test", environment="feature_x")) == {"data": "pushed"}

    site.repository.commit({"manifests/site.pp": "}"}, "feature/x")
    send("gitlab", "Push Hook", {"ref": "refs/heads/feature/x"})
    eventually(lambda: "The last deploy of feature_x failed" in server.command("deploy", "--list").stdout)

    site.repository.delete("feature/x")
    send("gitea", "delete", {"ref": "feature/x", "ref_type": "branch"})
    eventually(lambda: site.names() == ["production"])
    assert SECRET not in server.log


@pytest.mark.scenario
@pytest.mark.needs("stock", "isolated")
@pytest.mark.parametrize("agent", ["puppet", "bunraku"])
def test_an_agent_gets_its_catalogs_files_when_a_deploy_lands_in_its_run(tmp_path, agent):
    site, out = Site(tmp_path, FILES), tmp_path / "out"
    manifest = f"""
        exec {{ '{BUNRAKU} deploy production {" ".join(site.flags)}': }}
        -> file {{ '{out}': source => 'puppet:///modules/app/tree/', recurse => true, purge => true }}
        -> file {{ '{tmp_path}/one': source => 'puppet:///modules/app/one' }}
    """
    (site.repository.path / "modules/app/files/tree/link").symlink_to("..")
    old = site.push({"manifests/site.pp": manifest, "modules/app/files/tree/ü +%20/deep": "1"})
    changes = {"one": "2", "tree/leaf": "2", "tree/new": "2", "tree/leaf.bak": None, "tree/ü +%20/deep": None}
    new = site.repository.commit({f"modules/app/files/{name}": text for name, text in changes.items()})
    with running_server(tmp_path / "data", "--environmentpath", site.environments) as server:
        command = [BUNRAKU, "agent", f"--data-dir={tmp_path}/agent", f"--server=localhost:{server.port}"]
        if agent == "puppet":
            folders = [
                f"--{name}dir={tmp_path / name}" for name in ("conf", "var", "ssl", "code", "log", "run", "public")
            ]
            command = [
                "puppet",
                "agent",
                *folders,
                "--keylength=2048",
                "--server=localhost",
                f"--serverport={server.port}",
            ]
        for commit, text, names in (
            (old, "1", ["leaf", "leaf.bak", "link", "ü +%20"]),
            (new, "2", ["leaf", "link", "new"]),
        ):
            variables = os.environ | {"LC_ALL": "C.UTF-8"}
            ran = subprocess.run(
                [*command, "--test", "--certname=node.test"], capture_output=True, text=True, env=variables
            )
            assert ran.returncode == 2, ran.stdout + ran.stderr
            assert ((tmp_path / "one").read_text(), (out / "leaf").read_text()) == (text, text)
            assert [name for name in sorted(os.listdir(out)) if commit == old or name[0] != "ü"] == names
            assert commit in [report["code_id"] for report in server.stored("reports", "node.test")]


@pytest.mark.cluster
@pytest.mark.needs("postgresql")
def test_every_server_converges(tmp_path):
    site = Site(tmp_path, FILES)

    def start(name, repository=site.repository.path):
        flags = ["--certname", name, "--database-url", database, "--control-repo", repository]
        return running_server(tmp_path / name, *flags, "--environmentpath", tmp_path / f"{name}-environments")

    def states():
        listed = json.loads(first.command("deploy", "--list", "--json").stdout)
        return {each["environment"]: [(one["commit"], one["state"]) for one in each["servers"]] for each in listed}

    with private_postgres() as database, start("a") as first:
        assert first.command("deploy", "production").returncode == 0
        write_files(tmp_path, {"b/ca/ca_key.pem": (tmp_path / "a/ca/ca_key.pem").read_text()})
        (tmp_path / "b/ca/ca_key.pem").chmod(0o600)
        with start("b", tmp_path / "link") as second:
            node, old = second.enrol("node.test"), site.repository.first
            eventually(lambda: states() == {"production": [(old, "current"), (None, "failed")]})
            asked = {"environment": "production", "code_id": old}
            assert node.get(f"{V3}/static_file_content/modules/app/files/one", params=asked).status_code == 503
            (tmp_path / "link").symlink_to(site.repository.path)
            eventually(lambda: states() == {"production": [(old, "current")] * 2})

            new = site.repository.commit({"data/common.yaml": "word: second"})
            site.repository.commit({}, "feature")
            assert second.command("deploy", "--all").returncode == 0
            eventually(lambda: states()["production"] == [(new, "current")] * 2 and len(states()["feature"]) == 2)

            site.repository.delete("feature")
            assert first.command("deploy", "feature").returncode == 0
            assert first.command("deploy", "production", "--rollback").returncode == 0
            eventually(lambda: states() == {"production": [(old, "current")] * 2})
            assert notices(post_catalog(node, "node.test")) == {"data": "first"}
            assert not (tmp_path / "b-environments/feature").is_symlink()

            # A deploy that is not told of the database is not undone, and spreads.
            site.flags[-1] = str(tmp_path / "a-environments")
            newest = site.push({})
            eventually(lambda: static_catalog(node)["code_id"] == newest)


@pytest.mark.scenario
def test_an_operator_deploys_and_rolls_back_from_another_host(tmp_path, monkeypatch):
    site = Site(tmp_path, FILES)
    flags = ["--environmentpath", site.environments, "--control-repo", site.repository.path]
    with running_server(tmp_path / "data", *flags) as server:
        monkeypatch.setenv("SUDO_USER", "ops")
        assert server.command("deploy", "production").returncode == 0
        monkeypatch.setenv("BUNRAKU_TOKEN", server.token("ci", "operator"))
        deploy = partial(bunraku, "deploy", "production", *server.remote_flags[:4])
        second = site.repository.commit({"data/common.yaml": "word: second"})
        assert deploy()[:2] == (0, f"production: deployed {second[:12]}\n")
        assert deploy("--rollback").status == 0 and site.read("data/common.yaml") == "word: first"
        broken = site.repository.commit({"manifests/site.pp": "class {"})
        failed = deploy()
        assert failed.status == 1 and "site.pp:1" in failed.err and "site.pp:1" in deploy("--list").out
        monkeypatch.setenv("BUNRAKU_TOKEN", server.token("board", "viewer"))
        assert server.command("deploy", "typo", "--rollback").returncode == 1
        assert "typo" not in server.command("deploy", "--list").stdout
        listed = deploy("--list").out
        assert site.repository.first[:12] in listed and "site.pp" not in listed
        entries = server.admin.get("/bunraku/v1/audit", params={"subject": "production"}).json()
        assert [(each["actor"], each["action"], each["detail"]) for each in entries] == [
            ("ops", "deploy", f"deployed {site.repository.first}"),
            ("ci", "deploy", f"deployed {second}"),
            ("ci", "rollback", f"rolled back {site.repository.first}"),
            ("ci", "deploy", f"failed {broken}"),
        ]
