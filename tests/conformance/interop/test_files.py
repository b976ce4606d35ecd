"""Plugins, files and environments."""

import hashlib
import json
import os
import re

import pytest

from conformance.interop.wire import BYTES, JSON, ODD_NAMES, PRODUCTION, V3, ok

pytestmark = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]


def paths_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_pluginsync_facts(rig):
    rig.applied("plugins").holds("custom_fact", "production-fact")
    rig.applied("plugins").holds("external_fact", "external-fact")


def test_pluginsync_type(rig):
    rig.applied("plugins").holds("custom_type", "made by a synced provider")


def test_pluginsync_function(rig):
    rig.applied("plugins").holds("deferred_function", "plugins.example.test")


def test_file_source(rig):
    agent = rig.applied("files")
    agent.holds("hello", "hello from production\n")
    agent.holds("base", "hello from the base module path\n")
    agent.holds("fallback", "hello from production\n")
    agent.holds("large", (rig.files / "large.bin").read_bytes())


def test_file_recursive(rig):
    agent = rig.applied("files")
    assert paths_in(agent.out / "tree") == [
        "empty",
        "sub",
        "sub/deep",
        "sub/deep/bottom.txt",
        "sub/middle.txt",
        "top.txt",
    ]
    assert paths_in(agent.out / "shallow") == ["empty", "skipped.bak", "sub", "top.txt"]
    agent.holds("tree/sub/deep/bottom.txt", "bottom\n")


def test_file_links(rig):
    agent = rig.applied("files")
    assert os.readlink(agent.out / "managed/link.txt") == "target.txt"
    assert not (agent.out / "followed/link.txt").is_symlink(), "links => follow made a link"
    agent.holds("followed/link.txt", "target")


def test_file_odd_names(rig):
    assert paths_in(rig.applied("files").out / "odd") == sorted(ODD_NAMES)
    for name in ODD_NAMES:
        rig.applied("files").holds(f"odd/{name}", name)


def test_file_checksums(rig):
    content = (rig.files / "large.bin").read_bytes()
    for kind in ("md5", "sha256", "sha512", "sha256lite"):
        path = f"{V3}/file_metadata/modules/wire/large.bin{PRODUCTION}&checksum_type={kind}"
        digest = hashlib.new(kind.removesuffix("lite"), content[:512] if kind.endswith("lite") else content).hexdigest()
        assert json.loads(ok(rig.node("a.example.test").request("GET", path, headers=JSON)))["checksum"] == {
            "type": kind,
            "value": f"{{{kind}}}{digest}",
        }
    for name in ("md5", "mtime"):
        rig.applied("files").holds(name, "hello from production\n")


def test_file_second_run_changes_nothing(rig):
    log = rig.applied("files").run("files", status=0).log
    assert "Notice: /File[" not in log, "plugins were fetched again"


def test_file_edit_is_served_at_once(rig):
    client = rig.node("a.example.test")
    for content in (b"one", b"two"):
        (rig.files / "edited.txt").write_bytes(content)
        metadata = ok(
            client.request(
                "GET", f"{V3}/file_metadata/modules/wire/edited.txt{PRODUCTION}&checksum_type=sha256", headers=JSON
            )
        )
        assert json.loads(metadata)["checksum"]["value"] == "{sha256}" + hashlib.sha256(content).hexdigest()
        assert (
            ok(client.request("GET", f"{V3}/file_content/modules/wire/edited.txt{PRODUCTION}", headers=BYTES))
            == content
        )


def test_file_missing_fails_one_resource(rig):
    agent = rig.applied("failing", 6)
    assert paths_in(agent.out) == ["present"]


def test_file_cannot_leave_the_mount(rig):
    private = rig.files.parent / "private.txt"
    for path in (
        "modules/wire/../private.txt",
        "modules/wire/%2e%2e/private.txt",
        "modules/wire/..%2fprivate.txt",
        "modules/wire/%252e%252e/private.txt",
        "plugins/../private.txt",
        f"modules/wire/{private}",
        f"plugins/{private}",
    ):
        for kind, headers in (("file_content", BYTES), ("file_metadata", JSON), ("file_metadatas", JSON)):
            reply = rig.node("a.example.test").request("GET", f"{V3}/{kind}/{path}{PRODUCTION}", headers=headers)
            leaked = b"PRIVATE" in reply.body or hashlib.sha256(private.read_bytes()).hexdigest().encode() in reply.body
            assert not leaked and (reply.status >= 400 or kind == "file_metadatas"), (
                f"{kind}/{path}: status {reply.status}"
            )


def test_filebucket_backup_and_get(rig):
    agent, old = rig.agent("bucket"), b"old \xff\x00 content\n"
    (agent.out / "replaced").write_bytes(old)
    agent.run("bucket").holds("replaced", "new\n")
    agent.puppet("filebucket", "restore", agent.out / "restored", hashlib.sha256(old).hexdigest(), "--remote", status=0)
    agent.holds("restored", old)


def test_environment_switch(rig):
    agent = rig.agent("moving").run("hello").run("hello", "--environment=staging")
    agent.holds("environment", "staging staging-fact")
    agent.holds("hello", "hello from staging\n")
    assert paths_in(agent.home / "var/lib") == ["facter", "facter/wire_staging.rb"]


def test_environment_unknown_falls_back(rig):
    """The server answers with a production catalog; the agent follows it there and syncs its plugins."""
    rig.agent("lost").run("plugins", "--environment=nowhere").holds("custom_fact", "production-fact")


def test_environment_unknown_in_strict_mode(rig):
    agent = rig.agent("strict").run("hello", "--environment=nowhere", "--strict_environment_mode", status=1)
    assert "nowhere" in re.search("(?m)^(Error|Warning).*", agent.log)[0]
    assert "hello strict" not in agent.log


def test_environment_names(rig):
    client = rig.node("a.example.test")
    listing = json.loads(ok(client.request("GET", f"{V3}/environments", headers=JSON)))
    assert sorted(listing["environments"]) == ["production", "staging"]
    for name, status in (("nowhere", 404), ("..%2Fenvironments%2Fstaging", 400)):
        reply = client.request("GET", f"{V3}/file_content/modules/wire/hello.txt?environment={name}", headers=BYTES)
        assert reply.status == status, f"status for the environment {name}"
