"""Types that need no root, on files of the test's own."""

import ctypes.util
import hashlib
import os
from datetime import datetime

import pytest

from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.file.modes import wanted_mode
from bunraku_agent.providers.schedule import Schedule
from bunraku_agent.providers.setup import Setup
from bunraku_agent.settings import RunSettings
from bunraku_agent.transaction.preparation import lone_context
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from support.server import write_files

EDITS = {
    "host": (
        "host { 'db': ip => '192.0.2.9', target => $f } host { 'old': ensure => absent, target => $f }",
        "192.0.2.1 db d # why\n\n# note\n192.0.2.2 old\n",
        "192.0.2.9\tdb\td\t# why\n\n# note\n",
    ),
    "mailalias": (
        "mailalias { 'ops': recipient => [a, '|run x'], target => $f }"
        "mailalias { kept: recipient => [x, y], target => $f }",
        "ops: one,\n  two\nkept: x,\n\ty\n",
        'ops: a,"|run x"\nkept: x,\n\ty\n',
    ),
    "sysctl": ("sysctl { 'a.b': val => 2, target => $f }", "a.b = 1\n; a.b = 3\n", "a.b=2\n; a.b = 3\n"),
    "sshkey": (
        "sshkey { 'h@rsa': key => 'BB', target => $f }",
        "h,alias ssh-rsa AA note\nh ssh-ed25519 CC\n",
        "h,alias ssh-rsa BB note\nh ssh-ed25519 CC\n",
    ),
    "ssh_authorized_key": (
        "ssh_authorized_key { 'k': key => 'BB', options => ['command=\"a, b\"'], target => $f }",
        "no-pty ssh-rsa AA k\nssh-rsa CC\n",
        'command="a, b" ssh-rsa BB k\nssh-rsa CC\n',
    ),
    "mount": (
        "mount { '/no where': ensure => defined, options => ro, target => $f }",
        "/dev/x /no\\040where ext4\n",
        "/dev/x\t/no\\040where\text4\tro\t0\t0\n",
    ),
    "file_line": (
        "file_line { a: path => $f, line => 'a=2', match => '^a=\\h$' }"
        "file_line { b: path => $f, line => b, after => '^a' }",
        "a=1\n\nz\n",
        "a=2\nb\n\nz\n",
    ),
    "ini_setting": (
        "ini_setting { a: path => $f, section => s, setting => a, value => 2 }"
        "ini_setting { b: path => $f, section => t, setting => b, value => 3 }",
        "[s]\n a=1\n",
        "[s]\n a=2\n\n[t]\nb = 3\n",
    ),
    "ini_subsetting": (
        "ini_subsetting { a: path => $f, setting => 'A', subsetting => '-b',"
        "insert_type => before, insert_value => '-c' }",
        "A = '-a -c'\n",
        "A = '-a -b -c'\n",
    ),
    "yumrepo": (
        "yumrepo { base: target => $f, descr => 'Base', enabled => true, proxy => absent, gpgkey => \"x\\n y\" }"
        "yumrepo { old: target => $f, ensure => absent }",
        "[base]\nbaseurl=a\n  b\nproxy=p\nenabled=0\n[old]\nname=Old\n",
        "[base]\nbaseurl=a\n  b\nenabled=True\nname=Base\ngpgkey=x\n y\n",
    ),
}


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "windows"])
@pytest.mark.parametrize("kind", EDITS)
def test_an_edit_touches_only_its_own_lines_and_then_settles(node, kind, mark, newline):
    code, before, after = EDITS[kind]
    node.write("real", mark + before.replace("\n", newline))
    (node.d / "real").chmod(0o640)
    (node.d / "link").symlink_to("real")
    outcomes = [node.apply('$f = "${d}/link" ' + code) for _ in range(2)]
    assert [each.status for each in outcomes] == [2, 0], outcomes
    assert node.read("real") == mark + after.replace("\n", newline)
    assert (node.d / "real").stat().st_mode & 0o777 == 0o640


