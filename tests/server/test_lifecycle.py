"""Starting, stopping, crashing and sharing a database."""

import contextlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from conformance.tools import ISOLATED
from support import BUNRAKU, PROJECT
from support.postgres import private_postgres
from support.server import (
    CA,
    V3,
    Server,
    back_up,
    bucket_url,
    eventually,
    make_csr,
    post_catalog,
    put_report,
    running_server,
    write_files,
)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--autosign", "yes"], "there is no file"),
        (["--reports", "http"], "reporturl"),
        (["--reports", "foreman"], "'foreman' is not store, log or http"),
        (["--external-nodes", "/absent"], "not an executable"),
        (["--certname", "Not A Name"], "cannot be a certname"),
        (["--workers", "0"], "1 or more"),
        (["--compile-timeout", "0"], "longer than 0"),
        (["--query-timeout", "0"], "query_timeout must be longer than 0"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_start_and_makes_nothing(tmp_path, flags, cause):
    server = Server(tmp_path / "data", *flags)
    assert server.process.wait(60) == 1
    assert server.log.startswith("Error: ")
    assert cause in server.log
    assert not server.data_dir.exists()


def test_a_port_in_use_is_named(server, tmp_path):
    second = Server(tmp_path / "data", port=server.port)
    assert (second.process.wait(60), f"port {server.port}" in second.log) == (1, True)


def test_an_admin_command_makes_no_authority(tmp_path):
    result = subprocess.run([BUNRAKU, "ca", "list", "--data-dir", tmp_path], capture_output=True, text=True)
    assert (result.returncode, "no server has run" in result.stderr, os.listdir(tmp_path)) == (1, True, [])


def test_a_lost_database_is_not_replaced_by_a_new_authority(server, tmp_path):
    shutil.copytree(server.data_dir, tmp_path / "data", ignore=shutil.ignore_patterns("bunraku.db*"))
    orphan = Server(tmp_path / "data")
    assert (orphan.process.wait(60), "not in this database" in orphan.log) == (1, True)


def test_sigterm_lets_a_compile_finish(tmp_path):
    script = f"#!/bin/sh\ntouch {tmp_path}/started\nuntil [ -e {tmp_path}/go ]; do sleep 0.05; done\necho '{{}}'"
    classifier = write_files(tmp_path, {"classify": script}) / "classify"
    with running_server(tmp_path / "data", "--external-nodes", classifier) as server, ThreadPoolExecutor(1) as pool:
        node = server.enrol("node.test")
        reply = pool.submit(post_catalog, node, "node.test")
        eventually((tmp_path / "started").exists)
        (worker,) = server.workers()
        server.process.terminate()
        worker.terminate()  # As systemd does.
        (tmp_path / "go").touch()
        assert reply.result().status_code == 200
        assert server.process.wait(60) == 0
        assert not worker.is_running()


@pytest.mark.scenario
def test_kill_9_under_load_loses_nothing_that_was_acknowledged(tmp_path):
    acknowledged = []

    def live(name):
        node = server.enrol(name)
        acknowledged.append(("certificate", name))
        for kind, act in [
            ("catalogs", lambda: post_catalog(node, name, {"a": 1})),
            ("reports", lambda: put_report(node, name)),
            ("backup", lambda: back_up(node, name.encode())),
            ("revocation", lambda: admin.put(f"{CA}/certificate_status/{name}", json={"desired_state": "revoked"})),
        ]:
            assert act().is_success
            acknowledged.append((kind, name))

    def load(executor):
        with contextlib.suppress(httpx.TransportError):
            for number in range(500):
                live(f"node{executor}-{number}.test")

    with running_server(tmp_path / "data") as server, ThreadPoolExecutor(4) as pool:
        admin, _ = server.admin, server.anonymous
        executors = pool.map(load, range(4))
        eventually(lambda: len(acknowledged) > 80)
        server.process.kill()
        list(executors)
    with running_server(tmp_path / "data") as server:
        statuses = {each["name"]: each for each in server.admin.get(f"{CA}/certificate_statuses/any").json()}
        kept = {
            "certificate": lambda name: name in statuses,
            "catalogs": lambda name: server.stored("catalogs", name) and server.stored("facts", name),
            "reports": lambda name: server.stored("reports", name),
            "backup": lambda name: server.admin.get(bucket_url(name.encode())).text == name,
            "revocation": lambda name: statuses[name]["state"] == "revoked",
        }
        assert [(kind, name) for kind, name in acknowledged if not kept[kind](name)] == []
        server.enrol("after.test")
        newest = server.admin.get(f"{CA}/certificate_status/after.test").json()["serial_number"]
        assert newest > max(each["serial_number"] for each in statuses.values())


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_a_full_disk_gives_errors_and_then_recovers(tmp_path):
    command = [ISOLATED, sys.executable, Path(__file__).with_name("full_disk.py"), tmp_path]
    environment = os.environ | {"PYTHONPATH": str(PROJECT / "tests")}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert result.stdout == "recovered\n", result.stderr


@pytest.mark.needs("postgresql")
def test_on_postgresql_serials_are_unique_and_another_process_revokes(tmp_path):
    """Several servers are the matter of tests/scale/test_cluster.py."""
    with private_postgres() as url, running_server(tmp_path / "data", "--database-url", url) as server:
        stranger = server.anonymous

        def submit(name):
            return stranger.put(f"{CA}/certificate_request/{name}", content=make_csr(name)).status_code

        with ThreadPoolExecutor(20) as pool:
            assert set(pool.map(submit, (f"node{number}.test" for number in range(40)))) == {200}
        listed = server.admin.get(f"{CA}/certificate_statuses/any").json()
        assert len({each["serial_number"] for each in listed}) == len(listed) == 41

        node = server.enrol("roamer.test")
        assert back_up(node, b"\x00saved").status_code == 200
        assert node.get(bucket_url(b"\x00saved")).content == b"\x00saved"
        assert server.command("ca", "revoke", "roamer.test").returncode == 0
        assert node.get(f"{V3}/environments").status_code == 403
