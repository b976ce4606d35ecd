"""The health webhook. All its state is in the database, so servers take turns, and a restart loses nothing."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_pdb.times import now
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.health.ailments import ailments
from bunraku_server.fleet.health.alert_text import FAILING, Change, message_of
from bunraku_server.fleet.health.news import News, Told
from bunraku_server.fleet.tables import alert_state, alerted_health
from bunraku_server.settings import ServerSettings

_MOST_ON_FAILURES = 3
# How long a server that died in its turn holds up the others.
_TURN = 60_000
_LOOKS_IN_A_DELAY = 2
_MILLISECOND = timedelta(milliseconds=1)


class Alerts:
    """News waits `alert_delay` for more, and each health is in only so many messages in an `alert_interval`."""

    def __init__(self, data: DataDir, settings: ServerSettings, send: Callable[[str], None]) -> None:
        self._data, self._send = data, send
        self._writing = data.engine.execution_options(write=True, durable=True)
        self._insert = sqlite.insert if data.engine.name == "sqlite" else postgresql.insert
        self._delay = settings.alert_delay // _MILLISECOND
        self._interval = settings.alert_interval // _MILLISECOND
        self._repeat = settings.alert_repeat // _MILLISECOND
        self._pause = min(self._delay // _LOOKS_IN_A_DELAY, _TURN)

    def step(self) -> None:
        """Looks for changes and sends what is due, unless a server has just done so. It raises what `send` does."""
        if (state := self._take_turn()) is None:
            return
        ours = update(alert_state).where(alert_state.c.next_look == state.next_look)
        try:
            if message := state.message or self._compose(state):
                self._send(message)
                with self._writing.begin() as connection:
                    connection.execute(update(alert_state).where(alert_state.c.message == message).values(message=None))
        finally:
            with self._writing.begin() as connection:
                connection.execute(ours.values(next_look=now() + self._pause))

    def _take_turn(self) -> Row[Any] | None:
        with self._data.engine.connect() as connection:
            due = connection.scalar(select(alert_state.c.next_look))
        # One that is much further off was set by a wrong clock.
        if due is not None and 0 < due - now() <= 2 * _TURN:
            return None
        with self._writing.begin() as connection:
            if due is None:
                first = self._insert(alert_state).values(id=1, next_look=0, last_told="{}")
                connection.execute(first.on_conflict_do_nothing())
            taking = update(alert_state).where(alert_state.c.next_look == (due or 0)).values(next_look=now() + _TURN)
            return connection.execute(taking.returning(alert_state)).first()

    def _compose(self, state: Row[Any]) -> str | None:
        """A message that is due is stored before it is sent, so that another try sends the same."""
        time, told = now(), self._told()
        causes = {cause: when for cause, when in json.loads(state.causes).items() if 0 <= time - when < self._repeat}
        # The times of the last interval's messages, by the healths that they had.
        last_told = {
            health: [when for when in times if 0 <= time - when < self._interval]
            for health, times in json.loads(state.last_told).items()
        }
        news = News(ailments(self._data), told, causes, time)
        changes = news.changes(self._interval)
        is_due = any(len(last_told.get(each.health, ())) < _most_in_an_interval(each) for each in changes)
        noticed = min(state.noticed or time, time) if is_due else None
        message = None
        if noticed and time - noticed >= self._delay:
            message = json.dumps(message_of(changes, self._data.ssl.certname, time))
            news.note_as_told(changes)
            for health in {each.health for each in changes}:
                last_told.setdefault(health, []).append(time)
            noticed = None
        keeping = update(alert_state).values(
            noticed=noticed, last_told=json.dumps(last_told), causes=json.dumps(news.causes), message=message
        )
        with self._writing.begin() as connection:
            if not connection.execute(keeping.where(alert_state.c.next_look == state.next_look)).rowcount:
                return None  # This took so long that another server has the turn.
            _remember(connection, told, news.told)
        return message

    def _told(self) -> dict[str, Told]:
        with self._data.engine.connect() as connection:
            rows = connection.execute(select(alerted_health)).all()
        return {row.certname: Told(row.health, frozenset(json.loads(row.causes)), row.mended) for row in rows}


def _most_in_an_interval(change: Change) -> int:
    """New causes are limited too, as an error's words may differ on every node."""
    return _MOST_ON_FAILURES if change.health in FAILING or change.was in FAILING else 1


def _remember(connection: Connection, before: dict[str, Told], after: dict[str, Told]) -> None:
    if stale := [{"name": name} for name, told in before.items() if after.get(name) != told]:
        connection.execute(delete(alerted_health).where(alerted_health.c.certname == bindparam("name")), stale)
    fresh = [
        {"certname": name, "health": told.health, "causes": json.dumps(sorted(told.causes)), "mended": told.mended}
        for name, told in after.items()
        if before.get(name) != told
    ]
    if fresh:
        connection.execute(insert(alerted_health), fresh)