def test_bytes_that_are_not_utf8_survive_an_edit_and_a_log(node):
    (node.d / "f").write_bytes(b"caf\xe9\n")
    outcome = node.apply('file_line { x: path => "${d}/f", line => x } -> exec { "cat ${d}/f": logoutput => true }')
    assert (outcome.status, (node.d / "f").read_bytes()) == (2, b"caf\xe9\nx\n")
    assert "caf\\xe9" in outcome.output


def test_a_diff_breaks_lines_at_newlines_only(node):
    node.write("f", "one\fpage\n")
    assert "\n-one\fpage\n+two\n" in node.apply('file { "${d}/f": content => "two\\n" }', "--show_diff").output


def test_a_secret_path_stays_out_of_the_titles_of_what_is_below_it(node):
    node.write("hunter2/leaf", "")
    node.write("hunter3/leaf", "")
    outcome = node.apply("""
        file { tree: path => Sensitive("${d}/hunter2"), recurse => true, mode => '0600' }
        tidy { old: path => Sensitive("${d}/hunter3"), recurse => true, rmdirs => true }
        concat_file { whole: path => Sensitive("${d}/hunter4") } concat_fragment { a: target => whole, content => x }
    """)
    assert (node.names(), node.read("hunter4")) == (["hunter2", "hunter2/leaf", "hunter4"], "x")
    assert len(outcome.having("changed")) == 5
    assert "hunter" not in outcome.output + "".join(path.read_text() for path in node.data_dir.glob("*.json"))


def test_a_concat_with_a_secret_path_fills_the_file_that_is_declared(node):
    outcome = node.apply("""
        file { own: path => Sensitive("${d}/a"), mode => '0600' }
        concat_file { whole: path => Sensitive("${d}/a") } concat_fragment { a: target => whole, content => x }
    """)
    assert (outcome.status, node.read("a")) == (2, "x")


def test_a_tidy_resolves_only_the_paths_of_other_files(node):
    outcome = node.apply("""
        tidy { $d: matches => none, recurse => 1 }
        file { "${d}/token": content => x }
        -> file { copy: path => Deferred(join, [[$d, '/copy']]), content => Deferred('file', ["${d}/token"]) }
    """)
    assert (outcome.status, node.read("copy")) == (2, "x")


def test_a_tree_is_copied_purged_and_backed_up(node, tmp_path):
    write_files(tmp_path, {"modules/m/files/tree/a": "new\n", "modules/m/files/tree/sub/b": "b"})
    for name in ("t/a", "t/stray/x", "t/own", "t/spared.keep"):
        node.write(name, f"{name}\n")
    code = """
        file { "${d}/t": source => 'puppet:///modules/m/tree', recurse => true, purge => true, force => true,
               ignore => '*.keep', mode => '0640', backup => puppet }
        file { "${d}/t/own": }
    """
    outcome = node.apply(code, "--modulepath", tmp_path / "modules", "--show_diff")
    assert node.names() == ["t", "t/a", "t/own", "t/spared.keep", "t/sub", "t/sub/b"]
    assert (node.d / "t/sub").stat().st_mode & 0o777 == 0o750
    assert "-t/a\n+new\n" in outcome.output
    assert {path.read_text() for path in node.data_dir.glob("clientbucket/**/contents")} == {"t/a\n", "t/stray/x\n"}
    assert node.apply(code, "--modulepath", tmp_path / "modules").status == 0


def test_a_purge_never_goes_through_a_link(node):
    node.write("outside/precious", "")
    node.write("t/stray", "")
    (node.d / "t/link").symlink_to("../outside")
    node.apply('file { "${d}/t": recurse => true, purge => true, force => true, links => follow }')
    assert node.names() == ["outside", "outside/precious", "t"]


