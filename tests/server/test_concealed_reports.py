"""Real agents apply catalogs with eyaml values. Nothing that the server keeps, logs or hands on may have one."""

import hashlib
import json
import os
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest

from conformance.tools import puppet8
from support import BUNRAKU
from support.eyaml import encrypted_hiera
from support.faults import given
from support.server import eventually, post_catalog, write_files

NAME = "a.test"
SECRETS = {"password": "marzipan-17", "older": "liquorice-23", "word": "nougat-42"}
PRELUDE = "$password = lookup(password) $older = lookup(older) $word = lookup(word) Exec { path => '/usr/bin:/bin' }"
ONCE = "--onetime", "--no-daemonize", "--verbose", "--show_diff"
TABLES = "select name from sqlite_master where type = 'table'"
SLOWEST = "select slowest from report_bodies"
PROCESSOR = """
import json
from pathlib import Path
from bunraku.plugins import report_processor

@report_processor
def keep(report):
    Path("{folder}", report["transaction_uuid"]).write_text(json.dumps(report))
"""
EVERYTHING = """
    file { "${d}/secret": content => "password=${password}\\n", mode => '0600' }
    file { "${d}/new": content => $password }
    file { "${d}/plain": content => "visible\\n" }
    file { "${d}/copy": source => "${d}/secret" }
    notify { 'told': message => "the password is ${password}" }
    notify { 'with path': message => $password, withpath => true }
    output('key', $password)
    output('colour', 'teal')
    notify { 'greeting': message => 'good morning' }
    exec { 'log in': command => "sh -c 'echo ${password}; echo ${password} | rev; exit 1'" }
    exec { 'lost': command => "/no/such/${password}" }
    exec { 'plain': command => "sh -c 'echo out of toner; exit 3'" }
    exec { "sh -c 'sleep 0.3; exit 2' [${word}]": } -> notify { 'never': }
    define wrapper() { notify { 'inside': } }
    wrapper { $word: tag => $older }
    file { "${d}/${word}": ensure => directory, recurse => true, purge => true }
    ~> exec { "true ${word}": refreshonly => true }
    file { "${d}/missing/${word}": content => 'x' }
    file { "${d}/unowned": ensure => file, owner => $password }
    concat { 'assembled': path => "${d}/assembled" }
    concat::fragment { 'part': target => 'assembled', content => "${password}\\n" }
    file { 'edited': path => "${d}/edited", content => "fresh\\n" }
    -> file_line { 'key': path => "${d}/edited", line => "key=${older}" }
    ini_setting { 'token': path => "${d}/app.ini", section => 'a', setting => 'token', value => $password }
    -> ini_setting { 'colour': path => "${d}/app.ini", section => 'a', setting => 'colour', value => 'red' }
"""


