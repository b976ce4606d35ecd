"""`bunraku run`: the server's rules with stand-ins for agents, and then real ones."""

import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from sqlalchemy import update

from bunraku_agent.client.orders import Order
from bunraku_agent.errors import Failure
from bunraku_migrations.database import open_database, sqlite_url
from bunraku_server.fleet.jobs.model import JobRequest
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.jobs.tables import jobs
from support import BUNRAKU
from support.daemons import Node, StockNode, daemons, stock_command
from support.server import Server, eventually, free_port, put_report, running_server, write_files

ORDERS = "/bunraku/v1/orders"


class Rig:
    def __init__(self, folder):
        self.engine = open_database(sqlite_url(folder / "jobs.db"))
        self.records = JobRecords(self.engine)

    def start(self, names, **options):
        with self.engine.begin() as connection:
            self.job = self.records.create(connection, JobRequest(**options), list(names))

    def finish(self, name, state):
        assert self.records.accept(self.job, name)
        self.records.end(self.job, name, state, "")

    def after(self, seconds=0, column=jobs.c.age):
        with self.engine.begin() as connection:
            connection.execute(update(jobs).values({column: column + seconds * 1000}))
        self.records.advance()
        self.records.advance()
        job = self.records.get(self.job)
        return job.state, " ".join(run.state for run in job.runs)


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    yield rig
    rig.engine.dispose()


def test_a_job_keeps_to_its_concurrency_and_stops_at_its_failures(rig):
    rig.start("abcde", concurrency=2, max_failures=2)
    assert not rig.records.accept(rig.job, "c")
    rig.finish("a", "failed")
    assert rig.after() == ("running", "failed offered offered pending pending")
    assert rig.records.accept(rig.job, "c")
    assert not rig.records.accept(rig.job, "c")
    rig.finish("b", "failed")
    assert rig.after() == ("stopping", "failed failed running skipped skipped")
    rig.records.end(rig.job, "c", "succeeded", "")
    rig.records.end(rig.job, "a", "succeeded", "")
    assert rig.after() == ("stopped", "failed failed succeeded skipped skipped")


def test_waits_end_but_downtime_does_not_count(rig):
    rig.start("ab", timeout=100.0)
    rig.records.accept(rig.job, "b")
    assert rig.after(-86400, jobs.c.touched) == ("running", "offered running")
    assert rig.after(30) == ("running", "unreachable running")
    assert not rig.records.accept(rig.job, "a")
    assert rig.after(100) == ("finished", "unreachable lost")


@pytest.mark.parametrize(
    "odd", [{"job": "a b"}, {"job": None}, {"noop": "false"}, {"environment": "../x"}, {"environment": ["a"]}]
)
def test_a_node_takes_nothing_but_an_order_to_run(odd):
    plain = {"job": "1", "noop": False, "environment": None}
    assert Order.of(plain | {"command": "reboot"}) == Order("1", False, None)
    with pytest.raises(Failure, match="cannot be read"):
        Order.of(plain | odd)


@pytest.mark.scenario
def test_waiting_agents_give_way_and_hold_no_stop_up(tmp_path):
    with running_server(tmp_path / "data", "--max-connections", "6") as server, ThreadPoolExecutor(10) as pool:
        clients = {f"n{number}": server.enrol(f"n{number}") for number in range(8)}
        waits = [pool.submit(each.get, f"{ORDERS}/{name}?wait=true") for name, each in clients.items()]
        eventually(lambda: sum(each.done() for each in waits) >= 2)
        last = server.enrol("last")
        job = server.admin.post("/bunraku/v1/jobs", json={"nodes": ["last"], "noop": True}).json()["id"]
        assert last.get(f"{ORDERS}/last?wait=true").json() == {"job": job, "noop": True, "environment": None}
        assert [last.put(f"{ORDERS}/last/{job}", json={"state": "running"}).status_code for _ in "12"] == [204, 409]
        put_report(last, "last", job_id=job, status="failed", catalog_uuid=job).raise_for_status()
        assert server.admin.get(f"/bunraku/v1/jobs/{job}").json()["runs"][0]["detail"] == "the run failed"
        server.process.terminate()
        assert server.process.wait(20) == 0