@pytest.mark.parametrize(
    "purge", ['file { "${d}/t": recurse => true, purge => true }', 'tidy { "${d}/t": recurse => true }']
)
def test_a_purge_spares_a_file_whose_path_is_still_deferred(node, purge):
    node.write("t/kept", "")
    node.write("t/stray", "")
    code = purge + 'file { kept: path => Deferred(join, [["${d}/t/", kept]]) }'
    node.apply(code, "--no-preprocess-deferred")
    assert node.names() == ["t", "t/kept"]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ("content => new, validate_cmd => 'grep -q old %'", "refused the new content"),
        ("source => 'puppet:///modules/m/../../../etc/passwd'", "only puppet:///modules/MODULE/PATH"),
        (f"source => '/etc/passwd', checksum_value => '{'0' * 64}'", "does not have the expected checksum"),
        ("content => new, backup => remote", "needs a server"),
    ],
)
def test_a_write_that_is_stopped_leaves_the_file_and_nothing_else(node, attributes, message):
    node.write("a b", "old")
    outcome = node.apply(f'filebucket {{ remote: path => false }} file {{ "${{d}}/a b": {attributes} }}')
    assert message in outcome.output
    assert (outcome.status, node.names(), node.read("a b")) == (4, ["a b"], "old")


@pytest.mark.parametrize("advertises", [True, False])
def test_a_web_source_is_followed_by_its_content(node, web, advertises):
    body = [b"one"]

    def answer(request):
        return 200, {"X-Checksum-Sha256": hashlib.sha256(body[0]).hexdigest()} if advertises else {}, body[0]

    code = f"file {{ \"${{d}}/a\": source => 'http://127.0.0.1:{web(answer)}/a' }}"
    assert [node.apply(code).status, node.apply(code).status] == [2, 0]
    body[0] = b"two"
    assert (node.apply(code).status, node.read("a")) == (2, "two")


@pytest.mark.parametrize(
    ("mode", "current", "is_directory", "wanted"),
    [
        ("0640", 0, True, 0o750),
        ("go-w,o=u", 0o622, False, 0o606),
        ("a+X", 0o600, False, 0o600),
        ("g+s,+t", 0, True, 0o3000),
    ],
)
def test_modes(mode, current, is_directory, wanted):
    assert wanted_mode(mode, current, is_directory) == wanted


def test_tidy_keeps_a_directory_that_holds_something_newer(node):
    for name in ("t/busy/new", "t/busy/old", "t/idle/old"):
        node.write(name, "")
    for name in ("t/busy/old", "t/busy", "t/idle/old", "t/idle"):
        os.utime(node.d / name, (0, 0))
    node.apply("tidy { \"${d}/t\": recurse => true, rmdirs => true, age => '1w', type => mtime }")
    assert node.names() == ["t", "t/busy", "t/busy/new"]


def test_exec_does_not_wait_for_what_it_leaves_running_and_a_timeout_ends_it_all(node):
    os.mkfifo(node.d / "hold")
    outcome = node.apply("""
        exec { 'daemon': command => "cat ${d}/hold &" }
        exec { 'slow': command => 'sleep 600 | cat', timeout => 0.2 }
    """)
    (node.d / "hold").write_text("")
    assert (outcome.having("changed"), outcome.having("failed")) == ({"Exec[daemon]"}, {"Exec[slow]"})


def test_concat_reads_fragments_as_ruby_does(node):
    node.apply("""
        concat_file { "${d}/a": format => yaml; "${d}/b": format => json }
        concat_fragment { a: target => "${d}/a", content => "mac: 52:54:00:12:34:56\\nsize: 1,000" }
        concat_fragment { b: target => "${d}/b", content => '{"k": 1 /* one */}' }
    """)
    assert node.read("a") == "---\nmac: 52:54:00:12:34:56\nsize: 1000\n"
    assert node.read("b") == '{"k":1}'


