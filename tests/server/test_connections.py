"""TLS on a connection, and one that is parked while its agent waits for an order."""

import contextlib
import select
import socket
import ssl
import struct

import psutil
import pytest

from support.server import CA

STATUS = b"GET /status/v1/simple HTTP/1.1\r\nHost: puppet\r\nConnection: close\r\n\r\n"


def wait_of(certname, headers=""):
    return f"GET /bunraku/v1/orders/{certname}?wait=true HTTP/1.1\r\nHost: puppet\r\n{headers}\r\n".encode()


def statuses_to_the_end(connection):
    connection.suppress_ragged_eofs = False  # The server must say farewell.
    return [reply[:3] for reply in b"".join(iter(connection.recv, b"")).split(b"HTTP/1.1 ")[1:]]


@contextlib.contextmanager
def waiting(server, certname):
    """A node's newer wait ends its older one. So once either of two has its answer, the other is parked."""
    context = server.tls(server.identity(certname))
    with server.connect(context) as first, server.connect(context) as second:
        for each in (first, second):
            each.sendall(wait_of(certname))
        (answered,) = select.select([first, second], [], [], 30)[0]
        assert answered.recv().startswith(b"HTTP/1.1 204")
        yield second if answered is first else first


def order(server, certname):
    return server.admin.post("/bunraku/v1/jobs", json={"nodes": [certname]}).raise_for_status().json()["id"]


def test_a_parked_connection_gets_its_order_and_serves_on(server):
    with waiting(server, "parked.test") as connection:
        order(server, "parked.test")
        assert select.select([connection], [], [], 30)[0]
        connection.sendall(STATUS)
        assert statuses_to_the_end(connection) == [b"200", b"200"]


def test_a_node_that_is_revoked_while_it_waits_gets_no_order(server):
    with waiting(server, "ousted.test") as connection:
        server.admin.put(f"{CA}/certificate_status/ousted.test", json={"desired_state": "revoked"}).raise_for_status()
        order(server, "ousted.test")
        assert connection.recv().startswith(b"HTTP/1.1 403")


def test_another_request_ends_the_wait(server):
    with waiting(server, "hasty.test") as connection:
        connection.sendall(STATUS)
        assert statuses_to_the_end(connection) == [b"204", b"200"]


@pytest.mark.parametrize("sent", [wait_of("busy.test"), wait_of("busy.test", "Content-Length: 1\r\n") + b"x"])
def test_a_connection_with_more_to_do_is_answered_at_once(server, sent):
    with server.connect(server.tls(server.identity("busy.test"))) as connection:
        connection.sendall(sent + STATUS)
        assert statuses_to_the_end(connection) == [b"204", b"200"]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.parametrize("piece", [7, 2**16])
def test_tls_records_may_be_split_or_joined(server, version, piece):
    context = server.tls(server.identity("split.test"))
    context.maximum_version = version
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = context.wrap_bio(incoming, outgoing, server_hostname="puppet")
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def completed(step):
            while True:
                with contextlib.suppress(ssl.SSLWantReadError):
                    return step()
                while outgoing.pending:
                    plain.sendall(outgoing.read(piece))
                assert incoming.write(plain.recv(2**16))

        completed(tls.do_handshake)
        tls.write(wait_of("split.test") + STATUS)  # With TLS 1.3, it goes out with the end of the handshake.
        assert completed(tls.read).startswith(b"HTTP/1.1 204")


def test_a_damaged_record_ends_the_connection(server):
    with server.connect() as connection:
        socket.socket.sendall(connection, b"\x17\x03\x03\x00\x20" + bytes(32))
        with pytest.raises(ssl.SSLError, match="BAD_RECORD_MAC"):
            connection.recv()


@pytest.mark.scenario
def test_ended_connections_give_their_memory_back(server):
    context = server.tls()

    def held_after(rounds):
        for _ in range(rounds):
            with contextlib.ExitStack() as stack:
                for _ in range(50):
                    connection = stack.enter_context(server.connect(context))
                    connection.sendall(STATUS.replace(b"Connection: close\r\n", b""))
                    connection.recv(1)
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return psutil.Process(server.process.pid).memory_info().rss

    before = held_after(2)
    assert held_after(8) - before < 6 * 2**20  # Kept, each would hold over 40 kB.
