"""`secret edit`."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.server import BUNRAKU, eventually


@pytest.fixture
def before(repo):
    lines = [
        "# Write DEC::PKCS7[text]! to get ENC[PKCS7,abcd]",
        "# | a comment like the preamble",
        repo.value("hunter2", "-l", "a") + "  # why",
        "",
        repo.value("first\nsecond", "-l", "b", "-o", "block"),
        f'c: "pre {repo.value("swordfish")} post"',
        "d: '[ok]!'\n",
    ]
    repo.file.write_text(text := "\n".join(lines))
    return text


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_what_changed_is_encrypted_again(repo, before, mark, newline):
    repo.file.write_bytes(data := (mark + before.replace("\n", newline)).encode())
    repo.file.chmod(0o640)
    assert "Nothing changed" in repo.edit('touch "$1"').err and repo.file.read_bytes() == data
    assert "1 value" in repo.edit('sed -i s/hunter2/hunter3/ "$1"').err
    old, new = data.split(b"\n"), repo.file.read_bytes().split(b"\n")
    assert [line[:3] for line, other in zip(new, old, strict=True) if line != other] == [b"a: "]
    assert f"a: hunter3  # why{newline}" in repo.clear()
    repo.edit('sed -i s/second/third/ "$1"')
    assert [len(line) for line in repo.file.read_bytes().split(b"\n")] == list(map(len, old))
    assert "DEC::PKCS7[first\nthird]!" in repo.secret("decrypt", "-e", repo.file).out
    assert repo.file.stat().st_mode & 0o777 == 0o640 and repo.holding("hunter") == []


def test_a_block_that_is_indented_anew_and_a_value_that_is_copied(repo, before):
    script = r"""sed -i -e 's/^b: >/x:\n    b: >/; s/^  DEC/      DEC/' -e '/^a:/{p;s/^a:/again:/}' "$1" """
    assert "1 value" in repo.edit(script).err
    assert "again: hunter2" in repo.clear() and "    b: |\n      first\n      second\n" in repo.clear()


def test_a_new_file_through_a_link_with_the_public_key_alone(repo):
    os.rename("keys/private_key.pkcs7.pem", "aside")
    repo.file.symlink_to("real.eyaml")
    repo.edit("""echo 'a: DEC::PKCS7[one]!' >> "$1" """)
    repo.edit("""printf 'b: DEC::PKCS7[]!\\nc: "Hello [you]!"\\n' >> "$1" """, "--no-decrypt")
    os.rename("aside", "keys/private_key.pkcs7.pem")
    assert repo.file.is_symlink() and repo.clear() == '---\na: one\nb: \nc: "Hello [you]!"\n'


@pytest.mark.parametrize("text", ["a]!b", "a\r\nb", "DEC::PKCS7[x"])
def test_a_value_that_no_marker_can_hold_stays_encrypted(repo, text):
    repo.file.write_text(line := repo.value(text, "-l", "a") + "\n")
    assert "Left encrypted: 1 value" in repo.edit("""echo 'b: 1' >> "$1" """).err
    assert repo.file.read_text() == line + "b: 1\n"


@pytest.mark.parametrize(
    ("added", "then", "words"),
    [
        ("e: DEC::PKCS7[letmein]", "", "line 13: this marker does not end"),
        ("e: DEC::PKCS7[letmein]\nf: DEC::PKCS7[x]!", "", "line 13: this marker does not end"),
        ("e: DEC:PKCS7[letmein]!", "", "would be saved in clear"),
        ("e: dec::pkcs7[letmein]", "", "would be saved in clear"),
        ("e: DEC::PKCS7[a]!letmein]!", "", "would be saved in clear"),
        ("e: DEC::GPG[letmein]!", "", "only PKCS7"),
        ("e: DEC::PKCS7[letmein]!\n f: g: h", "", "line 14: this is not valid YAML"),
        ("e: DEC::PKCS7[letmein]!", "exit 3", "status 3"),
        ("e: DEC::PKCS7[letmein]!", "touch -c common.eyaml; echo >> common.eyaml", "changed the file meanwhile"),
    ],
)
def test_an_edit_that_cannot_be_saved_is_kept_encrypted(repo, before, added, then, words):
    error = repo.edit(f"""echo '{added}' >> "$1"; cp "$1" "$1~"; {then}""", status=1).err
    assert words in error and "letmein" not in error
    assert repo.file.read_text().rstrip() == before.rstrip()
    assert repo.holding("letmein") == repo.holding("hunter2") == []
    assert added in repo.secret("decrypt", "--file", re.search(r"--file (.*)", error)[1]).out


def test_files_that_cannot_be_edited_are_refused_first(repo, before):
    assert "nothing is left" in repo.edit(': > "$1"', status=1).err
    repo.file.write_bytes(before.encode("utf-16"))
    assert "UTF-8" in repo.edit("touch ran", status=1).err
    repo.file.write_text(before)
    repo.secret("keygen", "--pkcs7-private-key", "other", "--pkcs7-public-key", "other.pub")
    assert "is not the public key of" in repo.edit("touch ran", "--pkcs7-public-key", "other.pub", status=1).err
    assert "common.eyaml:3: this value cannot" in repo.edit("touch ran", "--pkcs7-private-key", "other", status=1).err
    assert not Path("ran").exists()


@pytest.mark.scenario
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_clear_text(repo, before, number):
    repo.editor("""echo 'e: DEC::PKCS7[letmein]!' >> "$1"; touch ready; exec sleep 60""")
    pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([BUNRAKU, "secret", "edit", repo.file], start_new_session=True, **pipes) as process:
        eventually(Path("ready").exists)
        assert repo.holding("hunter2")
        (os.killpg if number == signal.SIGKILL else os.kill)(process.pid, number)
        error = process.communicate()[1]
    eventually(lambda: not os.listdir(repo.top / "memory"))
    assert repo.holding("hunter2") == [] and repo.file.read_text() == before
    assert number == signal.SIGKILL or b"kept, encrypted" in error


@pytest.mark.scenario
def test_a_terminal_is_offered_the_editor_again(repo, before):
    repo.editor(
        """if grep -q letmein "$1"; then sed -i '$s/$/!/' "$1"; else echo 'e: DEC::PKCS7[letmein]' >> "$1"; fi"""
    )
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as typing, open(terminal) as stdin:
        typing.write(b"\n")
        subprocess.run([BUNRAKU, "secret", "edit", repo.file], stdin=stdin, capture_output=True, check=True)
    assert "e: letmein" in repo.clear()


@pytest.mark.scenario
@pytest.mark.needs("vim")
def test_vim_keeps_no_copy_whatever_its_settings_say(repo, before, monkeypatch):
    settings = "set nocompatible backup undofile backupskip= backupdir=~ undodir=~ directory=~ viminfo='9,<9,/9"
    (repo.top / "home/.vimrc").write_text(settings)
    (repo.top / "typed").write_text("/hunter\nyy:s/2]/3]/\n:wq\n")
    monkeypatch.setenv("EDITOR", f"vim -T dumb -s {repo.top / 'typed'}")
    subprocess.run([BUNRAKU, "secret", "edit", repo.file], input=b"", capture_output=True, check=True, timeout=60)
    assert "a: hunter3" in repo.clear()
    assert os.listdir(repo.top / "home") == [".vimrc"]