@pytest.mark.parametrize(
    ("format", "fragments", "message"),
    [
        ("json", """one: content => '{"a": 1}'; two: content => '{"a": true}'""", "different values for 'a'"),
        ("json", """one: content => '{"a": 1}'; two: content => '[1]'""", "all are hashes, or all are arrays"),
        ("json", "one: content => '{'", "Concat_fragment[one] is not JSON"),
        ("yaml", "one: content => 'a: :b'", "Ruby symbol"),
        ("plain", 'one: source => "${d}/none"', "Could not retrieve"),
        ("plain", "one: content => a, order => 1; two: content => b, order => last", "both numbers and text"),
    ],
)
def test_a_concat_that_cannot_be_assembled_fails_and_keeps_its_file(node, format, fragments, message):
    # Puppet keeps the file too, and prints an error, but counts the run as a success.
    node.write("a", "old")
    outcome = node.apply(f"""
        concat_file {{ f: path => "${{d}}/a", format => {format} }}
        concat_fragment {{ default: target => f; {fragments} }}
    """)
    assert (outcome.status, message in outcome.output, node.read("a")) == (4, True, "old")


def test_concat_without_create_empty_file_removes_what_would_be_empty(node):
    node.write("empty", "old")
    code = """
        concat_file { ["${d}/empty", "${d}/full"]: create_empty_file => false; "${d}/kept": }
        concat_fragment { a: target => "${d}/empty", content => ''; b: target => "${d}/full", content => b }
    """
    assert [node.apply(code).status, node.apply(code).status, node.names()] == [2, 0, ["full", "kept"]]


def test_concat_refuses_fragments_that_disagree(node):
    code = """
        concat_file { "${d}/a": format => json, force => FORCE }
        concat_fragment { default: target => "${d}/a"; one: content => '{"k": 1}'; two: content => '{"k": 2}' }
    """
    assert "different values for 'k'" in node.apply(code.replace("FORCE", "false")).output
    assert node.names() == []
    node.apply(code.replace("FORCE", "true"))
    assert node.read("a") == '{"k":1}'


@pytest.mark.skipif(not ctypes.util.find_library("augeas"), reason="needs libaugeas")
def test_augeas_shows_its_diff_under_noop_and_leaves_nothing_behind(node):
    node.write("vars", "A=1\n")
    code = "augeas { x: lens => 'Shellvars.lns', incl => \"${d}/vars\", changes => 'set A 2' }"
    assert "-A=1\n+A=2" in node.apply(code, "--noop", "--show_diff").output
    assert (node.names(), node.read("vars")) == (["vars"], "A=1\n")
    assert [node.apply(code).status, node.apply(code).status, node.read("vars")] == [2, 0, "A=2\n"]
    assert "Can not find lens" in node.apply(code.replace("Shellvars", "Nothing")).output


@pytest.mark.parametrize(
    ("given", "now", "last", "due"),
    [
        ({"range": "22:00 - 2", "weekday": "Fri"}, "2026-01-03 01:00", "2020-01-01", True),
        ({"range": "22:00 - 2", "weekday": "Sat"}, "2026-01-03 01:00", "2020-01-01", False),
        ({"range": ["1 - 2", "4 - 5"]}, "2026-01-03 03:00", "2020-01-01", False),
        ({"period": "daily", "repeat": 4}, "2026-01-03 07:00", "2026-01-03 00:30", True),
        ({"period": "daily"}, "2026-01-03 00:10", "2026-01-02 23:50", False),
        ({"period": "daily", "periodmatch": "number"}, "2026-01-03 00:10", "2026-01-02 23:50", True),
        ({"period": "never", "periodmatch": "number"}, "2026-01-03 00:10", "2020-01-01", False),
    ],
)
def test_schedules(given, now, last, due):
    context = lone_context(
        Setup(settings=RunSettings(), log=None, facts={}, sources=None, ruby=None, at_exit=None), None
    )
    schedule = Schedule(Resource(Reference("Schedule", "s"), given, []), Attributes(given), context)
    assert schedule.allows(datetime.fromisoformat(now), datetime.fromisoformat(last).timestamp()) == due
