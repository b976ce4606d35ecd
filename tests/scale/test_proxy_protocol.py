"""A server behind HAProxy learns each client's address."""

import contextlib
import socket
import subprocess

import httpx
import pytest

from support.server import CA, eventually, free_port, make_csr, post_catalog, running_server

pytestmark = pytest.mark.cluster

BALANCER = "127.0.0.9"
CONFIGURATION = """
listen puppet
    mode tcp
    timeout connect 5s
    timeout client 1m
    timeout server 1m
    bind 127.0.0.1:{port}
    option httpchk GET /status/v1/simple
    server a 127.0.0.1:{server} source {source} {sending} check check-ssl check-send-proxy verify none inter 5s
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = "--proxy-protocol-from", "127.0.0.8/30", "--autosign", "false", "--max-waiting-requests", "30"
    with running_server(tmp_path_factory.mktemp("proxied") / "data", *flags) as running:
        yield running


@contextlib.contextmanager
def balancer(server, folder, sending):
    """Gives a function that makes a client of HAProxy at an address."""
    port, file = free_port(), folder / "haproxy.cfg"
    file.write_text(CONFIGURATION.format(port=port, server=server.port, source=BALANCER, sending=sending))
    check = f"status=200 certname=- client={BALANCER}"
    checks = server.log.count(check)

    def client(address, identity=None):
        transport = httpx.HTTPTransport(verify=server.tls(identity), local_address=address)
        return httpx.Client(base_url=f"https://localhost:{port}", transport=transport)

    with subprocess.Popen(["haproxy", "-f", file]) as process:
        try:
            eventually(lambda: server.log.count(check) > checks)
            yield client
        finally:
            process.terminate()


@pytest.mark.parametrize("sending", ["send-proxy", "send-proxy-v2"])
def test_the_log_has_the_clients_address(server, tmp_path, sending):
    with balancer(server, tmp_path, sending) as client_at, client_at("127.0.0.2", server.identity(sending)) as node:
        post_catalog(node, sending).raise_for_status()
    assert eventually(lambda: f"certname={sending} client=127.0.0.2" in server.log)


def test_one_client_of_a_balancer_cannot_fill_the_queue_of_requests(server, tmp_path):
    def status(client, name):
        return client.put(f"{CA}/certificate_request/{name}", content=make_csr(name)).status_code

    with balancer(server, tmp_path, "send-proxy-v2") as at, at("127.0.0.2") as greedy, at("127.0.0.3") as other:
        assert [status(greedy, f"spare{number}") for number in range(30)] == [200] * 27 + [429] * 3
        assert status(other, "real") == 200


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("127.0.0.2", b"PROXY TCP4 192.0.2.1 192.0.2.2 1 2\r\n"),
        (BALANCER, b""),
        (BALANCER, b"PROXY TCP4 nonsense 192.0.2.2 1 2\r\n"),
        (BALANCER, b"PROXY " + b"x" * 200),
        (BALANCER, b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\1x"),
    ],
)
def test_only_a_balancer_sends_a_header_and_it_must(server, source, header):
    with socket.create_connection(("127.0.0.1", server.port), 10, (source, 0)) as connection:
        connection.sendall(header)
        with pytest.raises(OSError, match=r"(?i)ssl|eof|reset|pipe|connected"):
            server.tls().wrap_socket(connection, server_hostname="puppet")
    assert "Traceback" not in server.log
