"""Pins, which hold a node in an environment whatever else classifies it."""

from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import Connection, Engine, bindparam, delete, select
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_compiler.request import Pin
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.jsontext import clean
from bunraku_pdb.times import format_time, milliseconds, now
from bunraku_server.deploy.tables import PIN_HOLDS, pins
from bunraku_server.errors import BadRequest, NotFound
from bunraku_server.worker.environments import check_environment, has_environment

_HOLDING = select(pins.c.certname, pins.c.environment, pins.c.until).where(PIN_HOLDS)
_OF_A_NODE = _HOLDING.where(pins.c.certname == bindparam("certname"))


class Pins:
    """They are read from the database each time, so every server has the same. One that has expired is not seen."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._writing = engine.execution_options(write=True, durable=True)
        self._insert = sqlite.insert if engine.name == "sqlite" else postgresql.insert

    def get(self, certname: str) -> Pin | None:
        with self._engine.connect() as connection:
            row = connection.execute(_OF_A_NODE, {"certname": clean(certname), "now": now()}).first()
        return Pin(row.environment, row.until) if row else None

    def all(self) -> dict[str, Pin]:
        with self._engine.connect() as connection:
            return {
                row.certname: Pin(row.environment, row.until) for row in connection.execute(_HOLDING, {"now": now()})
            }

    def set(
        self,
        certnames: Sequence[str],
        environment: str,
        until: datetime | None,
        code: CompilerSettings,
        audit: Callable[[Connection], None],
    ) -> None:
        """Takes the place of any pin that they have."""
        if not has_environment(code, check_environment(environment)):
            raise NotFound(f"there is no environment '{environment}'")
        pin = Pin(environment, milliseconds(until) if until else None)
        if pin.until is not None and pin.until <= now():
            raise BadRequest(f"{format_time(pin.until)} has passed")
        statement = self._insert(pins).on_conflict_do_update(index_elements=["certname"], set_=pin._asdict())
        with self._writing.begin() as connection:
            connection.execute(delete(pins).where(pins.c.until <= now()))
            connection.execute(statement, [{"certname": clean(name), **pin._asdict()} for name in certnames])
            audit(connection)

    def remove(self, certnames: Sequence[str], audit: Callable[[Connection], None]) -> None:
        with self._writing.begin() as connection:
            connection.execute(delete(pins).where(pins.c.certname.in_(list(map(clean, certnames)))))
            audit(connection)
