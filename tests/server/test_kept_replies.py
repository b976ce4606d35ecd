"""A reply about files is kept, and no change to them is ever missed by the next request."""

import mmap
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from bunraku_compiler import watch
from bunraku_compiler.watch import Watch, WatchedDisk
from bunraku_server.files.kept import KeptReplies, KeptReply
from support import PROJECT
from support.server import V3, write_files

CODE = {
    "modules/a/files/motd": "one",
    "modules/a/files/tree/sub/deep": "deep",
    "modules/a/lib/facter/a.rb": "a",
    "modules/b/manifests/init.pp": "",
    "other/a/files/motd": "other",
    "targets/one": "one",
    "targets/two": "two",
}
QUESTIONS = [
    ("file_metadata/modules/a/motd", {"source_permissions": "use"}),
    ("file_metadata/modules/a/link", {"links": "follow"}),
    ("file_metadata/modules/a/link", {}),
    ("file_metadata/modules/a/new/file", {}),
    ("file_metadatas/modules/a/tree", {"recurse": "true"}),
    ("file_metadatas/plugins", {"recurse": "true", "links": "follow"}),
    ("file_metadatas/pluginfacts", {"recurse": "true"}),
]


def relink(link, target):
    link.with_name("next").symlink_to(target)
    link.with_name("next").rename(link)


