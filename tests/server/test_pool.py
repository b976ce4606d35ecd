import contextlib
import itertools
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support.server import PRODUCTION, V3, eventually, notices, post_catalog, running_server, write_files

SITE = """
    if $facts['ruby'] { notify { 'ruby': message => site::pid() } }
    if $facts['loop'] { Integer[1, 99999].each |$a| { Integer[1, 99999].each |$b| { $c = $a + $b } } }
    if $facts['hog'] {
      $megabyte = Integer[1, 20].reduce('x') |$text, $n| { "${text}${text}" }
      $held = Integer[1, 400].map |$n| { "${n}${megabyte}" }
      Integer[1, 99999].each |$a| { Integer[1, 99999].each |$b| { $c = $a + $b } }
    }
    notify { 'served': }
"""
FILES = {
    "environments/production/manifests/site.pp": SITE,
    "environments/production/modules/site/files/a.txt": "a",
    "environments/production/modules/site/lib/puppet/functions/site/pid.rb": (
        "Puppet::Functions.create_function(:'site::pid') do\n  def pid\n    Process.pid\n  end\nend\n"
    ),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("pool"), FILES)


@pytest.fixture(scope="module")
def pool_server(root):
    flags = ["--environmentpath", root / "environments", "--workers", "2", "--max-queue", "20"]
    with running_server(root / "data", *flags, "--compile-memory", "300MiB") as running:
        yield running
    assert "a bug" not in running.log


@pytest.fixture
def server(pool_server):
    """With its two workers idle."""
    wanted = {"idle": 2, "busy": 0, "starting": 0}
    eventually(lambda: {state: pool_server.metric("bunraku_workers", state=state) for state in wanted} == wanted)
    return pool_server


def ask(server, name="node.test", **facts):
    return post_catalog(server.enrol(name), name, facts)


@contextlib.contextmanager
def looping(server):
    """A connection whose compile never ends. The client leaves when the block does."""
    busy = server.metric("bunraku_workers", state="busy")
    facts = "%7B%22name%22:%22looper.test%22,%22values%22:%7B%22loop%22:true%7D%7D"
    url = f"{V3}/catalog/looper.test?environment=production&facts_format=json&facts={facts}"
    with server.connect(server.tls(server.identity("looper.test"))) as link:
        link.sendall(f"GET {url} HTTP/1.1\r\nAccept: application/json\r\n\r\n".encode())
        eventually(lambda: server.metric("bunraku_workers", state="busy") == busy + 1)
        yield link


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_workers_load_no_web_or_database_library():
    code = "import sys, bunraku_server.worker.main, bunraku_server.worker.jobs; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "bunraku_compiler.compiler" in loaded
    assert loaded.isdisjoint({"fastapi", "starlette", "sqlalchemy", "pydantic", "uvicorn", "httpx"})


@pytest.mark.scenario
def test_others_are_served_while_every_worker_loops_and_leaving_stops_a_loop(server):
    with looping(server):
        assert "served" in notices(ask(server))
        with looping(server):
            assert "served" in notices(ask(server))
            assert server.metric("bunraku_workers", state="busy") == 2
    eventually(lambda: server.metric("bunraku_workers_lost_total", cause="abandoned") == 2)
    assert "served" in notices(ask(server))
    eventually(lambda: len(server.workers()) == 2)


def test_a_compile_is_killed_at_the_memory_cap(server):
    reply = ask(server, hog=True)
    assert (reply.status_code, "compile_memory (300 MiB)" in reply.text) == (500, True), reply.text
    assert "served" in notices(ask(server))


def test_killing_an_idle_worker_costs_nothing_and_a_busy_one_one_request(server):
    died = server.metric("bunraku_workers_lost_total", cause="died")
    with looping(server) as link:
        for worker in server.workers():
            worker.kill()
        assert link.recv(12) == b"HTTP/1.1 500"
    eventually(lambda: server.metric("bunraku_workers_lost_total", cause="died") == died + 2)
    assert [ask(server).status_code for _ in range(4)] == [200] * 4


@pytest.mark.needs("ruby")
def test_a_workers_ruby_dies_with_it(server):
    ruby = psutil.Process(notices(ask(server, ruby=True))["ruby"])
    ruby.suspend()  # So that it cannot leave by itself when its pipe closes.
    ruby.parent().kill()
    eventually(lambda: is_gone(ruby))


