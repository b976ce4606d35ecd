"""How long links and sessions last, on both databases."""

from datetime import timedelta

import pytest
from sqlalchemy import func, select

from bunraku_server.errors import Conflict, Gone, NotFound
from bunraku_server.fleet import sessions as module
from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.clock import shared_now
from bunraku_server.fleet.sessions import NewLink, Sessions
from bunraku_server.fleet.tables import console_links, console_sessions
from bunraku_server.fleet.tokens import Tokens
from bunraku_server.settings import ServerSettings

ROOT, SETTINGS = Actor("root", "command"), ServerSettings(console_port=8443)


@pytest.fixture
def wait(monkeypatch):
    passed = []
    monkeypatch.setattr(module, "shared_now", lambda connection: shared_now(connection) + sum(passed))
    return lambda **span: passed.append(timedelta(**span) // timedelta(milliseconds=1))


@pytest.fixture
def sessions(data):
    return Sessions(data)


def link(sessions, token=None):
    actor = Actor(token.name, "token") if token else ROOT
    return sessions.make_link(actor, NewLink(), SETTINGS, token)["url"].partition("code=")[2]


def sign_in(sessions, code=None):
    return sessions.open_by_link(code or link(sessions), "192.0.2.1", SETTINGS)


def token_for(data, **life):
    return Tokens(data).holder(Tokens(data).create(ROOT, "ci", "viewer", timedelta(**life))["token"])


def test_a_link_lasts_ten_minutes(sessions, wait):
    early, late = link(sessions), link(sessions)
    wait(minutes=9)
    assert sessions.holder(sign_in(sessions, early), prolong=False).name == "root"
    wait(minutes=1)
    with pytest.raises(Gone):
        sign_in(sessions, late)


def test_a_session_ends_when_idle_and_at_last_even_if_used(sessions, wait):
    used, watched = sign_in(sessions), sign_in(sessions)
    seen = []
    for _ in range(4):
        wait(hours=3)
        seen.append((bool(sessions.holder(used, prolong=True)), bool(sessions.holder(watched, prolong=False))))
    assert seen == [(True, True), (True, False), (True, False), (False, False)]
    assert sessions.listed() == []


def test_a_session_ends_when_its_token_expires(data, sessions, wait):
    secret = sign_in(sessions, link(sessions, token_for(data, minutes=30)))
    assert sessions.holder(secret, prolong=True).role == "viewer"
    wait(minutes=30)
    assert sessions.holder(secret, prolong=True) is None


def test_a_token_holds_only_so_many_links(data, sessions, wait):
    token = token_for(data, days=1)
    for _ in range(100):
        link(sessions, token)
    with pytest.raises(Conflict, match="has 100 links and sessions"):
        link(sessions, token)
    wait(minutes=10)
    assert link(sessions, token)


def test_ending_is_of_all_or_none(sessions):
    sign_in(sessions)
    (session,) = sessions.listed()
    with pytest.raises(NotFound):
        sessions.end(ROOT, [session["id"], "no\0such"])
    with pytest.raises(NotFound):
        sessions.end_all(ROOT, "somebody")
    assert sessions.end_all(ROOT, "root") == [session]


def test_pruning_keeps_only_what_can_be_used(data, sessions, wait):
    sign_in(sessions)
    link(sessions)
    wait(hours=4)
    token = token_for(data, days=1)
    sign_in(sessions, link(sessions, token))
    Tokens(data).revoke(ROOT, [token.name])
    secret, code = sign_in(sessions), link(sessions)
    sessions.prune()
    with data.engine.connect() as connection:
        for table in (console_links, console_sessions):
            assert connection.scalar(select(func.count()).select_from(table)) == 1
    assert sessions.holder(secret, prolong=False) and sign_in(sessions, code)
