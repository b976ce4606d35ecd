"""Keys, and single values."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from conformance.https import openssl
from support import PROJECT
from support.analysis import bunraku, git
from support.compiling import Site
from support.server import BUNRAKU


def test_keygen_keeps_the_private_key_private_and_overwrites_nothing(home):
    git(".", "init", "--quiet")
    assert bunraku("secret", "keygen").status == 0
    private = Path("keys/private_key.pkcs7.pem")
    assert private.stat().st_mode & 0o777 == 0o600
    assert "private" not in git(".", "status", "--porcelain", "--untracked-files")
    before = private.read_bytes()
    Path("keys/public_key.pkcs7.pem").unlink()
    assert "never overwritten" in bunraku("secret", "keygen").err
    assert private.read_bytes() == before and not Path("keys/public_key.pkcs7.pem").exists()


def test_any_bytes_come_back_and_encrypting_needs_no_private_key(repo):
    def piped(action, data):
        return subprocess.run([BUNRAKU, "secret", action], input=data, capture_output=True, check=True).stdout

    os.rename("keys/private_key.pkcs7.pem", "aside")
    value = piped("encrypt", data := bytes(range(256)))
    assert "--pkcs7-private-key" in repo.secret("decrypt", "-s", value.decode(), status=1).err
    os.rename("aside", "keys/private_key.pkcs7.pem")
    assert piped("decrypt", value) == data


def test_the_compiler_reads_each_form(repo):
    data = "\n".join([repo.value("één", "-l", "a"), repo.value("two\nlines", "-l", "b", "-o", "block"), ""])
    hiera = "{version: 5, hierarchy: [{name: all, path: common.eyaml, lookup_key: eyaml_lookup_key}]}"
    site = Site(repo.top).write({"hiera.yaml": hiera, "data/common.eyaml": data})
    assert site.value("[lookup('a'), lookup('b')]") == ["één", "two\nlines"]
    repo.file.write_text(data)
    assert repo.clear() == "a: één\nb: |\n  two\n  lines\n"


def test_eyamls_settings_name_the_keys(repo):
    os.rename("keys", "elsewhere")
    (repo.top / "home/.eyaml").mkdir()
    lines = [f"pkcs7_{kind}_key: elsewhere/{kind}_key.pkcs7.pem\n" for kind in ("private", "public")]
    (repo.top / "home/.eyaml/config.yaml").write_text("".join(lines))
    assert repo.secret("decrypt", "-s", repo.value("x")).out == "x"


def test_a_certificate_with_no_name_and_the_serial_zero(repo):
    request = "req -x509 -new -subj / -set_serial 0 -key keys/private_key.pkcs7.pem -out keys/public_key.pkcs7.pem"
    openssl(*request.split())
    assert repo.secret("decrypt", "-s", repo.value("x")).out == "x"


@pytest.mark.parametrize(
    ("text", "words"),
    [("plain", "holds no ENC"), ("a: 1\nb: ENC[PKCS7,MIIB]", ":2: this value cannot"), ("ENC[PKCS7,MI", "cut short")],
)
def test_what_cannot_be_decrypted_is_an_error(repo, text, words):
    assert words in repo.secret("decrypt", "-s", text, status=1).err


@pytest.mark.interop
@pytest.mark.needs("eyaml")
@pytest.mark.parametrize("maker", [["eyaml", "createkeys"], [BUNRAKU, "secret", "keygen"]])
def test_eyaml_and_bunraku_read_each_others_keys_and_files(home, maker):
    def eyaml(*words):
        return subprocess.run(["eyaml", *words], capture_output=True, check=True, text=True).stdout

    subprocess.run(maker, capture_output=True, check=True)
    clear = "# note\na: DEC::PKCS7[één]!\nb: >\n  DEC::PKCS7[two\nlines]!\n"
    Path("clear").write_text(clear)
    Path("theirs.eyaml").write_text(eyaml("encrypt", "-e", "clear"))
    assert bunraku("secret", "decrypt", "-e", "theirs.eyaml").out == clear
    Path("ours.eyaml").write_text(bunraku("secret", "encrypt", "-e", "clear").out)
    assert eyaml("decrypt", "-e", "ours.eyaml") == clear
    assert bunraku("secret", "rotate", ".").status == 0
    assert eyaml("decrypt", "-e", "theirs.eyaml") == clear


@pytest.mark.scenario
def test_the_page_prints_what_it_says(home):
    page = (PROJECT / "docs/secrets.md").read_text()
    sessions = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    examples = re.findall(r"(?m)^\$ (.*\n)((?:[^$].*\n)*)", sessions)
    variables = os.environ | {"PATH": f"{os.path.dirname(BUNRAKU)}:{os.environ['PATH']}"}
    assert len(examples) == 8
    for command, shown in examples:
        printed = subprocess.check_output(command, shell=True, env=variables, stderr=subprocess.STDOUT, text=True)
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed), printed
    hiera = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1].replace("/etc/bunraku/eyaml", "keys")
    site = Site(home).write({"hiera.yaml": hiera, "data/common.eyaml": Path("data/common.eyaml").read_text()})
    assert site.value("lookup('db::token')") == "battery staple"
