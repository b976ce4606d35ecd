import contextlib
import json
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sqlalchemy import func, select

from bunraku_catalog.errors import BunrakuError
from bunraku_migrations.database import open_database
from bunraku_pdb.times import now
from bunraku_server.fleet.health import alerts, receiver
from bunraku_server.fleet.health.compiles import CompileFailures
from bunraku_server.fleet.tables import alerted_health
from bunraku_server.settings import ServerSettings
from support.postgres import private_postgres
from support.runs import failing, ran
from support.server import eventually, free_port, post_catalog, put_report, running_server, write_files
from support.store import catalog


class Cluster:
    """Each look is a new server's, as after a restart. The clock that alerts go by is moved by hand."""

    def __init__(self, data):
        self.data, self.time, self.messages = data, now(), []

    def look(self, seconds_later, send=None):
        self.time += seconds_later * 1000
        settings = ServerSettings(alert_delay=timedelta(minutes=1), alert_interval=timedelta(minutes=30))
        alerts.Alerts(self.data, settings, send or (lambda text: self.messages.append(json.loads(text)))).step()

    def wait(self, minutes):
        for seconds in (30, minutes * 60 - 90, 60):
            self.look(seconds)

    def told(self):
        messages, self.messages = self.messages, []
        return [{each["health"]: each["count"] for each in message["changes"]} for message in messages]


@pytest.fixture
def cluster(data, monkeypatch):
    made = Cluster(data)
    monkeypatch.setattr(alerts, "now", lambda: made.time)
    return made


def fail(data, *names, title="/app", message="no such user"):
    for name in names:
        ran(data, name, 0, failing(title, f"{name}: {message}"), status="failed")


def mend(data, *names):
    for name in names:
        ran(data, name, 0, status="changed")


def test_changes_are_batched_and_hold_no_words_of_a_run(data, cluster):
    mend(data, "fine")
    for name in ("a", "b", "<!channel>"):
        ran(data, name, 9, failing("/hunter2", "hunter2"), status="failed")
        assert cluster.told() == []
        cluster.look(30)
    assert cluster.messages[0]["text"].startswith("bunraku on puppet\n3 nodes now failed: &lt;!channel&gt;, a, b\n")
    assert "hunter2" not in str(cluster.messages)
    assert cluster.told() == [{"failed": 3}]


def test_a_bad_deploy_is_one_message_and_its_fix_is_another(data, cluster):
    names = [f"web{number}" for number in range(5)]
    for name in names:
        fail(data, name)
        cluster.wait(20)
    assert cluster.told() == [{"failed": 1}]
    data.pdb.purge(names.pop())
    for name in names:
        assert cluster.told() == []
        mend(data, name)
        cluster.wait(20)
    assert cluster.told() == [{"ok": 4}]
    fail(data, "web1")
    cluster.wait(2)
    assert cluster.told() == [{"failed": 1}]


def test_code_that_does_not_compile_is_one_message_and_its_fix_is_another(data, cluster):
    for name in ("web1", "web2"):
        CompileFailures(data.engine).record(name, f"Syntax error on node {name}", "production", "1")
        ran(data, name, 1, status="failed")
        cluster.wait(10)
    assert cluster.told() == [{"compile-failed": 1}]
    for name in ("web1", "web2"):
        CompileFailures(data.engine).clear([name])
        data.pdb.submit(*catalog(name, []))
        cluster.wait(10)
        mend(data, name)
        cluster.wait(10)
    assert cluster.told() == [{"ok": 2}]


def test_another_cause_or_health_is_news(data, cluster):
    fail(data, "web1")
    cluster.wait(2)
    fail(data, "web2", message="disk full")
    cluster.wait(2)
    fail(data, "web1", title="/other")
    cluster.wait(2)
    ran(data, "web3", 0, noop_pending=True)
    cluster.wait(2)
    assert cluster.told() == [{"failed": 1}, {"failed": 1}, {"failed": 1}, {"noop-pending": 1}]


def test_a_flood_of_causes_or_of_another_health_ends_in_a_summary(data, cluster):
    for word in ("one", "two", "three", "four", "five"):
        fail(data, f"web-{word}", message=word)
        cluster.wait(2)
    assert cluster.told() == [{"failed": 1}] * 3
    cluster.wait(30)
    assert cluster.told() == [{"failed": 2}]
    for name in "abc":
        ran(data, name, 600)
        cluster.wait(2)
    cluster.wait(30)
    assert cluster.told() == [{"overdue": 1}, {"overdue": 2}]