def test_200_agents_at_once_are_served_or_told_when_to_return(server):
    node = server.enrol("node.test")
    together = threading.Barrier(200)

    def request(_):
        together.wait()
        return post_catalog(node, "node.test")

    def queue_with_workers_held():
        for worker in server.workers():  # Spares too, so that the queue stays full for as long as the checks take.
            worker.suspend()
        return server.metric("bunraku_compile_queue")

    assert queue_with_workers_held() == 0
    with ThreadPoolExecutor(200) as pool:
        try:
            replies = pool.map(request, range(200))
            eventually(lambda: queue_with_workers_held() == 20)
            assert node.get(f"{V3}/file_content/modules/site/a.txt", params=PRODUCTION).text == "a"
            assert server.anonymous.get("/status/v1/simple").text == "running"
            eventually(lambda: "max_queue" in server.log)
        finally:
            for worker in server.workers():
                worker.resume()
    by_status = {
        status: list(group) for status, group in itertools.groupby(sorted(replies, key=str), lambda r: r.status_code)
    }
    assert by_status.keys() == {200, 503}
    assert len(by_status[200]) >= 22
    assert all("served" in notices(reply) for reply in by_status[200])
    assert all(5 <= int(reply.headers["Retry-After"]) <= 30 for reply in by_status[503])


def release(version):
    classes = [f"part{number}" for number in range(12)]
    files = {
        f"modules/{c}/manifests/init.pp": f"class {c} {{ notify {{ '{c}': message => {version} }} }}" for c in classes
    }
    return files | {"manifests/site.pp": f"include {', '.join(classes)}\nnotify {{ 'site': message => {version} }}"}


def test_a_swapped_symlink_never_mixes_two_releases(server, root):
    def deploy(version):
        (root / "next").symlink_to(write_files(root / f"releases/{version}", release(version)))
        (root / "next").replace(root / "environments/swapped")

    def versions():
        return set(notices(post_catalog(node, "node.test", environment="swapped")).values())

    node, seen = server.enrol("node.test"), []
    deploy(0)
    with ThreadPoolExecutor(3) as pool:
        for version in range(1, 16):
            during = [pool.submit(versions) for _ in range(3)]
            deploy(version)
            assert versions() == {version}
            seen += [each.result() for each in during]
    assert {len(each) for each in seen} == {1}


def test_edited_files_count_at_once_with_no_flush(server, root):
    node = server.enrol("node.test")
    for version in range(5):
        write_files(root / "environments/edited", release(version))
        with ThreadPoolExecutor(4) as pool:
            for reply in pool.map(lambda _: post_catalog(node, "node.test", environment="edited"), range(4)):
                assert set(notices(reply).values()) == {version}


def test_files_edited_in_the_middle_of_a_compile_do_not_mix(server, root):
    """The compile itself sets off the deploy, between reading one class and the next."""
    live, staged = root / "environments/midway", write_files(root / "staged", release(2))
    deploy = write_files(root, {"deploy": f"#!/bin/sh\ncp -R {staged}/. {live}"}) / "deploy"
    site = f"include part0\n$output = generate('{deploy}')\ninclude part1\nnotify {{ 'site': message => 1 }}"
    write_files(live, release(1) | {"manifests/site.pp": site})
    reply = post_catalog(server.enrol("node.test"), "node.test", environment="midway")
    assert len(set(notices(reply).values())) == 1


@pytest.mark.scenario
def test_the_deadline_the_queues_patience_and_the_servers_own_death(root, tmp_path):
    flags = ["--environmentpath", root / "environments", "--compile-timeout", "4s", "--queue-timeout", "1s"]
    with running_server(tmp_path / "data", *flags) as server:
        eventually(lambda: server.metric("bunraku_workers", state="idle"))
        server.enrol("node.test")
        with looping(server) as link:
            waited = ask(server)
            assert (waited.status_code, "queue_timeout" in waited.text, "Retry-After" in waited.headers) == (
                503,
                True,
                True,
            )
            assert link.recv(12) == b"HTTP/1.1 500"
        eventually(lambda: "compile_timeout (4 s)" in server.log)
        eventually(lambda: ask(server).status_code == 200)
        with looping(server):
            (worker,) = server.workers()
            server.process.kill()
            eventually(lambda: is_gone(worker))
