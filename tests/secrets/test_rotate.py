"""`secret rotate`."""

import errno
import os
from pathlib import Path

import pytest

from bunraku.commands.eyaml import rotation

PRIVATE = Path("keys/private_key.pkcs7.pem")


@pytest.fixture
def data(repo):
    Path("nodes").mkdir()
    block = repo.value("one", "-l", "a", "-o", "block")
    repo.file.write_bytes(f"\ufeff# ENC[PKCS7,abcd]\n{block}\nb: ENC[GPG,abcd]\n".replace("\n", "\r\n").encode())
    Path("nodes/web.yaml").write_text(repo.value("two", "-l", "a"))
    Path("nodes/same.yaml").symlink_to("web.yaml")
    return [repo.file, Path("nodes/web.yaml")]


def clear(repo, files):
    return [repo.secret("decrypt", "-f", file).out for file in files]


def test_files_get_the_new_key_and_the_old_one_is_kept(repo, data):
    before, texts, key, old = repo.file.read_bytes(), clear(repo, data), PRIVATE.read_bytes(), repo.value("x")
    assert "GPG values" in repo.secret("rotate", ".").err
    assert clear(repo, data) == texts and PRIVATE.read_bytes() != key
    assert repo.file.read_bytes().count(b"\r\n") == before.count(b"\r\n") == repo.file.read_bytes().count(b"\n")
    (kept,) = Path("keys").glob("retired-*/private_key.pkcs7.pem")
    assert repo.secret("decrypt", "-s", old, "--pkcs7-private-key", kept).out == "x"
    assert [each.stat().st_mode & 0o777 for each in (PRIVATE, kept)] == [0o600, 0o600]
    assert repo.secret("decrypt", "-s", repo.value("y")).out == "y"


@pytest.mark.parametrize("bad", ["a: ENC[PKCS7,MIIBabcd]", r'a: "ENC[PKCS7,MIIB\nabcd]"'])
def test_one_value_that_cannot_be_read_stops_it_all(repo, data, bad):
    Path("nodes/zebra.yaml").write_text(bad)
    before = repo.files()
    assert "zebra.yaml:1" in repo.secret("rotate", ".", status=1).err
    assert repo.files() == before


def test_no_values_is_no_reason_to_change_the_keys(repo):
    before = repo.files()
    assert "no PKCS7 value" in repo.secret("rotate", ".", status=1).err
    assert repo.files() == before


def test_a_write_that_fails_puts_the_others_back(repo, data, monkeypatch):
    def rewrite(path, content, real=rotation.rewrite):
        if path == PRIVATE:
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        real(path, content)

    before = repo.files()
    monkeypatch.setattr(rotation, "rewrite", rewrite)
    assert "No space" in repo.secret("rotate", ".", status=1).err
    assert repo.files() == before


@pytest.mark.scenario
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("writes", [1, 3, 4])
def test_a_rotation_that_is_killed_is_finished_by_the_next(repo, data, writes):
    texts, key = clear(repo, data), PRIVATE.read_bytes()
    if (child := os.fork()) == 0:
        real, done = rotation.rewrite, []

        def rewrite(*arguments):
            done.append(real(*arguments))
            if len(done) == writes:
                os._exit(9)

        try:
            rotation.rewrite = rewrite
            repo.secret("rotate", ".")
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    assert "Finishing" in repo.secret("rotate", ".").err
    assert clear(repo, data) == texts
    assert [each.read_bytes() for each in Path("keys").glob("*/private_key.pkcs7.pem")] == [key]
