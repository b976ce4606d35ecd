"""What the database says of a node before its catalog is made. It is asked on every run, so it is one statement."""

from typing import NamedTuple

from sqlalchemy import Engine, bindparam, exists, literal_column, or_, select

from bunraku_catalog.locks import Lock
from bunraku_compiler.request import Pin
from bunraku_pdb.jsontext import clean
from bunraku_pdb.sql.alone import read_rows
from bunraku_pdb.times import now
from bunraku_server.deploy.tables import PIN_HOLDS, pins
from bunraku_server.fleet.locks import EVERY_NODE, LOCK_HOLDS, longest
from bunraku_server.fleet.tables import compile_failures, locks

_NODE = bindparam("certname", type_=locks.c.certname.type)
_IS_LOCKED = or_(locks.c.certname == _NODE, locks.c.certname == literal_column(f"'{EVERY_NODE}'"))
# A row for each lock, or one row if there is none.
_TREATMENT = select(
    exists().where(compile_failures.c.certname == _NODE),
    *pins.c["environment", "until"],
    *locks.c["certname", "reason", "until"],
).select_from(
    select(literal_column("1"))
    .subquery()
    .outerjoin(pins, (pins.c.certname == _NODE) & PIN_HOLDS)
    .outerjoin(locks, _IS_LOCKED & LOCK_HOLDS)
)


class Treatment(NamedTuple):
    """What sets a node's catalog request apart from others."""

    pin: Pin | None
    lock: Lock | None
    has_failed: bool  # whether its last compile did


def treatment_of(engine: Engine, certname: str) -> Treatment:
    """On SQLite it is quick enough for the event loop."""
    rows = read_rows(engine, _TREATMENT, certname=clean(certname), now=now())
    has_failed, environment, pinned_until, *_ = rows[0]
    held = [Lock(reason, until, name == EVERY_NODE) for *_, name, reason, until in rows if name is not None]
    return Treatment(Pin(environment, pinned_until) if environment else None, longest(held), bool(has_failed))
