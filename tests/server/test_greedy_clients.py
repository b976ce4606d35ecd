"""One client must not use up the memory, files, disk or queue that the others need."""

import contextlib
import json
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

from support.faults import given
from support.server import (
    CA,
    PRODUCTION,
    V3,
    back_up,
    bucket_url,
    eventually,
    make_csr,
    post_catalog,
    put_facts,
    put_report,
)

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


def test_a_report_of_empty_log_entries(serve):
    server = serve()
    limit(server, resource.RLIMIT_AS, 2048 * MEBIBYTE)
    node = server.enrol("a")
    put_report(node, "a").raise_for_status()
    before = peak_mebibytes(server)
    assert 200 <= status_of(put_report, node, "a", logs=[{}] * 1_500_000) < 500
    assert peak_mebibytes(server) - before < 400


def test_facts_of_many_leaves(serve):
    server = serve()
    limit(server, resource.RLIMIT_AS, 3072 * MEBIBYTE)
    node = server.enrol("a")
    post_catalog(node, "a").raise_for_status()
    before = peak_mebibytes(server)
    assert 200 <= status_of(put_facts, node, "a", {"x": [0] * 250_000}) < 500
    assert peak_mebibytes(server) - before < 150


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


TIME = "2030-01-01T00:00:00Z"


def capped(serve, *flags):
    """A server with 2 GiB of address space, and a node that has run on it."""
    server = serve("", *flags)
    limit(server, resource.RLIMIT_AS, 2048 * MEBIBYTE)
    node = server.enrol("a")
    post_catalog(node, "a").raise_for_status()
    put_report(node, "a").raise_for_status()
    return server, node


def status_with(events, title="t", **more):
    return {"resource_type": "File", "title": title, "time": TIME, "events": events, **more}


def test_what_is_small_to_send_and_costly_to_keep_is_refused(serve):
    server, node = capped(serve)
    before = peak_mebibytes(server)
    events = [{"status": str(number), "time": TIME} for number in range(5000)]
    log = {"level": "info", "message": "", "time": TIME}
    for reply, cause in [
        (put_report(node, "a", logs=[{}] * 200_000), "logs.0"),
        (put_report(node, "a", logs=[log | {"tags": [0] * 2_000_000}]), "tags.0"),
        (put_report(node, "a", metrics=dict.fromkeys(map(str, range(500_000)), 0)), "metrics.0"),
        (put_report(node, "a", extra=[[]] * 3_000_000), "max_parse_memory"),
        (put_report(node, "a", resource_statuses={"x": status_with(events, "t" * MEBIBYTE)}), "32 MiB"),
        (put_facts(node, "a", {"x": [0] * 600_000}), "max_fact_values"),
        (put_facts(node, "a", {"x": {"k" * MEBIBYTE: [0] * 5000}}), "64 MiB"),
        (put_facts(node, "a", {"x": [{}] * 3_000_000}), "max_parse_memory"),
        (post_catalog(node, "a", {"x": [0] * 600_000}), "max_fact_values"),
    ]:
        assert reply.is_client_error
        assert cause in reply.text
    assert peak_mebibytes(server) - before < 300


def test_the_costliest_reports_that_are_taken_take_turns(serve):
    server, node = capped(serve, "--max-parse-memory", "128MiB")
    before = peak_mebibytes(server)
    statuses = {"x": status_with([{"status": str(number), "time": TIME} for number in range(55_000)])}
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda _: put_report(node, "a", resource_statuses=statuses), range(4))
        assert [reply.status_code for reply in replies] == [200] * 4
    assert peak_mebibytes(server) - before < 250


def test_a_worker_refuses_costly_facts_but_not_commas_in_text(serve):
    _, node = capped(serve, "--max-parse-memory", "16MiB", "--max-fact-values", "1000")
    assert "max_parse_memory" in post_catalog(node, "a", {"x": [[]] * 100_000}).text
    post_catalog(node, "a", {"x": ['\\",[{' * 100_000]}).raise_for_status()


