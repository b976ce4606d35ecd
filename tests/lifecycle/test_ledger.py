"""What the ledger records, and how it survives crashes, damage and runs that overlap."""

import hashlib
import json
import signal
import subprocess

import pytest

from support import BUNRAKU

SECRET = "correct horse battery"


def test_it_records_origin_provider_and_dependencies(node):
    node.write("found", "theirs")
    node.apply("""
        class base { file { "${d}/dir": ensure => directory } }
        class app { file { inner: path => "${d}/dir/inner", content => x } }
        include base, app
        file { "${d}/found": mode => '0600' } -> Class[base]
        Class[app] -> notify { between: } -> exec { 'true': }
        file { "${d}/never": mode => '0600'; "${d}/unwanted": ensure => absent }
    """)
    seen = {name: (row["origin"], row["provider"], row["depends_on"]) for name, row in node.ledger.items()}
    assert seen == {
        "File[$d/found]": ("found", "posix", []),
        "File[$d/dir]": ("created", "posix", ["File[$d/found]"]),
        "File[$d/dir/inner]": ("created", "posix", ["File[$d/dir]"]),
        "Exec[true]": ("changed", "posix", ["File[$d/dir/inner]"]),
    }
    assert "created" in node.command("ledger", "show", "Class[App]").output


def test_only_a_change_writes_it(node):
    code = """
        class a { file { ["${d}/a1", "${d}/a2"]: content => x } }
        class b { file { "${d}/b": source => "${d}/../tree", recurse => true } }
        include a, b Class[a] -> Class[b] -> exec { 'true': refreshonly => true }
    """
    node.write("../tree/sub/leaf", "x")
    node.apply(code, "--noop")
    assert not (node.data_dir / "ledger.json").exists()
    assert node.apply(code).status == 2
    written = (node.data_dir / "ledger.json").stat()
    assert (node.apply(code).status, node.apply("", "--noop").status) == (0, 0)
    assert (node.data_dir / "ledger.json").stat().st_ino == written.st_ino
    assert written.st_mode & 0o777 == 0o600


def test_an_edge_between_classes_is_not_stored_for_each_pair(node):
    node.apply("""
        class a { Integer[1, 20].each |$n| { file { "${d}/a${n}": ensure => file } } }
        class b { Integer[1, 20].each |$n| { file { "${d}/b${n}": ensure => file } } }
        include a, b Class[a] -> Class[b]
    """)
    stored = json.loads((node.data_dir / "ledger.json").read_text())
    edges = [*stored["joints"].values(), *(entry["needs"] for entry in stored["entries"].values())]
    assert sum(map(len, edges)) == 40
    assert len(node.ledger["File[$d/b7]"]["depends_on"]) == 20


def test_what_noop_false_creates_in_a_noop_run_is_recorded(node):
    node.apply('file { "${d}/real": content => x, noop => false; "${d}/tried": content => x }', "--noop")
    assert {name: row["origin"] for name, row in node.ledger.items()} == {"File[$d/real]": "created"}


@pytest.mark.parametrize(("number", "left"), [(signal.SIGKILL, ["new"]), (signal.SIGTERM, [])])
def test_a_crash_errs_towards_removing_nothing(node, number, left):
    file = 'file { "${d}/new": content => x }'
    code = node.manifest(f"{file} -> exec {{ 'kill -{int(number)} $PPID; sleep 1': provider => shell }}")
    crashed = subprocess.run([BUNRAKU, "apply", "--data-dir", node.data_dir, "-e", code], capture_output=True)
    assert crashed.returncode in (1, -signal.SIGKILL)
    assert (node.apply(file).status, node.names()) == (0, ["new"])
    node.apply("", "--prune")
    assert node.names() == left


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-9], "is damaged"),
        (lambda text: text.replace('"created": true', '"created": "no"'), "is damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "has format 2"),
    ],
)
def test_an_unreadable_ledger_removes_nothing_and_is_left_as_it_is(node, spoil, message):
    node.apply('file { "${d}/old": content => x }')
    path = node.data_dir / "ledger.json"
    path.write_text(spoiled := spoil(path.read_text()))
    plain = node.apply('file { "${d}/new": content => x }')
    refused = [node.apply("", *flags) for flags in (["--prune"], ["--destroy", "--yes"])]
    assert [each.status for each in (plain, *refused)] == [2, 1, 1]
    assert all(message in each.output for each in (plain, *refused, node.command("ledger")))
    assert (node.names(), path.read_text()) == (["new", "old"], spoiled)


def test_without_its_key_nothing_is_known_to_be_unedited(node):
    node.apply('file { "${d}/old": content => x }')
    (node.data_dir / "ledger.key").unlink()
    node.apply("", "--prune")
    assert node.names() == ["old"]


def test_it_holds_no_secret_and_no_plain_digest_of_one(node):
    node.write("../tree/leaf", "x")
    node.apply(f"""
        $secret = Sensitive('{SECRET}')
        file {{ "${{d}}/key": content => $secret }}
        file {{ hidden: path => Sensitive("${{d}}/{SECRET}"), source => "${{d}}/../tree", recurse => true }}
        exec {{ run: command => Sensitive('echo {SECRET}') }}
        service {{ s: ensure => running, provider => base, start => 'true', status => Sensitive('test ! "{SECRET}"') }}
        host {{ h: ip => '192.0.2.1', comment => $secret, target => "${{d}}/hosts" }}
    """)
    stored = (node.data_dir / "ledger.json").read_text()
    digest = hashlib.sha256(SECRET.encode()).hexdigest()
    assert len(node.ledger) == 5 and SECRET not in stored and digest not in stored
    pruned = node.apply("", "--prune", "--verbose")
    assert SECRET not in pruned.output and digest not in pruned.output
    assert pruned.orphans["File[hidden]"] == "only a secret says where it is"
    assert node.names() == [SECRET, f"{SECRET}/leaf", "hosts"]


def test_a_run_inside_a_run_loses_neither_record(node):
    node.write("inner.pp", f"file {{ '{node.d}/inner': content => x }}")
    inner = f"{BUNRAKU} apply --data-dir {node.data_dir} {node.d}/inner.pp"
    assert (
        node.apply(f"""file {{ "${{d}}/outer": content => x }} -> exec {{ run: command => '{inner}' }}""").status == 2
    )
    assert {"File[$d/inner]", "File[$d/outer]"} < node.ledger.keys()


def test_forgetting_leaves_a_thing_for_good(node):
    node.apply('file { "${d}/old": content => x }')
    assert node.command("ledger", "forget", f"File[{node.d}/other]").status == 1
    assert node.command("ledger", "forget", f"File['{node.d}/old']").status == 0
    assert (node.apply("", "--prune").orphans, node.names()) == ({}, ["old"])
