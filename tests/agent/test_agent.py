"""`bunraku agent` against a real server."""

import hashlib
import json
import os
import signal
import ssl
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from bunraku_agent.client.signing_request import signing_request
from bunraku_agent.runs import locks
from bunraku_catalog.errors import BunrakuError
from support import BUNRAKU
from support.agent import Node, on_a_copy_of_the_host, run_command
from support.server import CA, eventually, free_port, key_pem, node_key, running_server, write_files

MODULE = {
    "m/files/tree/a b#1": "one",
    "m/files/tree/sub/c": "two",
    "m/facts.d/synced.sh": "#!/bin/sh\necho synced=external",
    "m/lib/facter/ruby_fact.rb": "Facter.add(:from_ruby) { setcode { 'ruby' } }",
    "m/lib/puppet/functions/m/modern.rb": "Puppet::Functions.create_function(:'m::modern') { def modern(a) = a * 2 }",
    "m/lib/puppet/parser/functions/legacy.rb": "Puppet::Parser::Functions.newfunction(:legacy, type: :rvalue, &:join)",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    write_files(folder, {"autosign": "*.signed.test\n"})
    with running_server(folder / "server", "--autosign", folder / "autosign") as started:
        write_files(started.environments / "production/modules", MODULE)
        write_files(started.environments, {"staging/manifests/site.pp": 'notify { "in ${environment}": }'})
        yield started


class Agent(Node):
    def __init__(self, folder, server):
        super().__init__(folder)
        self.server, self.name = server, f"n{hashlib.md5(bytes(folder)).hexdigest()[:8]}.signed.test"
        self.serve("")

    def serve(self, code):
        write_files(self.server.environments, {"production/manifests/site.pp": self.manifest(code)})

    def flags(self, *more):
        where = ["--server", "localhost", "--serverport", self.server.port, "--external-dir", self.d / "none"]
        return ["agent", "--certname", self.name, "--key-type", "ec", *where, *more]

    def run(self, *flags):
        return run_command(self.data_dir, *self.flags("--test", *flags))

    def start(self, *flags):
        with (self.d.parent / "output").open("w") as output:
            command = [BUNRAKU, *self.flags("--data-dir", self.data_dir, *flags)]
            return subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)

    def printed(self, text):
        return (self.d.parent / "output").read_text().count(text)

    def file(self, folder):
        return self.data_dir / "ssl" / folder / f"{self.name}.pem"


@pytest.fixture
def agent(tmp_path, server):
    return Agent(tmp_path, server)


@pytest.mark.needs("ruby")
def test_the_whole_loop(agent, server):
    agent.write("old", "precious")
    agent.serve("""
        filebucket { main: path => false }
        file { "${d}/tree": source => ['puppet:///modules/m/none', 'puppet:///modules/m/tree'], recurse => true }
        file { "${d}/old": content => "${facts['synced']} ${facts['from_ruby']} ${trusted['certname']}",
               backup => main }
    """)
    write_files(agent.data_dir, {"lib/facter/stale.rb": "raise", "facts.d/gone/stale.txt": ""})
    outcomes = [agent.run(), agent.run()]
    assert [each.status for each in outcomes] == [2, 0], outcomes
    assert "Warning" not in outcomes[0].output
    assert [agent.read(name) for name in ("tree/a b#1", "tree/sub/c", "old")] == [
        "one",
        "two",
        f"external ruby {agent.name}",
    ]
    assert [path.name for path in (agent.data_dir / "facts.d").iterdir()] == ["synced.sh"]
    for private in (
        agent.file("private_keys"),
        agent.data_dir / "catalog.json",
        agent.data_dir / "last_run_report.json",
    ):
        assert private.stat().st_mode & 0o777 == 0o600
    assert sorted(report["status"] for report in server.stored("reports", agent.name)) == ["changed", "unchanged"]
    assert {event["resource_title"] for event in server.stored("events", agent.name)} >= {f"{agent.d}/tree/sub/c"}
    bucketed = f"/puppet/v3/file_bucket_file/sha256/{hashlib.sha256(b'precious').hexdigest()}?environment=production"
    assert server.admin.get(bucketed).content == b"precious"


DEFERRED = {
    "nested": ("Deferred(join, [[a, Deferred(upcase, [b])], Deferred(sprintf, ['%c', 43])])", "a+B"),
    "facts": ("Deferred('$facts', [Deferred(downcase, ['KERNEL'])])", "Linux"),
    "binary": ("Deferred(new, [Binary, 'YWJj'])", "abc"),
    "epp": ("Deferred(inline_epp, ['<%= $v[k] %>', {v => {k => Deferred(md5, [''])}}])", hashlib.md5().hexdigest()),
    "ruby": ("Deferred('m::modern', [Deferred(legacy, [a, b])])", "abab"),
    "wrapped": ("Sensitive(Deferred(join, [[hunter, 2]]))", "hunter2"),
    "secret": ("Deferred(new, [Sensitive, Deferred(join, [[hunter, 2]])])", "hunter2"),
}