def test_an_ordinary_large_node_is_served(serve):
    server, node = capped(serve)
    mount = {"device": "overlay", "size": "9.75 GiB", "size_bytes": 10464022528, "options": ["rw", "relatime"]}
    mounts = {f"/run/containers/{number:032}": mount for number in range(36_000)}
    given(len(json.dumps(mounts)) > 5_000_000, "the facts are large")
    post_catalog(node, "a", {"mountpoints": mounts}).raise_for_status()
    del mounts[f"/run/containers/{7:032}"]
    put_facts(node, "a", {"mountpoints": mounts}).raise_for_status()
    count = {"query": "fact_contents[count()] { name = 'mountpoints' }"}
    assert server.admin.get("/pdb/query/v4", params=count).json() == [{"count": 5 * len(mounts)}]

    tags = ["file", "class", "profile::base", "profile", "base", "role::web", "role", "node", "default"]
    source = {"file": "/etc/puppetlabs/code/environments/production/site/profile/manifests/base.pp", "line": 7}
    event = {"status": "success", "time": TIME, "name": "content_changed", "property": "content", "audited": False}
    event |= dict.fromkeys(("previous_value", "desired_value", "historical_value", "message"), "{sha256}" + "a" * 64)
    details = dict.fromkeys(("failed", "changed", "out_of_sync", "skipped", "corrective_change"), False)
    details |= dict.fromkeys(("change_count", "out_of_sync_count", "evaluation_time"), 1) | source
    details |= {"tags": tags, "containment_path": ["Stage[main]", "Profile::Base", "File[/etc/x]"]}
    statuses = {f"File[/{number}]": status_with([event], f"/{number}", **details) for number in range(20_000)}
    logs = [{"level": "notice", "message": "changed " * 20, "time": TIME, "tags": tags, **source}] * 20_000
    put_report(node, "a", resource_statuses=statuses, logs=logs).raise_for_status()
    assert server.admin.get("/pdb/query/v4", params={"query": "events[count()] {}"}).json() == [{"count": 20_000}]


def test_replies_that_are_not_read_hold_only_their_clients_share(serve):
    server, node = capped(serve)
    content = os.urandom(40 * MEBIBYTE)
    back_up(node, content).raise_for_status()
    before, tls = peak_mebibytes(server), server.tls(server.identity("a"))
    request = f"GET {bucket_url(content)} HTTP/1.1\r\nHost: localhost\r\nAccept: application/octet-stream\r\n\r\n"
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(server.connect(tls)) for _ in range(30)]
        for connection in connections:
            connection.sendall(request.encode())
        assert {connection.recv(12)[-3:] for connection in connections} == {b"200", b"503"}
        back_up(server.enrol("b"), content).raise_for_status()
        assert peak_mebibytes(server) - before < 300
    assert eventually(lambda: node.get(bucket_url(content)).content == content)


@pytest.mark.parametrize("certname", [None, "greedy"])
def test_a_crowd_from_the_fleets_own_address_gives_way(serve, certname):
    server = serve("", "--max-connections", "40")
    tls = server.tls(certname and server.identity(certname))
    node = server.enrol("a")
    with contextlib.ExitStack() as stack:
        patient = stack.enter_context(server.connect(server.tls(server.identity("a"))))
        for _ in range(100):
            connection = stack.enter_context(server.connect(tls))
            connection.sendall(f"PUT {CA}/certificate_request/x HTTP/1.1\r\nContent-Length: 9\r\n\r\n".encode())
        post_catalog(node, "a").raise_for_status()
        patient.sendall(b"GET /status/v1/simple HTTP/1.1\r\n\r\n")
        assert patient.recv(12) == b"HTTP/1.1 200"
        assert len(psutil.Process(server.process.pid).net_connections()) < 45


def test_a_client_that_reads_slowly_is_kept(serve):
    server = serve("", "--idle-timeout", "2s", files={"modules/m/files/big": "x" * 24 * MEBIBYTE})
    size = 0
    with server.enrol("a").stream("GET", f"{V3}/file_content/modules/m/big", params=PRODUCTION) as reply:
        for piece in reply.iter_bytes(2 * MEBIBYTE):
            size += len(piece)
            time.sleep(0.5)
    assert size == 24 * MEBIBYTE


def test_one_nodes_many_large_facts_do_not_keep_another_waiting(serve):
    server, greedy = capped(serve)
    other = server.enrol("b")
    with ThreadPoolExecutor(12) as pool:
        sending = [pool.submit(put_facts, greedy, "a", {"x": [number] * 30_000}) for number in range(12)]
        eventually(lambda: any(each.done() for each in sending))
        put_report(other, "b").raise_for_status()
        assert sum(each.done() for each in sending) < 5
