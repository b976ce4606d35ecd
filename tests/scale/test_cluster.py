"""Two servers on one PostgreSQL, behind HAProxy with the configuration that ships."""

import contextlib
import hashlib
import itertools
import os
import shutil
import subprocess
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from bunraku_ca import keys
from bunraku_migrations.database import REVISIONS
from support import BUNRAKU, PROJECT
from support.postgres import crashed, private_postgres
from support.server import (
    CA,
    Server,
    back_up,
    bucket_url,
    eventually,
    free_port,
    make_csr,
    notices,
    post_catalog,
    put_report,
    write_files,
)

pytestmark = [pytest.mark.cluster, pytest.mark.needs("postgresql")]

SITE = """
node 'exporter' {
  @@notify { 'plain': message => 'for all' }
  @@notify { 'secret': message => Sensitive('hunter2') }
}
node 'collector' { Notify <<| |>> }
node default { notify { 'round': message => $facts['round'] } }
"""


class Cluster:
    def __init__(self, root, database):
        self.root, self.database, self.servers = root, database, {}
        self.ports = {name: free_port() for name in ("a", "b", "balancer")}
        write_files(root, {"environments/production/manifests/site.pp": SITE})

    def start(self, *names):
        flags = ["--database-url", self.database, "--autosign", "false"]
        flags += ["--environmentpath", self.root / "environments"]
        for name in names:
            self.servers[name] = Server(
                self.root / name, *flags, "--certname", f"server-{name}", port=self.ports.get(name)
            )
        for name in names:
            self.servers[name].wait_until_ready()

    def balanced(self, identity=None):
        """A client of HAProxy, with a new connection for each request."""
        url, context = f"https://localhost:{self.ports['balancer']}", self.servers["a"].tls(identity)
        return httpx.Client(base_url=url, verify=context, timeout=120, trust_env=False, headers={"Connection": "close"})

    def reached(self):
        """The servers that answer through HAProxy."""
        names = set()
        with self.balanced() as client:
            for _ in range(6):
                with contextlib.suppress(httpx.TransportError):
                    if (reply := client.get("/status/v1/simple")).text == "running":
                        names.add(reply.headers["x-puppet-compiler-name"].removeprefix("server-"))
        return names


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with private_postgres() as url, contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), url)
        stack.callback(lambda: [server.stop() for server in cluster.servers.values()])
        key = keys.new_key(2048)
        for name in "ab":
            keys.write_key(cluster.root / name / "ca/ca_key.pem", key, replace=False)
        with psycopg.connect(url, autocommit=True) as connection, ThreadPoolExecutor() as pool:
            # Holding the migration's lock until both wait for it makes their starts truly collide.
            connection.execute("SELECT pg_advisory_lock(%s)", [int.from_bytes(b"bunraku")])
            starting = pool.submit(cluster.start, "a", "b")
            waiting = "SELECT count(*) = 2 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            try:
                eventually(lambda: connection.execute(waiting).fetchone()[0])
            finally:
                connection.close()
            starting.result()
        cluster.first_logs = [server.log for server in cluster.servers.values()]
        addresses = zip(("SERVER_A", "SERVER_B", "LISTEN"), cluster.ports.values(), strict=True)
        env = os.environ | {name: f"127.0.0.1:{port}" for name, port in addresses}
        balancer = stack.enter_context(subprocess.Popen(["haproxy", "-f", PROJECT / "packaging/haproxy.cfg"], env=env))
        stack.callback(balancer.terminate)
        eventually(lambda: cluster.reached() == {"a", "b"})
        yield cluster


@pytest.fixture
def a(cluster):
    return cluster.servers["a"]


@pytest.fixture
def b(cluster):
    return cluster.servers["b"]


def test_starting_at_once_migrates_once_and_makes_one_ca(cluster, a, b):
    assert sorted(log.count("migrated the database") for log in cluster.first_logs) == [0, 1]
    with psycopg.connect(cluster.database) as connection:
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [(REVISIONS[-1],)]
    assert (a.ssl / "certs/ca.pem").read_text() == (b.ssl / "certs/ca.pem").read_text()


def test_signing_and_revoking_count_on_the_other_server_at_its_next_request(a, b):
    assert a.anonymous.put(f"{CA}/certificate_request/waiter", content=make_csr("waiter")).status_code == 200
    assert a.anonymous.get(f"{CA}/certificate/waiter").status_code == 404
    assert b.command("ca", "sign", "waiter").returncode == 0
    assert a.anonymous.get(f"{CA}/certificate/waiter").status_code == 200

    node = b.client(a.identity("doomed"))
    assert post_catalog(node, "doomed").status_code == 200
    assert a.admin.put(f"{CA}/certificate_status/doomed", json={"desired_state": "revoked"}).status_code == 204
    refused = post_catalog(node, "doomed")
    assert (refused.status_code, "is revoked" in refused.text) == (403, True)
    lists = (server.anonymous.get(f"{CA}/certificate_revocation_list/ca").text for server in (a, b))
    assert len(set(lists)) == 1


def test_a_deploy_counts_on_both_servers_at_their_next_request(cluster, a, b):
    nodes = [server.client(a.identity("fetcher")) for server in (a, b)]
    url = "/puppet/v3/file_metadata/modules/motd/motd?environment=production"
    for text in ("one", "two"):
        write_files(cluster.root, {"environments/production/modules/motd/files/motd": text})
        checksums = {node.get(url).json()["checksum"]["value"] for node in nodes * 2}
        assert checksums == {"{sha256}" + hashlib.sha256(text.encode()).hexdigest()}