@pytest.fixture(params=["apply", "agent"])
def either_way(request, agent, server):
    def run(code, *flags):
        if request.param == "apply":
            return agent.apply(code, "--show_diff", "--modulepath", server.environments / "production/modules", *flags)
        agent.serve(code)
        return agent.run(*flags)

    return run


@pytest.mark.needs("ruby")
@pytest.mark.parametrize("when", ["--preprocess-deferred", "--no-preprocess-deferred"])
def test_deferred_values(agent, either_way, when):
    for name in [*DEFERRED, "early"]:
        agent.write(name, "old")
    code = "".join(f'file {{ "${{d}}/{name}": content => {value} }}\n' for name, (value, _) in DEFERRED.items())
    code += 'file { "${d}/early": content => new } -> file { "${d}/copy": content => Deferred(file, ["${d}/early"]) }'
    outcome = either_way(code, when)
    assert {name: agent.read(name) for name in DEFERRED} == {name: text for name, (_, text) in DEFERRED.items()}
    assert agent.read("copy") == ("new" if "no-" in when else "old")
    assert "hunter2" not in outcome.output + json.dumps(outcome.report)


@pytest.mark.parametrize(("when", "made"), [("--preprocess-deferred", []), ("--no-preprocess-deferred", ["first"])])
def test_a_deferred_value_is_validated_once_it_is_known(agent, either_way, when, made):
    code = 'file { default: ensure => file; "${d}/first":; "${d}/bad": mode => Deferred(upcase, [bad]); "${d}/last":; }'
    outcome = either_way(code, when)
    assert (outcome.status, "not 'BAD'" in outcome.output, agent.names()) == (1, True, made)


def test_waiting_for_a_signature_with_attributes_and_a_pinned_ca(agent, server):
    agent.name = "waits.test"
    agent.serve("notify { \"role ${trusted['extensions']['pp_role']}\": }")
    attributes = "\ufeffextension_requests:\r\n\r\n  pp_role: 1.10\r\ncustom_attributes:\r\n  challengePassword: x\r\n"
    write_files(agent.data_dir, {"csr_attributes.yaml": attributes})
    wrong = agent.run("--ca-fingerprint", "AB:CD")
    assert (wrong.status, "does not match ca_fingerprint" in wrong.output) == (1, True)
    assert not (agent.data_dir / "ssl").exists()

    root = x509.load_pem_x509_certificates((server.ssl / "certs/ca.pem").read_bytes())[-1]
    unsigned = agent.run("--ca-fingerprint", root.fingerprint(hashes.SHA256()).hex(":"))
    assert (unsigned.status, "bunraku ca sign waits.test" in unsigned.output) == (1, True)
    with agent.start("--test", "--waitforcert", "0.2") as waiting:
        eventually(lambda: agent.printed("Trying again"))
        listed = server.admin.get(f"{CA}/certificate_status/waits.test").json()["fingerprint"]
        assert run_command(agent.data_dir, *agent.flags("--fingerprint")).output == f"(SHA256) {listed}\n"
        server.admin.put(f"{CA}/certificate_status/waits.test", json={"desired_state": "signed"}).raise_for_status()
    assert (waiting.returncode, agent.printed("Notice: role 1.10")) == (2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extension_request: {}", "the only keys at the top"),
        ("extension_requests: {pp_rol: a}", "'pp_rol' is neither an OID"),
        ("extension_requests: {pp_role: [a]}", "must map each name to one value"),
        ("custom_attributes: {challengePassword: 'hunter2}", "not YAML in UTF-8: see line 1$"),
    ],
)
def test_bad_csr_attributes(tmp_path, text, message):
    (tmp_path / "extras.yaml").write_text(text)
    with pytest.raises(BunrakuError, match=message):
        signing_request("node", node_key(), [], tmp_path / "extras.yaml")


def test_a_certificate_is_renewed_near_its_end(agent):
    agent.run()
    first = agent.file("certs").read_text()
    assert "Renewed the certificate" in agent.run("--hostcert-renewal-interval", "99y").output
    assert (agent.file("certs").read_text() != first, agent.run().status) == (True, 0)


