import json
import os
import signal
import subprocess

import pytest

from bunraku_agent.providers import TYPES
from bunraku_catalog.types import TYPE_NAMES
from support import BUNRAKU
from support.server import eventually

RELOAD = "exec { 'reload': command => \"echo reloaded >>${d}/log\", refreshonly => true }"


def test_every_known_type_has_a_provider_but_those_left_to_their_modules():
    of_modules = {"firewall", "firewallchain", "scheduled_task", "selmodule", "zfs", "zone", "zpool"}
    assert TYPES.keys() == TYPE_NAMES - {"stage"} - of_modules


def test_order_containment_refresh_and_failure(node):
    outcome = node.apply("""
        define say() { exec { $title: command => "echo ${title} >>${d}/log" } }
        class config { file { "${d}/conf": content => 'x' } }
        class daemon { exec { 'restart': command => "echo restart >>${d}/log", refreshonly => true } }
        say { 'second': require => Say['first'] }
        say { 'first': }
        include daemon, config
        Say['second'] -> Class['config'] ~> Class['daemon']
        exec { 'false': } -> say { 'never': } -> say { 'nor this': }
    """)
    assert (outcome.status, node.read("log")) == (6, "first\nsecond\nrestart\n")
    assert outcome.having("failed") == {"Exec[false]"}
    assert outcome.having("skipped") == {"Exec[never]", "Exec[nor this]"}


def test_each_resource_that_is_evaluated_has_a_time_of_its_own(node):
    (node.d / "tree").mkdir()
    (node.d / "tree/stray").touch()
    outcome = node.apply("""
        file { "${d}/tree": ensure => directory, recurse => true, purge => true }
        exec { 'false': } -> notify { 'never': }
    """)
    times = {name: each["evaluation_time"] for name, each in outcome.report["resource_statuses"].items()}
    assert times["Notify[never]"] is None
    assert all(times[name] > 0 for name in ("Exec[false]", f"File[{node.d}/tree]", f"File[{node.d}/tree/stray]"))


def test_noop_changes_nothing_and_reports_what_is_pending(node):
    outcome = node.apply(f"file {{ \"${{d}}/a\": content => 'x' }} ~> {RELOAD}", "--noop")
    assert (outcome.status, node.names()) == (0, [])
    assert outcome.having("out_of_sync") == {f"File[{node.d}/a]"}
    assert outcome.report["noop_pending"]
    assert "Would have triggered 'refresh'" in outcome.output


@pytest.mark.parametrize(
    ("flags", "made"), [(["--tags", "One,two"], ["a", "b"]), (["--tags", "file", "--skip_tags", "one"], ["b", "c"])]
)
def test_tags(node, flags, made):
    node.apply('file { default: ensure => file; "${d}/a": tag => one; "${d}/b": tag => two; "${d}/c":; }', *flags)
    assert node.names() == made


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("user { 'root': provider => ldap }", "User[root]: 'provider' must be one of useradd"),
        ("service { 'x': provider => systemd, enable => manual, noop => true }", "'enable' must be one of true"),
        ("package { 'x': provider => fink, noop => true }", "'provider' must be one of apt"),
        ("package { '--force': provider => apt }", "does not start with '-'"),
        ("notify { x: audit => message }", "cannot audit the type notify"),
        ("file { '/x': mode => '0999' }", "'mode' must be octal"),
        ("file { '/x': backup => 'nowhere' }", "the title of a filebucket"),
        ("exec { 'true': schedule => 'nowhere' }", "could not find schedule 'nowhere'"),
        ('cron { x: command => "a\\n* * * * * b" }', "'command' must be one line"),
        ("cron { x: command => a, hour => 24 }", "'hour' must be from 0 to 23"),
        ("host { x: ip => '1.2.3' }", "an IPv4 or IPv6 address"),
        ("augeas { x: changes => 'set onlyapath' }", "each with all its arguments"),
        ("file_line { x: path => '/x', line => a, match => '(' }", "a regular expression"),
        ("file_line { x: path => '/x', line => a, encoding => hex }", "the name of an encoding"),
        ("resources { package: purge => true }", "a type that can be purged"),
        ("file { '/x': content => Deferred('upcase', [a]), mode => bad }", "'mode' must be octal"),
        (
            "exec { a: command => 'true' } -> exec { b: command => 'true' } -> Exec[a]",
            "(Exec[a] => Exec[b] => Exec[a])",
        ),
    ],
)
def test_a_bad_catalog_is_refused_before_anything_changes(node, code, message):
    outcome = node.apply(f'file {{ "${{d}}/first": ensure => file }} {code}')
    assert message in outcome.output
    assert (outcome.status, node.names()) == (1, [])


