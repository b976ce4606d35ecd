"""Reads a whole database as of one moment, and fills an empty one. Either may be SQLite or PostgreSQL.

Tables are reflected, so that the rows of an older schema can be loaded first and migrated afterwards.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from sqlalchemy import Connection, Engine, MetaData, Table, func, insert, inspect, literal, select, text
from sqlalchemy.exc import StatementError

from bunraku_migrations.database import REVISIONS, DatabaseError, connect, migrating, revision_of, shown, upgrade

Row: TypeAlias = Sequence[Any]
# Gives a table's rows, each with the values of its columns in their order.
Source: TypeAlias = Callable[[Table], Iterable[Row]]

_BATCH_ROWS = 5000
_BATCH_BYTES = 16 * 2**20
_ROWS_FETCHED = 1000
# A row of this table may be as large as a file in the filebucket.
_LARGE_ROWS = "bucket_contents"


class Snapshot:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.revision = str(revision_of(connection))
        self.tables = {table.name: table for table in _tables(connection)}

    def rows(self, table: Table) -> Iterator[Row]:
        """`table` may be another database's."""
        query = select(*self.tables[table.name].c[tuple(table.c.keys())])
        at_once = 1 if table.name == _LARGE_ROWS else _ROWS_FETCHED
        with self._connection.execute(query.execution_options(yield_per=at_once)) as result:
            yield from result


@contextmanager
def snapshot(engine: Engine) -> Iterator[Snapshot]:
    """Writers are not held up by it."""
    with engine.connect() as connection:
        if engine.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        yield Snapshot(connection)


def fill(url: str, revision: str, source: Source, finish: Callable[[Connection], None] | None = None) -> int:
    """Loads rows of that schema and migrates them, in one transaction that ends with `finish`. Returns their count."""
    engine = connect(url)
    try:
        with migrating(engine) as connection:
            _check_empty(connection, revision)
            upgrade(connection, revision)
            count = sum(_load(connection, table, source(table)) for table in _tables(connection))
            upgrade(connection, REVISIONS[-1])
            if finish:
                finish(connection)
        return count
    except StatementError as error:
        # The first line only: the rest may quote a row.
        cause = str(error.orig).strip().partition("\n")[0]
        raise DatabaseError(f"cannot fill the database {shown(engine.url)}, which is as it was: {cause}") from None
    finally:
        engine.dispose()


def _tables(connection: Connection) -> list[Table]:
    """Each comes after those that it refers to."""
    metadata = MetaData()
    metadata.reflect(connection, only=lambda name, _: name != "alembic_version")
    return metadata.sorted_tables


def _check_empty(connection: Connection, revision: str) -> None:
    """A server that was started on it too early has left empty tables, which do no harm."""
    if inspect(connection).get_table_names() and (
        revision_of(connection) != revision
        or any(connection.scalar(select(literal(1)).select_from(table).limit(1)) for table in _tables(connection))
    ):
        raise DatabaseError(f"the database {shown(connection.engine.url)} is not empty. Nothing was changed")


def _load(connection: Connection, table: Table, rows: Iterable[Row]) -> int:
    names, count = table.c.keys(), 0
    for batch in _batches(rows):
        connection.execute(insert(table), [dict(zip(names, row, strict=True)) for row in batch])
        count += len(batch)
    if connection.engine.name == "postgresql":
        if (key := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, key.name)
            connection.execute(select(func.setval(sequence, func.coalesce(func.max(key), 0) + 1, False)))
        # PostgreSQL would plan for empty tables until autovacuum came by. SQLite plans better without statistics.
        connection.execute(text(f"ANALYZE {connection.dialect.identifier_preparer.format_table(table)}"))
    return count


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum(len(value) for value in row if isinstance(value, str | bytes))
        if len(batch) == _BATCH_ROWS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