SITE = """
file { "${facts['home']}/word": content => file('WORD') }
if $trusted['certname'] == 'broken' { exec { '/bin/false': } }
"""


@pytest.mark.scenario
@pytest.mark.needs("stock", "isolated")
def test_real_agents_run_when_asked(tmp_path):
    port, word = free_port(), tmp_path / "word"
    word.write_text("1")
    manifest = SITE.replace("WORD", str(word))
    code = write_files(tmp_path / "code", {f"{each}/manifests/site.pp": manifest for each in ("production", "other")})
    stock = StockNode(tmp_path, "stock", port)
    as_ssh = [
        "env",
        f"FACTER_home={stock.home}",
        *stock_command(f"{tmp_path}/{{certname}}", "{certname}", port),
        "--test",
        f"--logdest={tmp_path}/{{certname}}.log",
    ]
    flags = "--environmentpath", code, "--run-command", shlex.join(as_ssh)
    with running_server(tmp_path / "data", *flags, port=port) as server:
        web, broken = (Node(tmp_path, name, server) for name in ("web", "broken"))
        shy = Node(tmp_path, "shy", server, flags=["--no-accept-runs"])

        def run(*words):
            ran = server.command("run", *words)
            return ran.returncode, sorted(ran.stdout.splitlines())

        with daemons(web, broken, shy):
            assert [
                each for each in psutil.net_connections() if each.status == "LISTEN" and each.laddr.port != port
            ] == []
            unreached = server.admin.post("/bunraku/v1/jobs", json={"nodes": ["shy"]}).json()["id"]
            stock.run()
            word.write_text("2")
            would = [f"{name}: succeeded (1 resource would change)" for name in ("stock", "web")]
            assert run("--nodes", "web,stock", "--noop") == (0, ["2 succeeded", *would])
            assert web.files() == stock.files() == {"word": "1"}

            (busy := tmp_path / "busy").touch()
            stalling = f"--prerun_command=while test -e {busy}; do sleep 0.1; done"
            with ThreadPoolExecutor(1) as pool:
                own_run = pool.submit(stock.run, "--noop", stalling)
                try:
                    eventually((stock.folder / "var/state/agent_catalog_run.lock").exists)
                    queued = server.admin.post("/bunraku/v1/jobs", json={"nodes": ["stock"], "noop": True}).json()["id"]
                    eventually(lambda: "already running" in (tmp_path / "stock.log").read_text())
                finally:
                    busy.unlink()
                own_run.result()
            assert run("--job", queued) == (0, ["1 succeeded", would[0]])

            job = json.loads(
                server.command(
                    "run", "--query", 'nodes { certname = "web" }', "--environment", "other", "--json"
                ).stdout
            )
            (report,) = (each for each in server.stored("reports", "web") if each["job_id"] == job["id"])
            assert (report["environment"], web.files()) == ("other", {"word": "2"})

            status, lines = run("--nodes", "broken,web", "--concurrency", "1", "--max-failures", "1")
            assert (status, lines[1:]) == (
                1,
                ["broken: failed (Exec[/bin/false] failed)", "web: skipped (too many runs had failed)"],
            )
            subprocess.run([*web.command, "--disable", "for repairs"], check=True)
            assert "for repairs" in server.command("run", "--nodes", "web").stdout
            subprocess.run([*web.command, "--enable"], check=True)
            assert server.command("node", "disable", "web", "--reason", "hands off").returncode == 0
            assert "web: failed (it is disabled" in server.command("run", "--nodes", "web").stdout
            assert server.command("node", "enable", "web").returncode == 0
            assert "nobody" in server.command("run", "--nodes", "web,nobody").stderr
            assert "Could not reach: shy" in run("--job", unreached)[1]
            assert "stock" in server.command("audit", "--action", "run").stdout

            server.process.kill()
            server.process.wait()
            word.write_text("3")
            command = [BUNRAKU, "run", "--nodes", "web", "--data-dir", server.data_dir]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as waiting:
                assert waiting.stderr.readline().startswith("Job ")
                again = Server(server.data_dir, *flags, port=port)
                try:
                    assert (waiting.wait(90), web.files()) == (0, {"word": "3"})
                finally:
                    again.stop()
