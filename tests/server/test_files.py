import hashlib
import os
import shutil

import pytest

from support.server import PRODUCTION, V3, back_up, bucket_url

TREE = "modules/greeting/tree"


@pytest.fixture(scope="module")
def get(server):
    client = server.enrol("files.test")
    return lambda kind, path, **options: client.get(f"{V3}/{kind}/{path}", params=PRODUCTION | options)


@pytest.fixture
def folder(site, request):
    """An empty folder that is served as modules/greeting/NAME."""
    path = site / "environments/production/modules/greeting/files" / request.node.originalname
    path.mkdir(exist_ok=True)
    return path


def source(path):
    return f"modules/greeting/{str(path).partition('/files/')[2]}"


def listed(reply):
    assert reply.status_code == 200, reply.text
    return {entry["relative_path"]: entry for entry in reply.json()}


def test_metadata_and_content(get, site):
    assert get("file_content", "modules/greeting/hello.txt").content == b"hello"
    assert get("file_metadata", "modules/greeting/hello.txt").json() == {
        "path": f"{site}/environments/production/modules/greeting/files/hello.txt",
        "relative_path": None,
        "links": "manage",
        "owner": os.geteuid(),
        "group": os.getegid(),
        "mode": 0o644,
        "checksum": {"type": "sha256", "value": "{sha256}" + hashlib.sha256(b"hello").hexdigest()},
        "type": "file",
        "destination": None,
    }


@pytest.mark.parametrize("kind", ["md5", "md5lite", "sha1", "sha224", "sha256lite", "sha384", "sha512"])
def test_checksum_kinds_and_a_large_file(get, folder, kind):
    content = hashlib.shake_128(kind.encode()).digest(600_000)
    (folder / "large").write_bytes(content)
    digest = hashlib.new(kind.removesuffix("lite"), content[:512] if "lite" in kind else content).hexdigest()
    reply = get("file_metadata", source(folder / "large"), checksum_type=kind)
    assert reply.json()["checksum"]["value"] == f"{{{kind}}}{digest}"
    assert get("file_content", source(folder / "large")).content == content


def test_an_edit_that_keeps_size_and_time_is_seen(get, site):
    file = site / "environments/production/modules/greeting/scripts/run.sh"
    before, times = get("file_metadata", "scripts/greeting/run.sh").json()["checksum"], file.stat()
    file.write_text("fun")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert get("file_metadata", "scripts/greeting/run.sh").json()["checksum"] != before


def test_recursion(get):
    assert list(listed(get("file_metadatas", TREE))) == ["."]
    assert list(listed(get("file_metadatas", TREE, recurse=True))) == [".", "old.bak", "sub", "top.txt", "sub/deep.txt"]
    assert list(listed(get("file_metadatas", TREE, recurse=True, recurselimit=1, ignore="*.bak"))) == [
        ".",
        "sub",
        "top.txt",
    ]
    assert list(listed(get("file_metadatas", TREE, recurse=True, ignore=["s\\ub", "o*"]))) == [".", "top.txt"]
    assert get("file_metadatas", TREE, recurse=True, max_files=4).status_code == 200
    assert "max_files" in get("file_metadatas", TREE, recurse=True, max_files=3).json()["message"]


def test_pluginsync_merges_modules_and_the_first_wins(get):
    plugins = listed(get("file_metadatas", "plugins", recurse=True, links="follow"))
    assert plugins.keys() == {".", "facter", "facter/shared.rb", "facter/other.rb"}
    assert plugins["facter/shared.rb"]["checksum"]["value"].endswith(hashlib.sha256(b"from greeting").hexdigest())
    assert get("file_content", "plugins/facter/shared.rb").text == "from greeting"
    assert get("file_content", "plugins/facter/other.rb").text == "other"
    facts = listed(get("file_metadatas", "pluginfacts", recurse=True, source_permissions="use"))
    assert facts["external.sh"]["mode"] == 0o755
    assert list(listed(get("file_metadatas", "plugins", recurse=True, environment="bare"))) == ["."]


def test_a_module_with_faulty_metadata_is_not_served(get, site):
    module = site / "environments/production/modules/faulty"
    for name in ("files/a.txt", "lib/facter/faulty.rb"):
        (module / name).parent.mkdir(parents=True)
        (module / name).write_text("text")
    paths = ("modules/faulty/a.txt", "plugins/facter/faulty.rb")
    assert [get("file_content", path).status_code for path in paths] == [200, 200]
    (module / "metadata.json").write_text('{"name": "example-faulty"}')
    assert [get("file_content", path).status_code for path in paths] == [404, 404]
    shutil.rmtree(module)  # Other tests share the site, and their compiles would warn of it.


def test_links_are_managed_or_followed(get, folder):
    (folder / "link").symlink_to("../hello.txt")
    managed = listed(get("file_metadatas", source(folder), recurse=True))["link"]
    followed = listed(get("file_metadatas", source(folder), recurse=True, links="follow"))["link"]
    assert (managed["type"], managed["destination"], followed["type"]) == ("link", "../hello.txt", "file")
    assert managed["checksum"] == followed["checksum"]