class Site:
    """A server with every kind of processor, and one node."""

    def __init__(self, serve, folder, agent, modules):
        self.folder, self.agent, self.d = folder, agent, folder / "d"
        self.handed = folder / "handed"
        for each in (self.d, self.handed):
            each.mkdir()
        files = encrypted_hiera(folder, **SECRETS)
        files["lib/bunraku/reports/keep.py"] = PROCESSOR.format(folder=self.handed)
        write_files(folder, {"settings.toml": 'reports = ["store", "log", "keep"]\nlog_level = "debug"'})
        flags = "--config", folder / "settings.toml", "--basemodulepath", modules, "--puppet-version", "7"
        self.server = serve("", *flags, files=files)
        self.runs = 0

    def deploy(self, code):
        write_files(self.folder, {"code/production/manifests/site.pp": f"$d = '{self.d}' {PRELUDE}\n{code}"})

    def run(self, code, *flags):
        """Gives what the agent printed."""
        self.deploy(code)
        if self.agent == BUNRAKU:
            own = ["--data-dir", self.folder / "node", "--key-type", "ec"]
        else:
            places = ("conf", "var", "ssl", "code", "log", "run", "public")
            own = [*(f"--{name}dir={self.folder}/node/{name}" for name in places), "--keylength=2048", "--color=false"]
        command = [self.agent, "agent", *ONCE, "--certname", NAME, "--server", "localhost", *own, *flags]
        command += ["--serverport", str(self.server.port)]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300)
        self.runs += 1
        given(len(self.server.stored("reports", NAME)) == self.runs, done.stdout)
        eventually(
            lambda: sum(map(os.path.getsize, self.handed.iterdir())) and len(os.listdir(self.handed)) == self.runs
        )
        return done.stdout

    def rows(self, query):
        with closing(sqlite3.connect(self.server.data_dir / "bunraku.db")) as database:
            return database.execute(query).fetchall()

    def report(self):
        return self.server.command("report", NAME).stdout

    def events(self):
        found = self.server.stored("events", NAME)
        return {(each["resource_title"].removeprefix(f"{self.d}/"), each["property"]): each for each in found}

    def leaks(self, *texts):
        """Each place that has a secret or one of those texts, with the words around it."""
        places = {name: repr(self.rows(f"select * from {name}")) for (name,) in self.rows(TABLES)}
        places["logs"] = repr([zlib.decompress(logs) for (logs,) in self.rows("select logs from report_bodies")])
        places["processor"] = "".join(path.read_text() for path in self.handed.iterdir())
        places |= {"log": self.server.log, "report": self.report(), "failures": self.server.command("failures").stdout}
        sought = [*SECRETS.values(), *(each[::-1] for each in SECRETS.values()), *texts]
        return [
            (place, text[max(at - 150, 0) : at + 50])
            for place, text in places.items()
            for secret in sought
            if (at := text.lower().find(secret.lower())) >= 0
        ]


STOCK = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]
AGENTS = [pytest.param("bunraku", marks=pytest.mark.scenario), pytest.param("puppet8", marks=STOCK)]


@pytest.fixture(params=AGENTS)
def site(request, serve, tmp_path, forge, one_cache):
    agent = {"bunraku": BUNRAKU, "puppet7": "puppet"}.get(request.param) or puppet8() / "bin/puppet"
    modules = tmp_path / "modules"
    modules.mkdir()
    for name in ("stdlib", "concat", "inifile", "augeas_core"):
        (modules / name).symlink_to(forge / name, target_is_directory=True)
    return Site(serve, tmp_path, agent, modules)


def checksums(*contents):
    return [hashlib.new(kind, each.encode()).hexdigest() for each in contents for kind in ("md5", "sha256")]


@pytest.mark.parametrize("site", [*AGENTS, pytest.param("puppet7", marks=STOCK)], indirect=True)
@pytest.mark.parametrize("flags", [(), ("--noop", "--debug", "--evaltrace")], ids=["real", "noop"])
def test_a_run_shows_what_happened_and_no_secret(site, flags):
    password, older, word = SECRETS.values()
    before = dict.fromkeys(("secret", "plain", "copy", "assembled", f"{word}/stray"), "before\n")
    write_files(site.d, before | {"edited": f"key={older}\n", "app.ini": f"[a]\ntoken = {older}\ncolour = blue\n"})
    printed = site.run(EVERYTHING, *flags)
    given(all(each in printed for each in SECRETS.values()), printed)
    contents = password, f"{password}\n", f"password={password}\n", f"key={older}\n"
    assert site.leaks(*checksums(*contents)) == []

    events, report = site.events(), site.report()
    assert (events["secret", "content"]["new_value"], events["secret", "mode"]["new_value"]) == ("[redacted]", "0600")
    assert events["colour", "value"]["new_value"] == "red"
    assert ("redacted #1/stray", "ensure") in events
    assert "+visible" in report and "/secret]/content: [diff redacted]" in report
    assert "Wrapper[redacted #1]/Notify[inside]" in report
    if not flags:
        assert site.d.joinpath("secret").read_text() == f"password={password}\n"
        assert events["log in", "returns"]["message"].endswith("failed: [redacted] returned 1 instead of one of [0]")
        assert "Could not find command [redacted]" in events["lost", "returns"]["message"]
        assert "Notify[inside]/message: defined 'message' as 'inside'" in report
        assert "out of toner" in report and "Notice: good morning" in report
        assert "Skipping because of failed dependencies" in report
        assert "Exec[redacted #1]" in site.server.command("failures").stdout
        assert ["Exec", "redacted #1"] in [row[:2] for row in json.loads(site.rows(SLOWEST)[0][0])]


