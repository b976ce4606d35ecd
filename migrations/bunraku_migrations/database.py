"""Opens the database, and brings its schema up to this release's."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from bunraku_catalog.errors import BunrakuError

log = logging.getLogger(__name__)

SCRIPTS = Path(__file__).parent
# A revision's file starts with its number, so an up-to-date database is recognised without importing Alembic.
REVISIONS = sorted(file.name[:4] for file in (SCRIPTS / "versions").glob("[0-9]*.py"))
_MIGRATION_LOCK = int.from_bytes(b"bunraku")
_BUSY_SECONDS = 30
# Without these, a host that vanishes, as in a failover, holds each connection for a quarter of an hour or more.
_PATIENCE = {"connect_timeout": "10", "keepalives_idle": "30", "keepalives_interval": "10", "tcp_user_timeout": "60000"}
_SQLITE_PRAGMAS = (
    f"busy_timeout={_BUSY_SECONDS * 1000}",
    "synchronous=NORMAL",
    "foreign_keys=ON",
    # Deleted rows may hold secrets. Whether SQLite overwrites them by default depends on who built it.
    "secure_delete=ON",
    # A new catalog touches a page for each resource. With the defaults, every one would spill and checkpoint.
    "cache_size=-6000",
    "wal_autocheckpoint=6000",
    f"journal_size_limit={32 * 2**20}",
)
_PRAGMAS_BY_OPTION = {
    "durable": ("synchronous=NORMAL", "synchronous=FULL"),
    # A statement copies each page that it changes to a temporary file. Memory is quicker, where its size is bounded.
    "bounded": ("temp_store=DEFAULT", "temp_store=MEMORY"),
}


class DatabaseError(BunrakuError):
    """The database cannot be opened, or is not one that this release can use."""


def open_database(url: str) -> Engine:
    """Writers use `engine.execution_options(write=True)`, and add `durable=True` for what must outlive a power cut."""
    engine = connect(url)
    try:
        _prepare(engine)
    except (DBAPIError, sqlite3.Error) as error:
        engine.dispose()
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise DatabaseError(f"cannot open the database {shown(engine.url)}: {str(cause).strip()}") from None
    except DatabaseError:
        engine.dispose()
        raise
    return engine


def connect(url: str) -> Engine:
    """Leaves the schema as it is."""
    address = _parse(url)
    return _sqlite(address) if address.get_backend_name() == "sqlite" else _postgresql(address)


def sqlite_url(file: Path) -> str:
    return URL.create("sqlite", database=str(file)).render_as_string()


def _parse(url: str) -> URL:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = None
    if address is None or address.drivername not in ("sqlite", "postgres", "postgresql", "postgresql+psycopg"):
        # The text is not repeated: it may hold a password.
        raise DatabaseError("the database URL must be sqlite:///FILE or postgresql://USER@HOST/NAME")
    if address.password is not None and url.split(":", 2)[2].count("@") > 1:
        # What follows the first would be taken for the host, and be shown in errors.
        raise DatabaseError("the database URL has a second @: in a password, write it as %40")
    return address


def place_of(url: str) -> str:
    """Which database it is, without the password and the options."""
    return shown(_parse(url)._replace(password=None))


def shown(address: URL) -> str:
    return address.set(drivername=address.get_backend_name(), query={}).render_as_string(hide_password=True)


def _sqlite(address: URL) -> Engine:
    if address.database in (None, "", ":memory:"):
        raise DatabaseError("an SQLite database must be a file: sqlite:///FILE")
    # SQLite gives its journal files the mode of the main one.
    if not os.path.exists(str(address.database)):
        os.close(os.open(str(address.database), os.O_CREAT | os.O_RDWR, 0o600))
    engine = create_engine(address, hide_parameters=True, max_overflow=-1, pool_use_lifo=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        options = connection.get_execution_options()
        for option, (off, on) in _PRAGMAS_BY_OPTION.items():
            wanted = bool(options.get(option))
            if connection.info.get(option, False) != wanted:
                connection.exec_driver_sql(f"PRAGMA {on if wanted else off}")
                connection.info[option] = wanted
        # A reader that becomes a writer fails at once when another has written, whatever the busy timeout.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("write") else "BEGIN")

    return engine


def _postgresql(address: URL) -> Engine:
    try:
        return create_engine(
            address.set(drivername="postgresql+psycopg", query={**_PATIENCE, **address.query}),
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=30,
            pool_use_lifo=True,
            client_encoding="utf8",
        )
    except ImportError:
        raise DatabaseError("PostgreSQL needs its driver: pip install 'bunraku[postgres]'") from None


def _prepare(engine: Engine) -> None:
    with engine.connect() as connection:
        current = revision_of(connection)
        _check_encoding(connection)
    if engine.name == "sqlite":
        # Only now, since it writes to the file.
        _use_write_ahead_log(engine)
    if current != REVISIONS[-1]:
        with migrating(engine) as connection:
            upgrade(connection, REVISIONS[-1])


def _check_encoding(connection: Connection) -> None:
    if connection.engine.name == "postgresql" and connection.scalar(text("SHOW server_encoding")) != "UTF8":
        raise DatabaseError(f"the database {shown(connection.engine.url)} must have the encoding UTF8")


def _use_write_ahead_log(engine: Engine) -> None:
    """When two connections switch at once, SQLite fails one of them without waiting, so this waits for it."""
    deadline = time.monotonic() + _BUSY_SECONDS
    with closing(engine.raw_connection()) as connection:
        while True:
            try:
                connection.cursor().execute("PRAGMA journal_mode=WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    current: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if current is not None and current not in REVISIONS:
        raise DatabaseError(
            f"the database {shown(connection.engine.url)} has schema {current}, from a newer release of bunraku; "
            f"this one knows up to {REVISIONS[-1]}. Nothing was changed: upgrade bunraku, or restore a backup"
        )
    return current


@contextmanager
def migrating(engine: Engine) -> Iterator[Connection]:
    """A transaction in which no other process changes the schema."""
    with engine.execution_options(write=True, durable=True).begin() as connection:
        if engine.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
        _check_encoding(connection)
        yield connection


def upgrade(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    # Another server may have migrated while this one waited for the lock.
    if (current := revision_of(connection)) != revision:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
        command.upgrade(config, revision)
        log.info("migrated the database from %s to schema %s", f"schema {current}" if current else "nothing", revision)


def read_through_memory(engine: Engine) -> None:
    """For a process that reads rows from all over a large SQLite file. A system call for each page would cost more."""
    if engine.name == "sqlite":
        engine.dispose()
        event.listen(engine, "connect", lambda connection, _: connection.execute(f"PRAGMA mmap_size={2**40}"))