@pytest.mark.needs("ruby")
def test_an_unknown_type_is_refused_by_name(node):
    outcome = node.apply('file { "${d}/first": ensure => file } zfs { [a, b]: }')
    assert "zfs: 2, such as Zfs[a]" in outcome.output
    assert (outcome.status, node.names()) == (1, [])


@pytest.mark.parametrize(("flags", "delivered"), [(["--no-keep-refreshes"], []), ([], ["reloaded"])])
@pytest.mark.parametrize("obstacle", ["gate", "tags"])
def test_a_refresh_for_a_skipped_receiver(node, flags, delivered, obstacle):
    code = f"""
        class daemon {{ {RELOAD} }}
        include daemon
        file {{ "${{d}}/conf": content => 'x' }} ~> Class['daemon']
        exec {{ 'false': creates => "${{d}}/open" }} -> Class['daemon']
    """
    node.write("log", "")
    node.apply(code, *flags, *(["--tags", "file"] if obstacle == "tags" else []))
    node.write("open", "")
    assert node.apply(code, "--noop", *flags).status == 0
    assert (node.read("conf"), node.read("log")) == ("x", "")
    node.apply(code, *flags)
    node.apply(code, *flags)
    assert node.read("log").split() == delivered


def start(node, code, *flags):
    command = [BUNRAKU, "apply", "--data-dir", node.data_dir, "-e", node.manifest(code), *flags]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_a_kept_refresh_outlives_a_kill(node):
    code = f"""
        file {{ "${{d}}/conf": content => 'x', notify => Exec['reload'] }}
        exec {{ "touch ${{d}}/killed; kill -9 \\$PPID": creates => "${{d}}/killed" }}
        {RELOAD}
    """
    with start(node, code) as process:
        assert process.wait() == -signal.SIGKILL
    assert node.names() == ["conf", "killed"]
    assert node.apply(code).status == 2
    assert node.read("log") == "reloaded\n"


def test_a_change_that_failed_owes_no_refresh(node):
    node.apply(f"file {{ \"${{d}}/no/conf\": content => 'x' }} ~> {RELOAD}")
    assert node.apply(RELOAD).status == 0


def test_a_kill_in_mid_write_leaves_the_old_content(node, web):
    node.write("conf", "old")
    fifo = node.d / "hold"
    os.mkfifo(fifo)

    def answer(request):
        if request.command == "GET":
            request.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 900000\r\n\r\n" + b"n" * 300000)
            fifo.read_text()
        return 200, {"X-Checksum-Sha256": "0" * 64}, b""

    with start(node, f"file {{ \"${{d}}/conf\": source => 'http://127.0.0.1:{web(answer)}/x' }}") as process:
        (staged,) = eventually(lambda: [path for path in node.d.glob(".conf.*") if path.stat().st_size])
        process.kill()
    fifo.write_text("")
    assert node.read("conf") == "old"
    assert staged.stat().st_mode & 0o777 == 0o600


def test_sigterm_lets_the_command_finish_and_still_writes_the_report(node):
    os.mkfifo(node.d / "hold")
    command = "cd ${d}; touch started; cat hold; echo more output; touch finished"
    with start(node, f'exec {{ "{command}": provider => shell }} file {{ "${{d}}/later": ensure => file }}') as process:
        eventually((node.d / "started").exists)
        process.terminate()
        assert "cut short by SIGTERM" in process.stdout.read()
    assert (process.returncode, node.names()) == (1, ["hold", "started"])
    (node.d / "hold").write_text("")
    eventually((node.d / "finished").exists)
    assert json.loads((node.data_dir / "last_run_report.json").read_text())["status"] == "failed"


def test_drift_is_reported_as_corrective_and_new_code_is_not(node):
    assert not node.apply('file { "${d}/a": content => one }').report["corrective_change"]
    node.write("a", "drift")
    assert node.apply('file { "${d}/a": content => one }').report["corrective_change"]
    assert not node.apply('file { "${d}/a": content => two }').report["corrective_change"]


