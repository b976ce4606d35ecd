"""The console's process, its certificate, and its place behind a proxy."""

import contextlib
import signal
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from bunraku_catalog.errors import BunrakuError
from bunraku_server.console_settings import check_console, public_url
from bunraku_server.settings import ServerSettings
from support.certificates import own_pair
from support.console import READY, ConsoleServer, post_form, running_console
from support.server import Server, eventually, free_port, notices, post_catalog

pytestmark = pytest.mark.console

HAPROXY = """\
defaults
    mode http
    timeout connect 5s
    timeout client 1m
    timeout server 1m

listen console
    bind 127.0.0.1:{port} ssl crt {pair}
    http-request set-header Host inside.example.com
    http-request set-header X-Forwarded-Host forwarded.example.com
    http-request set-header X-Forwarded-For 192.0.2.9
    server a 127.0.0.1:{console} ssl verify required ca-file {ca} verifyhost puppet source 127.0.0.3 send-proxy-v2
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = "--upkeep-interval", "200ms", "--idle-timeout", "3s"
    with running_console(tmp_path_factory.mktemp("process") / "data", *flags) as running:
        yield running


def presented(server):
    return ssl.get_server_certificate(("127.0.0.1", server.console_port), timeout=60)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_is_a_niced_process_that_says_where_it_is(server):
    (console,) = server.console_processes()
    assert console.nice() == min(psutil.Process(server.process.pid).nice() + 10, 19)
    assert f"{READY} at https://puppet:{server.console_port}, on 127.0.0.1 port {server.console_port}" in server.log


def test_a_front_loads_nothing_of_it():
    program = "import sys, bunraku_server.launch, bunraku_server.front; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "bunraku_server.fronts.console" in loaded
    assert not loaded & {"jinja2", "authlib", "httpx2", "bunraku_server.console"}


def test_a_browser_is_not_asked_for_a_certificate(server):
    def handshake(port):
        command = ["openssl", "s_client", "-msg", "-connect", f"127.0.0.1:{port}"]
        return subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout

    assert "CertificateRequest" in handshake(server.port)
    assert "CertificateRequest" not in handshake(server.console_port)


def test_an_idle_client_is_dropped(server):
    with server.connect(port=server.console_port) as connection:
        connection.sendall(b"GET /sign-in HT")
        assert connection.recv(1) == b""


def test_one_that_dies_is_replaced_while_agents_are_served_and_browsers_wait(server):
    cookies, (first,) = server.signed_in().cookies, server.console_processes()
    first.kill()
    assert notices(post_catalog(server.enrol("meanwhile.test"), "meanwhile.test")) == {}
    client = server.stranger()
    client.cookies = cookies
    assert client.get("/no-such-page").status_code == 404
    assert f"the console's process {first.pid} ended with status -9, and is replaced" in server.log


def test_it_follows_the_servers_certificate(server):
    before = presented(server)
    assert before == (server.ssl / "certs/puppet.pem").read_text()
    (server.ssl / "certs/puppet.pem").unlink()
    eventually(lambda: presented(server) != before)
    assert server.stranger().get("/sign-in").status_code == 200


def test_an_early_client_waits_and_sigterm_lets_a_request_finish(tmp_path):
    server = ConsoleServer(tmp_path / "data")
    try:

        def connected():
            with contextlib.suppress(ConnectionRefusedError):
                return socket.create_connection(("127.0.0.1", server.console_port), timeout=120)

        early = eventually(connected)
        assert READY not in server.log
        eventually(lambda: "serving as" in server.log, 120)
        with server.tls().wrap_socket(early, server_hostname="puppet") as connection:
            (cookie,), (console,) = server.signed_in().cookies.items(), server.console_processes()
            head = f"POST / HTTP/1.1\r\nCookie: {'='.join(cookie)}\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n"
            connection.sendall(head.encode())
            assert connection.recv(100).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            eventually(lambda: server.console_port not in listening_ports(console))
            connection.sendall(b"a")
            assert connection.recv(12) == b"HTTP/1.1 403"
        assert server.process.wait(20) == 0
        assert has_ended(console)
        assert server.log.endswith(" stopped\n") and "ERROR" not in server.log and "Warning" not in server.log
    finally:
        server.stop()


def listening_ports(process):
    return [each.laddr.port for each in process.net_connections() if each.status == psutil.CONN_LISTEN]


def test_a_server_stops_cleanly_while_its_console_starts(tmp_path):
    server = ConsoleServer(tmp_path / "data")
    try:
        (console,) = eventually(server.console_processes, 120)
    finally:
        assert server.stop() == 0
    assert has_ended(console) and "ERROR" not in server.log


def test_it_dies_with_the_server(tmp_path):
    with running_console(tmp_path / "data") as server:
        (console,) = server.console_processes()
        server.process.kill()
        assert eventually(lambda: has_ended(console))


def test_the_operators_certificate_is_followed_and_sighup_takes_new_settings(tmp_path):
    (certificate, key), settings = own_pair(tmp_path, "own"), tmp_path / "bunraku.toml"
    settings.write_text("")
    flags = "--console-cert", certificate, "--console-key", key, "--upkeep-interval", "200ms", "--config", settings
    with running_console(tmp_path / "data", *flags) as server:
        (first,), old = server.console_processes(), certificate.read_text()
        renewed, renewed_key = own_pair(tmp_path, "renewed")
        renewed.replace(certificate)
        eventually(lambda: "the key is not the certificate's" in server.log)
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: "the settings stay as they were" in server.log)
        assert presented(server) == old
        renewed_key.replace(key)
        eventually(lambda: presented(server) == certificate.read_text())
        assert server.console_processes() == [first]

        settings.write_text('console_url = "https://console.example.com"')
        server.process.send_signal(signal.SIGHUP)
        assert presented(server) == certificate.read_text()
        eventually(lambda: f"{READY} at https://console.example.com," in server.log and has_ended(first))
        assert server.command("console", "link").stdout.startswith("https://console.example.com/sign-in/link?")
        assert "is replaced" not in server.log


def test_it_works_behind_haproxy(tmp_path):
    port, (certificate, key) = free_port(), own_pair(tmp_path, "proxy")
    public, pair, file = f"https://localhost:{port}", tmp_path / "pair.pem", tmp_path / "haproxy.cfg"
    pair.write_text(certificate.read_text() + key.read_text())
    with contextlib.ExitStack() as stack:
        flags = "--console-url", public, "--proxy-protocol-from", "127.0.0.3"
        server = stack.enter_context(running_console(tmp_path / "data", *flags))
        ca = server.ssl / "certs/ca.pem"
        file.write_text(HAPROXY.format(port=port, pair=pair, console=server.console_port, ca=ca))
        haproxy = psutil.Process(stack.enter_context(subprocess.Popen(["haproxy", "-f", file])).pid)
        stack.callback(haproxy.terminate)
        eventually(lambda: port in listening_ports(haproxy))
        trust = ssl.create_default_context(cafile=certificate)
        transport = httpx.HTTPTransport(verify=trust, local_address="127.0.0.2")
        client = stack.enter_context(httpx.Client(base_url=public, transport=transport, timeout=60))

        assert client.get("/nodes").headers["location"] == "/sign-in?next=%2Fnodes"
        link = server.command("console", "link").stdout.strip()
        assert link.startswith(f"{public}/")
        assert client.get(link).headers["location"] == "/"
        assert "127.0.0.2" in server.command("console", "sessions").stdout
        for origin in ("https://inside.example.com", "https://forwarded.example.com", server.console_url):
            refused = post_form(client, "/sign-out", headers={"Origin": origin})
            assert (refused.status_code, f"Use the console at {public}" in refused.text) == (403, True)
        assert post_form(client, "/sign-out", headers={"Origin": public}).headers["location"] == "/sign-in"
        assert "192.0.2.9" not in server.log


def test_it_may_have_an_address_of_its_own(tmp_path):
    with running_console(tmp_path / "data", "--console-bind", "127.0.0.2") as server:
        assert ssl.get_server_certificate(("127.0.0.2", server.console_port), timeout=60)
        with pytest.raises(ConnectionRefusedError):
            presented(server)


def test_a_bad_pair_refuses_the_start(tmp_path):
    pair = "--console-cert", own_pair(tmp_path, "one")[0], "--console-key", own_pair(tmp_path, "another")[1]
    server = Server(tmp_path / "data", "--console-port", free_port(), *pair)
    try:
        assert server.process.wait(120) == 1
    finally:
        server.stop()
    assert "Error: the console cannot use" in server.log and "the key is not the certificate's" in server.log
    assert not server.data_dir.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"console_port": None}, "oidc_issuer needs console_port"),
        ({"console_port": None, "console_url": "https://a"}, "console_url needs console_port"),
        ({"console_port": 0}, "1 or more"),
        ({"console_url": "https://example.com/console"}, "no path"),
        ({"console_url": "http://example.com"}, "must be https"),
        ({"console_url": "https://a:b@example.com"}, "must be https"),
        ({"console_url": "https://example.com:70000"}, "must be https"),
        ({"console_cert": Path("own.pem")}, "both console_cert and console_key"),
        ({"console_cert": Path("own.pem"), "console_key": Path("gone")}, "cannot read"),
        ({"console_cert": Path("secret"), "console_key": Path("own.key")}, "must be PEM"),
        ({"oidc_issuer": None}, "oidc_client_id needs oidc_issuer"),
        ({"oidc_issuer": "http://id.example.com"}, "must be an https URL"),
        ({"oidc_client_id": None}, "needs oidc_client_id"),
        ({"oidc_client_secret_file": None}, "needs oidc_client_secret_file"),
        ({"oidc_client_secret_file": Path("gone")}, "cannot read gone"),
        ({"oidc_client_secret_file": Path("own.key")}, "one line"),
        ({"oidc_ca_file": Path("secret")}, "no certificate"),
        ({"oidc_scopes": ("profile",)}, "must include openid"),
        ({"oidc_admin_groups": ()}, "nobody could sign in"),
    ],
)
def test_faulty_settings_are_refused(tmp_path, monkeypatch, change, cause):
    monkeypatch.chdir(tmp_path)
    own_pair(tmp_path, "own")
    Path("secret").write_text("a secret")
    sound = {
        "console_port": 8443,
        "oidc_issuer": "https://id.example.com",
        "oidc_client_id": "console",
        "oidc_client_secret_file": Path("secret"),
        "oidc_admin_groups": ("root",),
    }
    check_console(ServerSettings(**sound))
    with pytest.raises(BunrakuError, match=cause):
        check_console(ServerSettings(**sound | change))


@pytest.mark.parametrize(
    ("given", "origin"),
    [("https://Console.Example.com:443/", "https://console.example.com"), ("https://[::1]:8443", "https://[::1]:8443")],
)
def test_the_public_address_is_spelled_as_a_browser_would(given, origin):
    assert public_url(ServerSettings(console_port=1, console_url=given), "puppet") == origin