@pytest.mark.parametrize("flags", [[], ["--crl-refresh-interval", "0"]], ids=["after a refusal", "when it is due"])
def test_a_revocation_is_learned_from_a_fresh_crl_and_stops_even_the_cached_catalog(agent, server, flags):
    agent.serve('file { "${d}/a": ensure => file }')
    agent.run()
    (agent.d / "a").unlink()
    server.admin.put(f"{CA}/certificate_status/{agent.name}", json={"desired_state": "revoked"}).raise_for_status()
    outcome = agent.run("--usecacheonfailure", *flags)
    assert "has been revoked" in outcome.output
    assert f"bunraku ca clean {agent.name}" in outcome.output
    assert (outcome.status, agent.names()) == (1, [])


def test_a_mismatched_or_expired_certificate_says_which(agent):
    agent.run()
    agent.file("private_keys").write_bytes(key_pem(node_key()))
    assert "does not match the private key" in agent.run().output
    agent.file("certs").unlink()
    assert "as localhost" in agent.run().output
    assert not agent.file("certs").exists()

    name, then = x509.Name.from_rfc4514_string(f"CN={agent.name}"), datetime(2020, 1, 2, tzinfo=UTC)
    builder = x509.CertificateBuilder(name, name, node_key().public_key(), 1).not_valid_before(then - timedelta(1))
    expired = builder.not_valid_after(then).sign(node_key(), hashes.SHA256())
    agent.file("certs").write_bytes(expired.public_bytes(serialization.Encoding.PEM))
    assert "expired on 2020-01-02" in agent.run().output


def test_only_the_sites_own_server_is_believed(agent, server, web, tmp_path):
    agent.run()
    assert "does not match that address" in agent.run("--server", "127.0.0.1").output
    asked = []
    plain = web(lambda request: asked.append(request.path) or (200, {}, b""))
    assert (agent.run("--serverport", plain).status, asked) == (1, [])
    with running_server(tmp_path / "other") as other:
        outcome = agent.run("--serverport", other.port)
    assert (outcome.status, "this is not its server" in outcome.output) == (1, True)


def test_environments(agent):
    assert "Notice: in staging" in agent.run("--environment", "staging").output
    assert agent.run().report["environment"] == "production"
    assert "The server chose environment 'production'" in agent.run("--environment", "gone").output
    assert agent.run("--environment", "gone", "--strict-environment-mode").status == 1


def test_without_a_server_the_cached_catalog_is_applied_and_reports_wait(agent, server):
    agent.serve('file { "${d}/a": content => real }')
    agent.run()
    agent.serve('file { "${d}/a": content => trial }')
    agent.run("--noop")
    agent.write("a", "drift")
    away = ["--serverport", free_port()]
    assert (agent.run(*away).status, agent.read("a")) == (1, "drift")
    outcome = agent.run(*away, "--usecacheonfailure")
    assert (outcome.status, agent.read("a"), outcome.report["cached_catalog_status"]) == (2, "real", "on_failure")
    assert (len(server.stored("reports", agent.name)), len(os.listdir(agent.data_dir / "reports"))) == (2, 2)

    outcome = agent.run("--server-list", f"localhost:{free_port()},localhost:{server.port}")
    assert (agent.read("a"), outcome.report["server_used"]) == ("trial", f"localhost:{server.port}")
    assert (len(server.stored("reports", agent.name)), os.listdir(agent.data_dir / "reports")) == (5, [])


def test_a_report_is_stored_though_a_files_name_is_not_utf8(agent, server):
    agent.write("t/caf\udce9", "")
    agent.serve('file { "${d}/t": recurse => true, purge => true }')
    assert agent.run().status == 2
    assert [event["resource_title"] for event in server.stored("events", agent.name)] == [f"{agent.d}/t/caf?"]


def test_a_compile_error_is_shown_and_reported(agent, server):
    agent.serve("fail('no good')")
    outcome = agent.run()
    assert (outcome.status, "no good" in outcome.output) == (1, True)
    assert [report["status"] for report in server.stored("reports", agent.name)] == ["failed"]


