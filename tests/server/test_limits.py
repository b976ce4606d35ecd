import contextlib
import gzip
import http.client
import zlib

import psutil
import pytest

from support.server import CA, PRODUCTION, V3, back_up, make_csr, post_catalog, put_facts, put_report, running_server

MEGABYTE = 2**20
CSR = f"{CA}/certificate_request/large.test"


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    sizes = ["--max-facts-size", "64KiB", "--max-report-size", "64KiB", "--max-bucket-file-size", "64KiB"]
    with running_server(tmp_path_factory.mktemp("tight") / "data", *sizes, "--idle-timeout", "2s") as running:
        yield running


@contextlib.contextmanager
def sent(server, data):
    with server.connect() as secure:
        secure.sendall(data)
        yield secure


def reply_on(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply.status, reply.read().decode()


def memory(server):
    return psutil.Process(server.process.pid).memory_info().rss


def test_a_huge_request_is_refused_before_its_body_is_sent(server):
    with sent(
        server, f"PUT {CSR} HTTP/1.1\r\nHost: puppet\r\nContent-Length: {400 * MEGABYTE}\r\n\r\n".encode()
    ) as link:
        assert reply_on(link) == (413, "the request is larger than max_csr_size (65536 bytes)")


def test_memory_stays_flat_while_a_stranger_sends_400_megabytes(server):
    before, seen = memory(server), []

    def endless():
        for _ in range(400):
            seen.append(memory(server))
            yield bytes(MEGABYTE)

    assert server.anonymous.put(CSR, content=endless()).status_code == 413
    assert max(seen) - before < 20 * MEGABYTE


def test_a_gzip_bomb_costs_no_memory(server):
    packer = zlib.compressobj(wbits=31)
    bomb = b"".join(packer.compress(bytes(MEGABYTE)) for _ in range(100)) + packer.flush()
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
    agent, before = server.enrol("bomber.test"), memory(server)
    reply = agent.put(f"{V3}/report/bomber.test", params=PRODUCTION, content=bomb, headers=headers)
    assert (reply.status_code, "max_report_size" in reply.text) == (413, True)
    assert server.anonymous.put(CSR, content=gzip.compress(bytes(MEGABYTE)), headers=headers).status_code == 413
    assert memory(server) - before < 20 * MEGABYTE


@pytest.mark.parametrize(
    ("encoding", "pack", "status"),
    [
        ("gzip", gzip.compress, 200),
        ("deflate", zlib.compress, 200),
        ("gzip", lambda pem: gzip.compress(pem)[:-9], 400),
        ("gzip", lambda pem: gzip.compress(pem) + b"more", 400),
        ("gzip", lambda pem: pem, 400),
        ("br", lambda pem: pem, 415),
    ],
)
def test_compressed_bodies(server, encoding, pack, status):
    name = f"{encoding}{status}.test"
    headers = {"Content-Encoding": encoding}
    reply = server.anonymous.put(f"{CA}/certificate_request/{name}", content=pack(make_csr(name)), headers=headers)
    assert reply.status_code == status


def test_each_limit_names_its_setting(tight):
    node, large = tight.enrol("large.test"), "x" * 70_000
    for reply, setting in [
        (post_catalog(node, "large.test", {"a": large}), "max_facts_size"),
        (put_facts(node, "large.test", {"a": large}), "max_facts_size"),
        (put_report(node, "large.test", status=large), "max_report_size"),
        (back_up(node, large.encode()), "max_bucket_file_size"),
    ]:
        assert reply.status_code == 413
        assert setting in reply.json()["message"]
    assert back_up(node, bytes(64 * 1024)).status_code == 200


def test_endless_headers_are_cut_off(server):
    with sent(server, b"GET /status/v1/simple HTTP/1.1\r\nX-Long: " + b"x" * 2**17) as link:
        assert reply_on(link) == (400, "the request's URL and headers are larger than 131072 bytes")


def test_clients_that_stall_are_dropped(tight):
    with (
        sent(tight, b"") as silent,
        sent(tight, b"GET /status/v1/simple HTTP/1.1\r\nX-Slow") as in_head,
        sent(tight, f"PUT {CSR} HTTP/1.1\r\nContent-Length: 10\r\n\r\nhalf".encode()) as in_body,
    ):
        assert reply_on(in_body)[0] == 408
        assert silent.recv(1) == in_head.recv(1) == b""


@pytest.mark.parametrize("data", [b"GET / HTTP/1.1\r\n" + b"a:\r\n" * 300, b"GET / HTTP/1.1\r\n\r\n" * 100])
def test_a_flood_of_headers_or_of_pipelined_requests_is_cut_off(server, data):
    with sent(server, data) as link:
        assert reply_on(link)[0] == 400
