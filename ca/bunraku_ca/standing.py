"""Whether a certificate is revoked. It is asked of the database on every request, so it is one statement."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from cryptography import x509
from sqlalchemy import Connection, Engine, bindparam, literal_column, select
from sqlalchemy.dialects import sqlite

from bunraku_ca.signer import CLOCK_SKEW
from bunraku_ca.tables import certificates, revocations, revoked_names, state

_STANDING = select(
    select(revocations.c.revoked).where(revocations.c.serial == bindparam("serial")).scalar_subquery(),
    select(certificates.c.name)
    .where(certificates.c.serial == bindparam("serial"), certificates.c.pem != literal_column("''"))
    .scalar_subquery(),
    select(revoked_names.c.revoked).where(revoked_names.c.name == bindparam("name")).scalar_subquery(),
    select(state.c.chain).scalar_subquery(),
)
_FOR_SQLITE = str(_STANDING.compile(dialect=sqlite.dialect(paramstyle="named")))


class Standing(NamedTuple):
    revoked: bool
    # The records lack it, and can take it: it was signed after a backup, or an imported CA had no file of it.
    stray: bool


AskStanding = Callable[[str, x509.Certificate], Standing]
# Runs the statement with these values, and gives its row.
Ask = Callable[[dict[str, str]], Sequence[Any]]


def standing_and_bundle(name: str, certificate: x509.Certificate, ask: Ask) -> tuple[Standing, str]:
    serial_revoked, holder, name_revoked, chain = ask({"serial": f"{certificate.serial_number:x}", "name": name})
    if serial_revoked is not None or holder == name:
        return Standing(revoked=serial_revoked is not None, stray=False), chain
    # The serial is unknown, or another name's. Puppet dates a certificate back by as much as this CA does.
    signed = (certificate.not_valid_before_utc + CLOCK_SKEW).timestamp()
    return Standing(revoked=name_revoked is not None and signed <= name_revoked, stray=holder is None), chain


def ask(connection: Connection, keys: dict[str, str]) -> Sequence[Any]:
    return connection.execute(_STANDING, keys).one()


@contextmanager
def asking_alone(engine: Engine) -> Iterator[Ask]:
    """Each statement sees the latest commit. A transaction around it would cost more than it does."""
    if engine.name == "sqlite":
        with closing(engine.raw_connection()) as raw:
            yield lambda keys: raw.execute(_FOR_SQLITE, keys).fetchall()[0]
    else:
        with closing(_HeldConnections(engine)) as held:
            yield held.ask


class _HeldConnections:
    """To take a connection from the pool, test it and give it back costs several times what the statement does."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._statement = str(_STANDING.compile(engine))
        self._failure = engine.dialect.loaded_dbapi.Error
        self._idle: SimpleQueue[Connection] = SimpleQueue()

    def ask(self, keys: dict[str, str]) -> Sequence[Any]:
        """Any thread may call it."""
        with suppress(Empty):
            connection = self._idle.get_nowait()
            try:
                row: Sequence[Any] = connection.connection.execute(self._statement, keys).fetchone()
            except self._failure:  # As after a restart of the database. A new connection says whether it is back.
                connection.invalidate()
                connection.close()
            else:
                self._idle.put(connection)
                return row
        with ExitStack() as stack:
            connection = stack.enter_context(self._engine.connect()).execution_options(isolation_level="AUTOCOMMIT")
            row = ask(connection, keys)
            stack.pop_all()
        self._idle.put(connection)
        return row

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()
