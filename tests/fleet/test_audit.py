"""No change is made without its entry in the audit log."""

import pytest
from sqlalchemy import event

from bunraku_compiler.settings import CompilerSettings
from bunraku_server.fleet import certificates, nodes
from bunraku_server.fleet.audit import Actor, AuditLog, Search
from support.runs import ran
from support.server import make_csr

ALICE = Actor("alice", "command")
CHANGES = {
    "sign": lambda data, _: certificates.sign(data, ALICE, ["waiting"]),
    "revoke": lambda data, _: certificates.revoke(data, ALICE, ["signed"]),
    "clean": lambda data, _: certificates.clean(data, ALICE, ["signed"]),
    "pin": lambda data, code: nodes.pin(data, ALICE, ["signed"], "production", None, code),
    "unpin": lambda data, _: nodes.unpin(data, ALICE, ["stored"]),
    "deactivate": lambda data, _: nodes.deactivate(data, ALICE, ["stored"]),
    "purge": lambda data, code: nodes.purge(data, ALICE, ["stored"], code),
}


class Crash(Exception):
    pass


@pytest.fixture
def code(data, tmp_path):
    (tmp_path / "production").mkdir()
    settings = CompilerSettings(environmentpath=[tmp_path])
    ran(data, "stored", 1)
    nodes.pin(data, ALICE, ["stored"], "production", None, settings)
    for name in ("waiting", "signed"):
        data.authority.submit(name, make_csr(name))
    data.authority.sign("signed")
    yield settings
    nodes.purge(data, ALICE, [row["certname"] for row in nodes.statuses(data, ())], settings)
    data.authority.clean(*filter(data.authority.knows, ("waiting", "signed")))


@pytest.mark.parametrize("action", CHANGES)
def test_a_crash_at_the_entry_leaves_no_change(data, code, action):
    def state():
        return data.authority.states(), nodes.statuses(data, ())

    def crash(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO audit_log"):
            raise Crash

    before = state()
    event.listen(data.engine, "before_cursor_execute", crash)
    try:
        with pytest.raises(Crash):
            CHANGES[action](data, code)
    finally:
        event.remove(data.engine, "before_cursor_execute", crash)
    assert state() == before
    CHANGES[action](data, code)
    assert state() != before
    assert AuditLog(data).entries(Search(limit=1))[0]["action"] == action