def edit_keeping_times(file):
    before = file.stat()
    file.write_text("x" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_through_a_new_hard_link(root):
    os.link(root / "modules/a/files/motd", root.parent / "alias")
    (root.parent / "alias").write_text("two")


def next_release(root):
    release = Path(shutil.copytree(root, root.with_name("second"), symlinks=True))
    return write_files(release, {"modules/a/files/motd": "two"})


def swap_folders(root):
    release = next_release(root)
    root.rename(root.with_name("old"))
    release.rename(root)


def swap_the_folder_above(root):
    above = root.parent.rename(root.parent.with_suffix(".old"))
    shutil.copytree(above, root.parent, symlinks=True)
    (root / "modules/a/files/motd").write_text("two")


CHANGES = {
    "an edit that keeps size and times": lambda root: edit_keeping_times(root / "modules/a/files/motd"),
    "an edit of a plugin": lambda root: edit_keeping_times(root / "modules/a/lib/facter/a.rb"),
    "an edit of a link's target": lambda root: edit_keeping_times(root / "targets/one"),
    "an edit through a hard link": edit_through_a_new_hard_link,
    "a file renamed over another": lambda root: (root / "targets/two").rename(root / "modules/a/files/motd"),
    "a mode": lambda root: (root / "modules/a/files/motd").chmod(0o600),
    "a removal": lambda root: (root / "modules/a/files/tree/sub/deep").unlink(),
    "a file deep in a tree": lambda root: write_files(root, {"modules/a/files/tree/sub/more": ""}),
    "a file that was absent": lambda root: write_files(root, {"modules/a/files/new/file": ""}),
    "a module's first plugin": lambda root: write_files(root, {"modules/b/lib/b.rb": ""}),
    "the first external fact": lambda root: write_files(root, {"modules/b/facts.d/b.txt": ""}),
    "a new module": lambda root: write_files(root, {"modules/c/lib/c.rb": ""}),
    "faulty metadata": lambda root: write_files(root, {"modules/a/metadata.json": '{"name": "a"}'}),
    "a module path": lambda root: write_files(root, {"environment.conf": "modulepath = other"}),
    "a file's link": lambda root: relink(root / "modules/a/files/link", "../../../targets/two"),
    "a link that another leads through": lambda root: relink(root.with_name("current"), next_release(root)),
    "swapped folders": swap_folders,
    "a swapped folder above": swap_the_folder_above,
}


@pytest.fixture
def release(site, tmp_path):
    """An environment's name and folder. It is deployed as a link to a link."""
    root = write_files(tmp_path / "releases/first", CODE)
    (root / "modules/a/files/link").symlink_to("../../../targets/one")
    root.with_name("current").symlink_to("first")
    link = site / f"environments/kept_{uuid.uuid4().hex}"
    link.symlink_to(root.with_name("current"))
    yield link.name, root
    link.unlink()


@pytest.fixture(scope="module")
def client(server):
    return server.enrol("kept.test")


def answers(client, environment, **more):
    replies = [client.get(f"{V3}/{path}", params={"environment": environment} | own | more) for path, own in QUESTIONS]
    return [(reply.status_code, reply.json()) for reply in replies]


@pytest.mark.parametrize("change", CHANGES)
def test_the_next_request_sees(client, release, change):
    environment, root = release
    before = answers(client, environment)
    assert answers(client, environment) == before
    CHANGES[change](root)
    after = answers(client, environment)
    assert after != before
    assert after == answers(client, environment, never="asked before")


def test_a_reply_is_kept_until_a_flush_and_is_still_counted(server, client, release):
    """A write through a memory map makes no event until the file is closed, which shows that the reply was kept."""
    environment, root = release
    route = f"{V3}/file_metadata/{{path:path}}"
    with (root / "modules/a/files/motd").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        server.admin.delete("/puppet-admin-api/v1/environment-cache").raise_for_status()
        before = answers(client, environment)
        absences = server.metric("bunraku_requests_total", route=route, status="404")
        mapped[:] = b"two"
        assert answers(client, environment) == before
        assert server.metric("bunraku_requests_total", route=route, status="404") == absences + 1
        server.admin.delete("/puppet-admin-api/v1/environment-cache").raise_for_status()
        assert answers(client, environment) != before


def test_a_kept_reply_goes_only_to_those_who_may_have_it(server, site, client):
    write_files(site, {"private/kept.test/own.txt": "own"})
    url = f"{V3}/file_metadata/private/own.txt?environment=production"
    callers = client, server.enrol("stranger.test"), server.anonymous
    assert [caller.get(url).status_code for caller in callers * 2] == [200, 404, 403] * 2
    assert client.get(url, headers={"Accept": "text/html"}).status_code == 406


def watching(path):
    watched = Watch()
    watched.add(str(path), with_entries=True)
    assert not watched.has_changed()
    return watched


def test_a_change_beside_the_way_does_not_count(tmp_path):
    watched = watching(write_files(tmp_path, {"code/file": ""}) / "code")
    write_files(tmp_path, {"log": "line"})
    assert not watched.has_changed()


@pytest.mark.host
def test_a_change_that_is_lost_in_an_overflow_counts(tmp_path):
    watched = watching(tmp_path / "absent")
    with (tmp_path / "a").open("wb", 0) as one, (tmp_path / "b").open("wb", 0) as other:
        for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
            one.write(b".")
            other.write(b".")
    (tmp_path / "absent").touch()
    assert watched.has_changed()


@pytest.mark.host
def test_a_mount_counts(tmp_path):
    script = f"""if True:
        import subprocess
        from bunraku_compiler.watch import Watch
        watched = Watch()
        watched.add({str(tmp_path)!r}, with_entries=True)
        assert not watched.has_changed()
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", {str(tmp_path)!r}], check=True)
        assert watched.has_changed()
    """
    subprocess.run([PROJECT / "tests/conformance/bin/isolated", sys.executable, "-c", script], check=True)


def is_kept(path):
    replies = KeptReplies()
    batch = replies.current()
    disk = WatchedDisk(batch.watch)
    disk.kind(str(path))
    batch.keep("key", KeptReply(response=None, route=None), 0, disk)
    return replies.find("key") is not None


def test_what_cannot_be_watched_is_not_kept(tmp_path, monkeypatch):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "silent").symlink_to("/proc/uptime")  # Like a file on NFS, it changes without an event.
    assert is_kept(tmp_path)
    assert not is_kept(tmp_path / "loop")
    assert not is_kept(tmp_path / "silent")
    monkeypatch.setattr(watch, "_MOST_WATCHES", 2)
    assert not is_kept(tmp_path)
