"""One client must not use up the memory, files, disk or queue that the others need."""

import contextlib
import os
import re
import resource
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from support.faults import given, known_fault
from support.server import CA, V3, back_up, bucket_url, make_csr, post_catalog, put_facts, put_report

pytestmark = [pytest.mark.scenario, pytest.mark.needs("isolated")]
MEBIBYTE = 2**20


def peak_mebibytes(server):
    """The most memory that the front process has held."""
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) // 1024


def limit(server, kind, amount):
    resource.prlimit(server.process.pid, resource.RLIMIT_CORE, (0, 0))
    resource.prlimit(server.process.pid, kind, (amount, amount))


def status_of(send, *arguments, **options):
    """0 if there is no answer."""
    try:
        return send(*arguments, **options).status_code
    except httpx.TransportError:
        return 0


@pytest.fixture
def small_disk(tmp_path):
    """The data folder of `serve`, on a disk of 64 MiB."""
    folder = tmp_path / "data"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@known_fault("A report with many malformed log entries takes gigabytes to refuse")
def test_a_report_of_empty_log_entries(serve):
    server = serve()
    limit(server, resource.RLIMIT_AS, 2048 * MEBIBYTE)
    node = server.enrol("a")
    put_report(node, "a").raise_for_status()
    before = peak_mebibytes(server)
    assert 200 <= status_of(put_report, node, "a", logs=[{}] * 1_500_000) < 500
    assert peak_mebibytes(server) - before < 400


@known_fault("Small facts with very many leaves take hundreds of megabytes to store")
def test_facts_of_many_leaves(serve):
    server = serve()
    limit(server, resource.RLIMIT_AS, 3072 * MEBIBYTE)
    node = server.enrol("a")
    post_catalog(node, "a").raise_for_status()
    before = peak_mebibytes(server)
    assert 200 <= status_of(put_facts, node, "a", {"x": [0] * 250_000}) < 500
    assert peak_mebibytes(server) - before < 150


@known_fault("Unfinished uploads are all held in memory")
def test_uploads_that_stay_a_byte_short(serve):
    server = serve()
    limit(server, resource.RLIMIT_AS, 3072 * MEBIBYTE)
    tls = server.tls(server.identity("a"))
    before = peak_mebibytes(server)
    head = f"PUT {bucket_url(b'')} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/octet-stream\r\n"

    def upload(connection):
        with contextlib.suppress(OSError):  # It may be refused, or kept waiting.
            connection.sendall(f"{head}Content-Length: {60 * MEBIBYTE + 1}\r\n\r\n".encode())
            for _ in range(60):
                connection.sendall(bytes(MEBIBYTE))

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(12) as pool:
        list(pool.map(upload, [stack.enter_context(server.connect(tls)) for _ in range(12)]))
        time.sleep(1)
        assert peak_mebibytes(server) - before < 400


@known_fault("Idle connections from one address can take all of the server's files")
def test_idle_connections_from_one_address(serve):
    server = serve()
    limit(server, resource.RLIMIT_NOFILE, 1024)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    post_catalog(server.enrol("a"), "a").raise_for_status()
    with contextlib.ExitStack() as stack:
        for _ in range(1100):
            with contextlib.suppress(OSError):
                stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 5, ("127.0.0.2", 0)))
        time.sleep(3)
        assert status_of(post_catalog, server.enrol("a"), "a", timeout=20) == 200


@known_fault("idle_timeout does not drop a client that has stopped reading")
def test_clients_that_never_read_their_file(serve):
    server = serve("", "--idle-timeout", "2s", files={"modules/m/files/big": "x" * 40 * MEBIBYTE})
    tls = server.tls(server.identity("a"))
    request = f"GET {V3}/file_content/modules/m/big?environment=production HTTP/1.1\r\nHost: localhost\r\n"
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            connection = stack.enter_context(server.connect(tls))
            connection.sendall(f"{request}Accept: application/octet-stream\r\n\r\n".encode())
        given(b" 200 " in connection.recv(20), "the file is served")
        time.sleep(12)
        assert not [file for file in psutil.Process(server.process.pid).open_files() if file.path.endswith("/big")]


def test_certificate_requests_from_one_address(serve):
    server = serve("", "--autosign", "false", "--max-waiting-requests", "1000")

    def client_at(address):
        transport = httpx.HTTPTransport(verify=server.tls(), local_address=address)
        return httpx.Client(base_url=f"https://localhost:{server.port}", transport=transport, timeout=60)

    def is_taken(client, name):
        return client.put(f"{CA}/certificate_request/{name}", content=make_csr(name)).is_success

    with client_at("127.0.0.2") as greedy, client_at("127.0.0.3") as other:
        given(is_taken(greedy, "first"), "a request is taken")
        for number in range(1000):
            if not is_taken(greedy, f"spare{number}"):
                break
        assert is_taken(other, "real")


def test_backups_leave_room_on_the_disk(small_disk, serve):
    server = serve("notify { x: message => $facts[n] }")
    greedy, other = server.enrol("a"), server.enrol("b")
    post_catalog(other, "b", {"n": 0}).raise_for_status()
    for size in (4 * MEBIBYTE, 2**18, 2**14, 100):
        for _ in range(400):
            if status_of(back_up, greedy, os.urandom(size)) != 200:
                break
    assert post_catalog(other, "b", {"n": 1, "more": os.urandom(20000).hex()}).status_code == 200


def test_the_health_check_notices_a_full_disk(small_disk, serve):
    server = serve()
    node = server.enrol("a")

    def catalog_and_health():
        catalog = post_catalog(node, "a", {"n": os.urandom(20000).hex()})
        return catalog.is_success, server.anonymous.get("/status/v1/simple").is_success

    def comes_to(*states):
        for _ in range(20):
            if catalog_and_health() in states:
                return True
            time.sleep(1)
        return False

    given(catalog_and_health() == (True, True), "the server is well at first")
    with contextlib.suppress(OSError), open(small_disk / "filler", "wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    for _ in range(5):
        catalog_and_health()
    assert comes_to((True, True), (True, False), (False, False))
    (small_disk / "filler").unlink()
    assert comes_to((True, True))