@pytest.fixture
def pretender(server, web):
    """A server with the real one's certificate, which answers as the test says."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(server.ssl / "certs/puppet.pem", server.ssl / "private_keys/puppet.pem")
    return lambda answer: ["--serverport", web(answer, tls), "--no-report"]


def test_retry_after_is_honoured_within_a_limit(agent, pretender):
    agent.run()
    catalog = (agent.data_dir / "catalog.json").read_bytes()
    answers = [(503, {"Retry-After": "1"}, b"busy"), (200, {}, catalog), (429, {"Retry-After": "9999"}, b"later")]
    flags = pretender(lambda request: answers.pop(0) if "/catalog/" in request.path else (404, {}, b""))
    patient, impatient = agent.run(*flags), agent.run(*flags)
    assert (patient.status, "is busy" in patient.output) == (0, True)
    assert (impatient.status, "Error 429 on SERVER: later" in impatient.output) == (1, True)


def test_a_listing_that_leaves_its_folder_is_refused(agent, pretender):
    agent.run()
    listing = json.dumps([{"relative_path": "../outside", "type": "directory"}]).encode()
    outcome = agent.run(*pretender(lambda request: (200, {}, listing)))
    assert (outcome.status, "is not below it" in outcome.output) == (1, True)


def test_disable_and_enable(agent):
    run_command(agent.data_dir, *agent.flags("--disable", "new disks"))
    outcome = agent.run()
    assert (outcome.status, "disabled (new disks)" in outcome.output) == (1, True)
    run_command(agent.data_dir, *agent.flags("--enable"))
    assert agent.run().status == 0


def test_one_run_at_a_time_and_a_crash_leaves_no_lock(agent):
    os.mkfifo(agent.d / "hold")
    agent.serve('exec { "touch ${d}/started; cat ${d}/hold": creates => "${d}/started" }')
    with agent.start("--test") as first:
        eventually((agent.d / "started").exists)
        assert f"another run is in progress: process {first.pid}" in agent.run().output
        first.kill()
    assert agent.run().status == 0
    (agent.d / "hold").write_text("")


def test_the_daemon_runs_on_its_interval_and_on_signals(agent):
    agent.serve("notify { tick: }")
    agent.write("settings.toml", "runinterval = '9h'\nsplay = true\nsplaylimit = '9y'\n")
    with agent.start("--config", agent.d / "settings.toml") as daemon:
        try:
            eventually(lambda: agent.printed("Started the agent"))
            assert (agent.printed("for splay"), agent.printed("Notice: tick")) == (1, 0)
            with (
                pytest.raises(BunrakuError, match="another daemon"),
                locks.exclusive(agent.data_dir / "daemon.lock", "another daemon"),
            ):
                pass
            daemon.send_signal(signal.SIGUSR1)
            eventually(lambda: agent.printed("Applied catalog") == 1)
            agent.write("settings.toml", "runinterval = 'soon'\n")
            daemon.send_signal(signal.SIGHUP)
            eventually(lambda: agent.printed("Keeping the old settings") and agent.printed("Applied catalog") == 2)
            agent.write("settings.toml", "runinterval = '1s'\n")
            daemon.send_signal(signal.SIGHUP)
            eventually(lambda: agent.printed("Applied catalog") >= 4)
            run_command(agent.data_dir, *agent.flags("--disable"))
            eventually(lambda: agent.printed("the agent is disabled"))
        finally:
            daemon.terminate()
    assert json.loads((agent.data_dir / "last_run_report.json").read_text())["runinterval"] == 1
    assert (daemon.returncode, agent.printed("Traceback")) == (0, 0)


def test_the_daemon_outlives_a_hup_while_it_starts_and_its_run_does_too(agent):
    agent.serve('exec { "kill -HUP \\$PPID; touch ${d}/done": provider => shell, creates => "${d}/done" }')
    settings = agent.d / "settings.toml"
    os.mkfifo(settings)
    with agent.start("--config", settings) as daemon:
        try:
            with settings.open("w"):  # Opens once the daemon has begun to read its settings.
                daemon.send_signal(signal.SIGHUP)
                agent.write("plain", "")
                (agent.d / "plain").replace(settings)
            eventually(lambda: agent.printed("Reread the settings") and agent.printed("Applied catalog") == 2)
        finally:
            daemon.terminate()
    assert (daemon.returncode, agent.printed("executed successfully")) == (0, 1)


def test_the_daemon_ends_a_run_that_takes_too_long(agent):
    agent.serve("exec { 'sleep 20': }")
    with agent.start("--runtimeout", "1s") as daemon:
        try:
            eventually(lambda: agent.printed("passed runtimeout"))
        finally:
            daemon.terminate()
    eventually(lambda: "in progress" not in agent.run("--noop").output)


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_a_stock_agents_ssldir_is_used_as_it_is(tmp_path):
    write_files(tmp_path, {"code/production/manifests/site.pp": "notify { \"I am ${trusted['certname']}\": }"})
    on_a_copy_of_the_host(f"""
        {BUNRAKU} server --data-dir server --environmentpath {tmp_path}/code --certname puppet --autosign true \\
          --bind 127.0.0.1 --workers 1 >server.log 2>&1 &
        until grep -q 'serving as' server.log; do kill -0 $!; sleep 0.1; done
        puppet ssl bootstrap --server puppet --ssldir /srv/t/ssl --waitforcert 0 --keylength 2048
        before=$(find ssl -type f | sort | xargs sha256sum)
        {BUNRAKU} agent --test --server puppet --ssldir ssl | grep 'Notice: I am sandbox.example.test'
        same "$(find ssl -type f | sort | xargs sha256sum)" "$before"
    """)