def test_a_link_out_of_the_code_is_described_but_not_followed(get, folder, site):
    (folder / "out").symlink_to(site / "outside.txt")
    (folder / "up").symlink_to(site)
    assert get("file_metadata", source(folder / "out")).json()["checksum"]["value"] is None
    assert get("file_metadata", source(folder / "out"), links="follow").status_code == 403
    assert get("file_metadatas", source(folder), recurse=True, links="follow").status_code == 403
    for kind in ("file_content", "file_metadata", "file_metadatas"):
        assert get(kind, source(folder / "up/outside.txt")).status_code == 403
    assert get("file_content", source(folder / "out")).status_code == 403


def test_what_cannot_be_served_is_named(get, folder):
    for name, make, cause in [
        ("loop", lambda path: path.symlink_to("."), "never ends"),
        ("dangling", lambda path: path.symlink_to("gone"), "symlink to nothing"),
        ("pipe", os.mkfifo, "not a file"),
    ]:
        make(folder / name)
        assert cause in get("file_metadatas", source(folder), recurse=True, links="follow").json()["message"]
        assert get("file_content", source(folder / name)).status_code in (400, 404)
        (folder / name).unlink()


def test_a_links_target_that_is_not_utf8_is_named(get, folder):
    os.symlink(b"caf\xe9", folder / "link")
    assert "link is not UTF-8" in get("file_metadata", source(folder / "link")).json()["message"]


def test_extra_mounts(get, server):
    assert get("file_content", "extra/notes.txt").text == "notes"
    assert get("file_content", "private/key.txt").text == "for files.test"
    assert server.enrol("nosy.test").get(f"{V3}/file_content/private/key.txt", params=PRODUCTION).status_code == 404


@pytest.mark.parametrize("secret", ["ca/ca_key.pem", "ssl/private_keys/puppet.pem", "bunraku.db", "server.json"])
def test_no_mount_serves_the_servers_secrets(get, secret):
    assert get("file_content", "everything/data/ssl/certs/ca.pem").status_code == 200
    assert get("file_content", f"everything/data/{secret}").status_code == 403
    assert get("file_metadatas", "everything/data", recurse=True).status_code == 403


@pytest.mark.parametrize(
    ("path", "options", "status", "cause"),
    [
        ("modules/greeting/%2e%2e/private.txt", {}, 400, "'..'"),
        ("modules/greeting/%252e%252e/private.txt", {}, 404, "Could not find"),
        ("modules/greeting//etc/passwd", {}, 404, "Could not find"),
        (f"modules/greeting/{'x' * 5000}", {}, 404, "Could not find"),
        ("modules/absent/hello.txt", {}, 404, "Could not find"),
        ("greeting/hello.txt", {}, 404, "no mount 'greeting'"),
        ("modules", {}, 400, "module's name"),
        ("modules/greeting/hello.txt", {"environment": "nowhere"}, 404, "nowhere"),
        ("modules/greeting/hello.txt", {"environment": "bad-name"}, 400, "bad-name"),
        ("modules/greeting/hello.txt", {"checksum_type": "crc"}, 400, "checksum_type"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refusals(get, path, options, status, cause):
    reply = get("file_metadata", path, **options)
    assert reply.status_code == status
    assert cause in reply.json()["message"]


@pytest.mark.parametrize("algorithm", ["md5", "sha256"])
def test_a_node_reads_only_its_own_backups(server, algorithm):
    owner, other, content = server.enrol("owner.test"), server.enrol("nosy.test"), b"\xff\x00" + algorithm.encode()
    assert owner.head(bucket_url(content, "/etc/motd", algorithm)).status_code == 404
    assert [back_up(owner, content, algorithm=algorithm).status_code for _ in range(2)] == [200, 200]
    assert owner.head(bucket_url(content, "/etc/motd", algorithm)).status_code == 200
    assert owner.head(bucket_url(content, "/etc/other", algorithm)).status_code == 404
    url = bucket_url(content, algorithm=algorithm)
    assert owner.get(url).content == server.admin.get(url).content == content
    assert (other.get(url).status_code, other.head(url).status_code) == (404, 404)


def test_claiming_a_checksum_does_not_reveal_the_file(server):
    back_up(server.enrol("owner.test"), b"a secret")
    nosy = server.enrol("nosy.test")
    claim = nosy.put(bucket_url(b"a secret"), content=b"a guess", headers={"Content-Type": "application/octet-stream"})
    assert claim.status_code == 400
    back_up(nosy, b"mine")
    diff = f"{bucket_url(b'mine')}&diff_with={hashlib.sha256(b'a secret').hexdigest()}"
    assert (nosy.get(bucket_url(b"a secret")).status_code, nosy.get(diff).status_code) == (404, 404)


def test_two_backups_are_compared(server):
    owner = server.enrol("owner.test")
    back_up(owner, b"same\nold\n")
    back_up(owner, b"same\nnew\n")
    other = hashlib.sha256(b"same\nnew\n").hexdigest()
    assert owner.get(bucket_url(b"same\nold\n") + f"&diff_with={other}").text.endswith(" same\n-old\n+new\n")