def test_a_secret_that_has_left_the_catalog_stays_hidden(site):
    site.run("""
        file { ["${d}/rotated", "${d}/emptied", "${d}/renamed"]: content => "${older}\\n" }
        file { "${d}/tree": ensure => directory }
        file { "${d}/tree/${word}": content => 'x' }
    """)
    printed = site.run("""
        file { "${d}/rotated": content => "${password}\\n" }
        file { "${d}/emptied": content => "nothing\\n" }
        file { 'new name': path => "${d}/renamed", content => "nothing\\n" }
        file { "${d}/tree": ensure => directory, recurse => true, purge => true }
    """)
    given(printed.count(f"-{SECRETS['older']}") == 3 and SECRETS["word"] in printed, printed)
    assert site.leaks() == []
    assert site.report().count("[diff redacted]") == 3


def test_a_run_of_the_cached_catalog_is_concealed(site):
    site.run("notify { 'told': message => $password }")
    printed = site.run("fail('the flux capacitor is missing')")
    given(SECRETS["password"] in printed, printed)
    assert site.leaks() == []
    assert "the flux capacitor is missing" in json.dumps(site.server.stored("reports", NAME))


def test_a_catalog_that_the_agent_refuses_is_concealed(site):
    given(
        SECRETS["password"] in site.run('file { "${d}/a": ensure => file, mode => $password }'), "the agent quotes it"
    )
    site.run("file { \"${d}/b\": ensure => file, mode => 'sideways' } notify { 'told': message => $password }")
    assert site.leaks() == []
    stored = json.dumps(site.server.stored("reports", NAME))
    assert f"File[{site.d}/a]" in stored and "sideways" in stored


def test_the_context_of_an_augeas_diff_is_concealed(site):
    write_files(site.d, {"vars": "A=1\n"})
    printed = site.run("""
        file_line { 'key': path => "${d}/vars", line => "KEY=${password}" }
        -> augeas { 'a': incl => "${d}/vars", lens => 'Shellvars.lns', changes => 'set A 2' }
    """)
    given(f" KEY={SECRETS['password']}" in printed, printed)
    assert site.leaks() == []


def test_a_collected_secret_is_concealed(site):
    site.deploy('@@notify { "key ${word}": message => $password }')
    post_catalog(site.server.enrol("b.test"), "b.test").raise_for_status()
    printed = site.run("Notify <<| |>>")
    given(SECRETS["password"] in printed, printed)
    assert site.leaks() == []
    assert ("redacted #1", "message") in site.events()


@pytest.mark.scenario
def test_the_last_words_of_run_command_are_concealed(serve, tmp_path):
    write_files(tmp_path, {"ssh": "#!/bin/sh\necho \"'login marzipan' returned 1 instead of one of [0]\" >&2; exit 4"})
    files = encrypted_hiera(tmp_path, password="marzipan")
    flags = "--run-command", f"{tmp_path}/ssh {{certname}}"
    server = serve('exec { "/bin/login ${lookup(password)}": }', *flags, files=files)
    post_catalog(server.enrol(NAME), NAME).raise_for_status()
    assert server.command("run", "--nodes", NAME).returncode == 1
    assert "status 4: [redacted] returned 1 instead of one of [0]" in server.log
