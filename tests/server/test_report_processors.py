"""A module's report processors, and the backlog that they share with `http`."""

import logging
import threading

import pytest

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.reports import queue
from bunraku_server.reports.plugins import ReportPlugin
from support.server import write_files

HEAD = "import os\nfrom bunraku.plugins import report_processor\n@report_processor\ndef notify(report):\n    "


def deliver(folder, body):
    write_files(folder, {"production/modules/app/lib/bunraku/reports/chat.py": HEAD + body})
    ReportPlugin("chat", CompilerSettings(environmentpath=(folder,))).deliver(b'{"host": "web"}')


@pytest.mark.parametrize(
    ("body", "cause"),
    [("int('hunter2')", "chat.py:5:5: ValueError"), ("post('hunter2' 1)", "chat.py:5:10: SyntaxError")],
)
def test_an_error_gives_its_place_and_kind_but_no_token(tmp_path, body, cause):
    with pytest.raises(BunrakuError, match=cause) as raised:
        deliver(tmp_path, body)
    assert "hunter2" not in str(raised.value)


def test_the_servers_passwords_are_not_inherited(tmp_path, monkeypatch, caplog):
    for name in ("BUNRAKU_DATABASE_URL", "CHAT_ROOM"):
        monkeypatch.setenv(name, "set")
    caplog.set_level(logging.INFO, "bunraku_server")
    deliver(tmp_path, "print(report['host'], os.getenv('BUNRAKU_DATABASE_URL'), os.getenv('CHAT_ROOM'))")
    assert caplog.messages == ["the report processor chat: web None set"]


def test_a_backlog_is_bounded_and_outlives_any_failure(monkeypatch, caplog):
    monkeypatch.setattr(queue, "_MOST_BYTES", 3)
    may_go, outcomes = threading.Event(), []

    def receive(report):
        may_go.wait(60)
        if error := {b"a": BunrakuError("refused"), b"b": KeyError()}.get(report):
            raise error

    reports = queue.Backlog("chat", receive, outcomes.append)
    for name in "abcd":
        reports.offer(name, name.encode())
    may_go.set()
    reports.close()
    assert outcomes == ["dropped", "failed", "failed", "sent"]
    assert "a report of a did not reach chat: refused" in caplog.messages