def test_exports_and_their_secrets_cross(cluster, a, b):
    collector = b.enrol("collector")
    assert notices(post_catalog(collector, "collector")) == {}
    assert post_catalog(a.enrol("exporter"), "exporter").status_code == 200
    assert notices(post_catalog(collector, "collector")) == {"plain": "for all", "secret": "hunter2"}
    with psycopg.connect(cluster.database) as connection:
        stored = connection.execute("SELECT encrypted, resource FROM exports ORDER BY encrypted").fetchall()
    assert [(encrypted, b"hunter2" in resource) for encrypted, resource in stored] == [(False, False), (True, False)]


def test_the_filebucket_crosses(a, b):
    identity, content = a.identity("saver"), os.urandom(100_000)
    assert back_up(a.client(identity), content).status_code == 200
    assert b.client(identity).get(bucket_url(content)).content == content


def test_an_agent_enrols_and_runs_through_the_balancer(cluster, a, tmp_path):
    command = [BUNRAKU, "agent", "--test", "--data-dir", tmp_path, "--certname", "node", "--key-type", "ec"]
    command += ["--server", "localhost", "--serverport", str(cluster.ports["balancer"])]
    assert subprocess.run(command).returncode == 1
    assert a.command("ca", "sign", "node").returncode == 0
    assert subprocess.run(command).returncode == 2
    assert [report["status"] for report in a.stored("reports", "node")] == ["changed"]


def test_a_server_joins_with_the_key_alone(cluster, a):
    with pytest.raises(AssertionError, match="Copy it from another server"):
        cluster.start("c")
    (cluster.root / "c/ca").mkdir()
    shutil.copy(a.data_dir / "ca/ca_key.pem", cluster.root / "c/ca")
    cluster.start("c")
    assert post_catalog(cluster.servers["c"].client(a.identity("guest")), "guest").status_code == 200
    assert cluster.servers.pop("c").stop() == 0


class Load:
    """Each node runs again and again until one run is cut short, so that no later run can hide a loss."""

    def __init__(self, cluster, prefix):
        self._cluster, self._ended = cluster, threading.Event()
        self._identities = {name: cluster.servers["b"].identity(name) for name in (f"{prefix}{n}" for n in range(12))}
        # What was acknowledged: each node's last catalog, and every report.
        self.rounds, self.reports, self.cut_short = {}, [], []

    @contextlib.contextmanager
    def running(self):
        with ThreadPoolExecutor(len(self._identities)) as pool:
            nodes = [pool.submit(self._run, *each) for each in self._identities.items()]
            try:
                eventually(lambda: len(self.rounds) == len(nodes) and len(self.reports) > 60)
                yield
            finally:
                self._ended.set()
            for node in nodes:
                node.result()

    def _run(self, name, identity):
        with self._cluster.balanced(identity) as client:
            for number in itertools.takewhile(lambda _: not self._ended.is_set(), itertools.count(1)):
                try:
                    post_catalog(client, name, {"round": number}).raise_for_status()
                    self.rounds[name], run = number, str(uuid.uuid4())
                    put_report(client, name, transaction_uuid=run).raise_for_status()
                    self.reports.append(run)
                except httpx.HTTPError as error:
                    self.cut_short.append(error)
                    return

    def assert_nothing_is_lost(self, server):
        def query(text):
            return server.admin.get("/pdb/query/v4", params={"query": text}).raise_for_status().json()

        assert set(self.reports) <= {row["transaction_uuid"] for row in query("reports[transaction_uuid] {}")}
        facts = {row["certname"]: row["value"] for row in query("facts { name = 'round' }")}
        catalogs = {row["certname"]: row["parameters"].get("message") for row in query("resources { title = 'round' }")}
        for name, number in self.rounds.items():
            # The run that was cut short may have been stored too.
            assert {facts[name], catalogs[name]} <= {number, number + 1}, name


def test_a_server_is_killed_under_load(cluster, a, b):
    load = Load(cluster, "killed")
    with load.running():
        a.process.kill()
        eventually(lambda: load.cut_short and cluster.reached() == {"b"})
    load.assert_nothing_is_lost(b)
    with cluster.balanced(b.identity("killed0")) as client:
        assert notices(post_catalog(client, "killed0", {"round": 0})) == {"round": 0}
    a.stop()
    cluster.start("a")
    eventually(lambda: cluster.reached() == {"a", "b"})


def test_the_servers_outlive_a_crash_of_postgresql(cluster, a, b):
    load = Load(cluster, "outage")
    with load.running(), crashed(cluster.database):
        assert [server.anonymous.get("/status/v1/simple").status_code for server in (a, b)] == [503, 503]
        eventually(lambda: len(load.cut_short) == len(load.rounds))
    answered = {error.response.status_code for error in load.cut_short if isinstance(error, httpx.HTTPStatusError)}
    assert answered <= {503}
    eventually(lambda: cluster.reached() == {"a", "b"})
    load.assert_nothing_is_lost(a)
    for server in (a, b):
        assert notices(post_catalog(server.client(b.identity("outage0")), "outage0", {"round": 0})) == {"round": 0}
        assert "a bug" not in server.log