def test_a_schedule_is_remembered_and_damaged_state_is_said(node):
    code = 'exec { "echo ran >>${d}/log": schedule => daily }'
    assert [node.apply(code, *flags).status for flags in (["--noop"], [], [], ["--ignoreschedules"])] == [0, 2, 0, 2]
    (node.data_dir / "state.json").write_text("[")
    outcome = node.apply(code)
    assert (outcome.status, "state.json is damaged" in outcome.output) == (2, True)


def test_a_resource_waits_for_a_program_that_the_run_installs(node, monkeypatch):
    monkeypatch.setenv("PATH", f"{node.d}:{os.environ['PATH']}")
    outcome = node.apply("""
        package { 'a': provider => pip, command => "${d}/pip", ensure => absent }
        package { 'b': provider => pip, command => "${d}/never" }
        file { "${d}/pip": content => "#!/bin/sh\\necho []", mode => '0755' }
    """)
    assert outcome.having("failed") == {"Package[b]"}
    assert f"This host does not have {node.d}/never" in outcome.output


@pytest.mark.parametrize("noop", [[], ["--noop"]])
def test_secrets_stay_out_of_output_reports_and_state(node, noop):
    for name in ("file", "lines", "joined"):
        node.write(name, "old-hunter2\n")
    node.write("ini", "password = old-hunter2\n")
    outcome = node.apply(
        """
        $s = Sensitive('hunter2')
        file { "${d}/file": content => $s }
        file { "${d}/checked": content => $s, validate_cmd => 'cat %; false' }
        file { "${d}/fetched": source => Sensitive('/no/hunter2') }
        file { "${d}/web": source => 'http://user:hunter2@127.0.0.1:1/x' }
        exec { 'env': environment => ['A=1', Sensitive('B=hunter2')], logoutput => true }
        exec { 'missing': command => Sensitive('hunter2 x') }
        notify { 'n': message => [$s] }
        file_line { 'l': path => "${d}/lines", line => $s }
        ini_setting { 'i': path => "${d}/ini", setting => password, value => $s }
        concat_file { "${d}/joined": }
        concat_fragment { 'f': target => "${d}/joined", content => $s }
        """,
        "--show_diff",
        "--debug",
        *noop,
    )
    assert len(outcome.having("out_of_sync")) == 10
    kept = "".join(path.read_text() for path in node.data_dir.glob("*.json"))
    assert "hunter2" not in outcome.output + kept
    assert node.read("joined") == ("old-hunter2\n" if noop else "hunter2")


def test_a_manifest_on_standard_input_is_read_as_a_file_is(node):
    command = [BUNRAKU, "apply", "--data-dir", node.data_dir, "-"]
    strict = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}
    done = subprocess.run(command, input=b"# caf\xe9\nnotify { read: }", env=strict, capture_output=True)
    assert (done.returncode, b"Notice: read" in done.stdout) == (0, True)


def test_state_that_cannot_be_saved_does_not_stop_the_run(node):
    block = f"exec {{ 'mkdir -p {node.data_dir}/refreshes.json': }}"
    outcome = node.apply(f'{block} -> file {{ "${{d}}/conf": content => x }} ~> {RELOAD}')
    assert (outcome.status, "so one may be lost" in outcome.output, node.read("log")) == (2, True, "reloaded\n")


OWN_TYPE = """
from pathlib import Path
from bunraku.plugins import Change, Provider, resource_type

@resource_type("key")
class Own(Provider):
    def parse(self, given):
        self.name, self.key = given.text("name"), given.text("key")

    def read(self):
        return self.key and int(self.key.splitlines()[1])

    def plan(self, have):
        yield Change("place", {1}, Path("/a"), ["true" if self.name == "fine" else 1])
"""


def test_a_modules_type_spoils_no_report_and_shows_no_part_of_a_secret(node):
    node.write("m/lib/bunraku/types/own.py", OWN_TYPE)
    code = 'own { [fine, odd]:; keyed: key => Sensitive("BEGIN\\ncorrect horse battery\\nEND") }'
    outcome = node.apply(code, "--modulepath", node.d)
    assert (outcome.having("changed"), outcome.having("failed")) == ({"Own[fine]"}, {"Own[odd]", "Own[keyed]"})
    assert "ValueError" in outcome.output and "horse" not in outcome.output + json.dumps(outcome.report)


def test_an_attribute_for_another_provider_is_mentioned_only_when_debugging(node):
    code = "service { x: provider => base, enable => true }"
    plain = node.apply(code)
    assert (plain.status, "enable" in plain.output) == (0, False)
    assert "The base provider does not support 'enable'" in node.apply(code, "--debug").output
