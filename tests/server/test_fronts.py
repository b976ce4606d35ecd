"""Several front processes behave as one server."""

import contextlib
import os
import signal
import subprocess
import sys

import psutil
import pytest

from bunraku_catalog.errors import BunrakuError
from bunraku_server.fronts.shares import limits_of_a_front, workers_by_front
from bunraku_server.settings import ServerSettings
from support import BUNRAKU
from support.server import V3, eventually, notices, post_catalog, running_server


@pytest.mark.parametrize(
    ("workers", "fronts", "expected"),
    [(2, None, [2]), (7, None, [7]), (8, None, [4, 4]), (13, None, [5, 4, 4]), (3, 2, [2, 1])],
)
def test_workers_are_shared_out(workers, fronts, expected):
    assert workers_by_front(ServerSettings(workers=workers, fronts=fronts)) == expected


def test_limits_hold_for_the_server_as_a_whole():
    limits = limits_of_a_front(ServerSettings(workers=4, fronts=4, max_queue=100, max_request_memory=2**30))
    assert (limits.max_queue, limits.max_request_memory, limits.max_connections) == (25, 2**28, 2048)


def test_a_front_needs_a_worker():
    with pytest.raises(BunrakuError, match="each front needs a worker"):
        workers_by_front(ServerSettings(workers=1, fronts=2))


def follower_of(server):
    children = psutil.Process(server.process.pid).children()
    with contextlib.suppress(psutil.NoSuchProcess):
        return next((each for each in children if "bunraku_server.follower" in each.cmdline()), None)


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def clients_of_each_front(server, identity):
    """A connection stays with the front that accepted it."""
    clients = []
    for other in (eventually(lambda: follower_of(server)).pid, server.process.pid):
        with stopped(other):
            clients.append(server.client(*identity))
            assert clients[-1].get("/status/v1/simple").text == "running"
    return clients


@pytest.mark.scenario
def test_two_fronts_are_one_server(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("")
    with running_server(tmp_path / "data", "--workers", "2", "--fronts", "2", "--config", config) as server:
        (server.environments / "production/manifests/site.pp").write_text("notify { 'hello': }")
        nodes = clients_of_each_front(server, [server.identity("node.test")])
        admins = clients_of_each_front(
            server, [server.ssl / "certs/puppet.pem", server.ssl / "private_keys/puppet.pem"]
        )

        def counts():
            return [server.metric("bunraku_catalogs_total", outcome=each) for each in ("compiled", "reused")]

        for node in nodes:
            assert notices(post_catalog(node, "node.test")) == {"hello": None}
        assert counts() == [1, 1]
        for admin in admins:
            assert 'bunraku_workers{state="idle"} 2.0' in admin.get("/metrics").text

        for admin, node in zip(admins, reversed(nodes), strict=True):
            assert admin.delete("/puppet-admin-api/v1/environment-cache").status_code == 204
            post_catalog(node, "node.test").raise_for_status()
        assert counts() == [3, 1]

        config.write_text("read_only_clients = ['node.test']")
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: "reloaded the settings" in server.log)
        assert [node.get("/metrics").status_code for node in nodes] == [200, 200]

        lost = follower_of(server)
        its_workers = lost.children()
        lost.kill()
        eventually(lambda: follower_of(server) not in (None, lost))
        assert not psutil.wait_procs(its_workers, timeout=30)[1]
        nodes = clients_of_each_front(server, [server.identity("node.test")])
        assert [node.get("/metrics").status_code for node in nodes] == [200, 200]
        assert 'bunraku_catalogs_total{outcome="compiled"} 3.0' in nodes[1].get("/metrics").text

        subprocess.run([BUNRAKU, "ca", "revoke", "node.test", "--data-dir", server.data_dir], check=True)
        assert [node.get(f"{V3}/environments").status_code for node in nodes] == [403, 403]

        family = psutil.Process(server.process.pid).children(recursive=True)
        assert server.stop() == 0
        assert not psutil.wait_procs(family, timeout=30)[1]
        assert "Traceback" not in server.log


@pytest.mark.scenario
def test_no_front_outlives_the_first(tmp_path):
    with running_server(tmp_path / "data", "--workers", "2", "--fronts", "2") as server:
        clients_of_each_front(server, [])
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))


def test_a_front_does_not_pay_for_the_compiler():
    probe = "import sys, bunraku_server.front; print('bunraku_compiler.compiler' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "False\n"
