"""The health webhook. All its state is in the database, so servers take turns, and a restart loses nothing."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_pdb.times import now
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.health.alert_text import Change, message_of
from bunraku_server.fleet.health.survey import health_by_certname
from bunraku_server.fleet.tables import alert_state, alerted_health
from bunraku_server.settings import ServerSettings

# Nobody wants to hear of a node that goes from one of these to another.
_WELL = ("ok", "changed", "never-ran")
# How long a server that died in its turn holds up the others.
_TURN = 60_000
_LOOKS_IN_A_DELAY = 2
_MILLISECOND = timedelta(milliseconds=1)


class Alerts:
    """A change waits `alert_delay` for others. Once a health has been told, more of it wait `alert_interval`.

    So the first nodes that a bad deploy breaks are told at once, and all that follow are one summary.
    """

    def __init__(self, data: DataDir, settings: ServerSettings, send: Callable[[str], None]) -> None:
        self._data, self._send = data, send
        self._writing = data.engine.execution_options(write=True, durable=True)
        self._insert = sqlite.insert if data.engine.name == "sqlite" else postgresql.insert
        self._delay, self._interval = settings.alert_delay // _MILLISECOND, settings.alert_interval // _MILLISECOND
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
        time, last_told = now(), json.loads(state.last_told)
        changes, gone = self._changes()
        is_news = any(not 0 <= time - last_told.get(each.health, 0) < self._interval for each in changes)
        noticed = min(state.noticed or time, time) if is_news else None
        message = None
        if noticed and time - noticed >= self._delay:
            message = json.dumps(message_of(changes, self._data.ssl.certname, time))
            last_told |= {each.health: time for each in changes}
            noticed = None
        with self._writing.begin() as connection:
            keeping = update(alert_state).values(noticed=noticed, last_told=json.dumps(last_told), message=message)
            if not connection.execute(keeping.where(alert_state.c.next_look == state.next_look)).rowcount:
                return None  # This took so long that another server has the turn.
            _remember(connection, changes if message else [], gone)
        return message

    def _changes(self) -> tuple[list[Change], set[str]]:
        """Also gives the nodes that were told of, and have since been retired."""
        with self._data.engine.connect() as connection:
            told = {row.certname: row.health for row in connection.execute(select(alerted_health))}
        verdicts, changes = health_by_certname(self._data), []
        for certname, verdict in verdicts.items():
            was, health = told.get(certname, "ok"), "ok" if verdict.health in _WELL else str(verdict.health)
            if health != was:
                changes.append(Change(certname, was, health, verdict.reason))
        return changes, told.keys() - verdicts.keys()


def _remember(connection: Connection, changes: list[Change], gone: set[str]) -> None:
    if stale := [{"name": name} for name in (*gone, *(each.certname for each in changes))]:
        connection.execute(delete(alerted_health).where(alerted_health.c.certname == bindparam("name")), stale)
    if unwell := [{"certname": each.certname, "health": each.health} for each in changes if each.health != "ok"]:
        connection.execute(insert(alerted_health), unwell)
