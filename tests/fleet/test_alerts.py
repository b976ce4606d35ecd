import json
from datetime import timedelta

import pytest

from bunraku_catalog.errors import BunrakuError
from bunraku_pdb.times import now
from bunraku_server.fleet.health import alerts, receiver
from bunraku_server.settings import ServerSettings
from support.runs import failing, ran
from support.server import free_port


class Cluster:
    """Each look is a new server's, as after a restart. The clock that alerts go by is moved by hand."""

    def __init__(self, data):
        self.data, self.time, self.messages = data, now(), []

    def look(self, seconds_later, send=None):
        self.time += seconds_later * 1000
        settings = ServerSettings(alert_delay=timedelta(minutes=1), alert_interval=timedelta(minutes=30))
        alerts.Alerts(self.data, settings, send or (lambda text: self.messages.append(json.loads(text)))).step()

    def told(self):
        messages, self.messages = self.messages, []
        return [{each["health"]: each["count"] for each in message["changes"]} for message in messages]


@pytest.fixture
def cluster(data, monkeypatch):
    made = Cluster(data)
    monkeypatch.setattr(alerts, "now", lambda: made.time)
    return made


def test_changes_are_batched_and_stragglers_are_one_summary(data, cluster):
    ran(data, "fine", 1, status="changed")
    for name in ("a", "b", "<!channel>"):
        ran(data, name, 9, failing("/hunter2", "hunter2"), status="failed")
        assert cluster.told() == []
        cluster.look(30)
    assert cluster.messages[0]["text"] == "bunraku on puppet\n3 nodes now failed: &lt;!channel&gt;, a, b"
    assert "hunter2" not in str(cluster.messages)
    assert cluster.told() == [{"failed": 3}]
    for name in ("c", "d", "e"):
        ran(data, name, 5, status="failed")
        cluster.look(600)
    assert cluster.told() == []
    cluster.look(60)
    assert cluster.told() == [{"failed": 3}]
    ran(data, "a", 1)
    data.pdb.purge("b")
    for _ in range(3):
        cluster.look(60)
    assert cluster.told() == [{"ok": 1}]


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