def test_a_node_that_goes_on_failing_hides_neither_a_recovery_nor_a_relapse(data, cluster):
    fail(data, "web1", "web2", "stuck")
    cluster.wait(2)
    mend(data, "web1", "web2")
    cluster.wait(20)
    assert cluster.told() == [{"failed": 3}]
    cluster.wait(20)
    fail(data, "web2")
    cluster.wait(2)
    assert cluster.told() == [{"ok": 2}, {"failed": 1}]


def test_a_cause_is_news_again_after_a_day(data, cluster):
    fail(data, "web1")
    cluster.wait(2)
    cluster.wait(25 * 60)
    assert cluster.told() == [{"failed": 1}]
    fail(data, "web2")
    cluster.wait(2)
    assert cluster.told() == [{"failed": 1}]


def test_what_mends_itself_within_the_delay_is_not_told(data, cluster):
    ran(data, "a", 2, status="failed")
    cluster.look(0)
    ran(data, "a", 1)
    cluster.look(60)
    assert cluster.told() == []


def test_a_message_is_kept_until_the_receiver_takes_it(data, cluster):
    tried = []

    def refuse(text):
        tried.append(json.loads(text))
        cluster.look(0)  # Another server looks meanwhile.
        raise BunrakuError("down")

    ran(data, "a", 1, status="failed")
    cluster.look(0)
    for _ in range(2):
        with pytest.raises(BunrakuError):
            cluster.look(60, refuse)
    assert cluster.messages == []
    for _ in range(2):
        cluster.look(60)
    assert cluster.messages * 2 == tried


@pytest.mark.parametrize("url", ["hunter2", "ftp://localhost/hunter2", "http://127.0.0.1:{}/hunter2"])
def test_no_error_repeats_the_url(data, tmp_path, url):
    data.ssl.copy_trust(data.authority)
    (tmp_path / "url").write_text(url.format(free_port()))
    with pytest.raises(BunrakuError, match=r"must hold one|ConnectError") as raised:
        receiver.post(tmp_path / "url", data.ssl.ca_file, "{}")
    assert "hunter2" not in str(raised.value)


@pytest.mark.cluster
@pytest.mark.needs("postgresql")
def test_two_servers_tell_of_a_bad_deploy_once_though_one_dies(tmp_path):
    heard = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            heard.append({each["health"]: each["count"] for each in message["changes"]})
            self.send_response(204)
            self.end_headers()

    code = write_files(tmp_path / "code", {"production/manifests/site.pp": "fail('a bad deploy')"})

    def start(name):
        flags = ["--certname", name, "--database-url", database, "--environmentpath", code]
        return running_server(tmp_path / name, *flags, "--alert-url-file", tmp_path / "url", "--alert-delay", "1s")

    def run(server, name):
        """Gives the status of its catalog, once the servers have seen what came of it."""
        node = server.client(identities[name])
        status = post_catalog(node, name).status_code
        put_report(node, name, status="changed" if status == 200 else "failed").raise_for_status()
        time.sleep(4)
        return status

    with contextlib.ExitStack() as stack:
        receiver = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Receiver))
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        stack.callback(receiver.shutdown)
        (tmp_path / "url").write_text(f"http://127.0.0.1:{receiver.server_port}/")
        database = stack.enter_context(private_postgres())
        first = stack.enter_context(start("a"))
        write_files(tmp_path, {"b/ca/ca_key.pem": (tmp_path / "a/ca/ca_key.pem").read_text()})
        (tmp_path / "b/ca/ca_key.pem").chmod(0o600)
        second = stack.enter_context(start("b"))

        names = "web1", "web2", "web3"
        identities = {name: first.identity(name) for name in names}
        assert run(first, "web1") == 500
        eventually(lambda: heard)
        assert run(second, "web2") == 500
        first.process.kill()
        assert run(second, "web3") == 500
        told = select(func.count()).select_from(alerted_health)
        with open_database(database).connect() as connection:
            eventually(lambda: connection.scalar(told) == 3, 120)  # It may have died in its turn.
        write_files(code, {"production/manifests/site.pp": ""})
        assert [run(second, name) for name in names] == [200] * 3
        eventually(lambda: len(heard) > 1)
        assert heard == [{"compile-failed": 1}, {"ok": 3}]
