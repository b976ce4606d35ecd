"""Writing. Many rows travel as one JSON parameter, which costs a fraction of a statement for each."""

import secrets
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import orjson
from sqlalchemy import Connection, Engine, Executable, Row, Table, bindparam, delete, select, true, tuple_

from bunraku_pdb.jsontext import text_of
from bunraku_pdb.sql.dialect import Dialect
from bunraku_pdb.tables import exports_version

Values = Sequence[Any]
RowSet = set[tuple[Any, ...]]
# Gives the same object each time, so that it is turned into SQL only once.
Statement = Callable[[Dialect], Executable]


class Transaction:
    def __init__(self, connection: Connection, dialect: Dialect) -> None:
        self.connection = connection
        self.execute = connection.execute
        self._dialect = dialect
        self._has_changed_exports = False

    def note_changed_exports(self) -> None:
        """For any write that may change what a collector finds, since servers keep that until they hear of one."""
        self._has_changed_exports = True

    def finish(self) -> None:
        """All writers share this row. Locked last, it holds the others up briefly, and cannot cause a deadlock."""
        if self._has_changed_exports:
            self.put(exports_version, {"id": 1, "token": secrets.token_hex(16)})

    def fetch(self, statement: Executable, values: Mapping[str, object]) -> Any:
        """The first row or None. It is quicker than `execute` for a statement that is made only once."""
        rows = self._dialect.fetch(self.connection, statement, values)
        return rows[0] if rows else None

    def row(self, table: Table, node_id: int) -> Row[Any] | None:
        """A node's row of a table that has one for each."""
        found: Row[Any] | None = self.fetch(_owned(table), {"owner": node_id})
        return found

    def put(self, table: Table, row: Mapping[str, Any]) -> None:
        """Inserts a whole row, or replaces the one with its key."""
        self.fetch(_put(self._dialect, table), row)

    def insert(self, table: Table, rows: Collection[Values]) -> None:
        """Each row has every column but `id`, in the table's order. One that is there already stays as it is."""
        if rows:
            self.fetch(_insert(self._dialect, table), {"rows": text_of(list(rows))})

    def run(self, statement: Statement, **values: object) -> None:
        self.fetch(statement(self._dialect), values)

    def read(self, statement: Statement, **values: object) -> list[list[Any]]:
        """The rows of a statement that selects `Dialect.gathered`. To fetch them one by one costs more."""
        return _ungathered(self.fetch(statement(self._dialect), values)[0])

    def delete(self, table: Table, node_id: int, keys: Collection[Values]) -> None:
        """Each key is a row's primary key, less the node."""
        if keys:
            self.fetch(_delete(self._dialect, table), {"owner": node_id, "rows": text_of(list(keys))})

    def replace(self, table: Table, node_id: int, rows: RowSet) -> None:
        """Makes these a node's rows, and writes only the difference. A row has every column but the node."""
        _, lacking = self.keep_only(table, node_id, rows)
        self.insert(table, [(node_id, *row) for row in sorted(lacking)])

    def keep_only(self, table: Table, node_id: int, rows: RowSet) -> tuple[RowSet, RowSet]:
        """Deletes a node's other rows. Returns those, and the ones of these that it lacks."""
        stored = set(map(tuple, _ungathered(self.fetch(_all_owned(self._dialect, table), {"owner": node_id})[0])))
        gone = stored - rows
        self.delete(table, node_id, [row[: len(table.primary_key) - 1] for row in gone])
        return gone, rows - stored

    def find(self, table: Table, digests: Collection[str], columns: tuple[str, ...] = ("id",)) -> dict[str, Values]:
        """The shared rows that exist, by digest. Each has its digest, and then these columns."""
        if not digests:
            return {}
        (found,) = self.fetch(_find(self._dialect, table, columns), {"digests": text_of(list(digests))})
        return {row[0]: row for row in _ungathered(found)}

    def share(self, table: Table, rows: Mapping[str, Values]) -> dict[str, int]:
        """The ids of shared rows by digest. Those that are new are inserted."""
        found = self.find(table, rows)
        # In one order for all writers, or two of them could deadlock.
        missing = sorted(rows.keys() - found.keys())
        self.insert(table, [(digest, *rows[digest]) for digest in missing])
        return {digest: row[1] for digest, row in (found | self.find(table, missing)).items()}


class Writer:
    def __init__(self, engine: Engine, dialect: Dialect) -> None:
        self.engine = engine
        self._writing = {alone: engine.execution_options(write=True, bounded=not alone) for alone in (False, True)}
        self._dialect = dialect
        # SQLite's own waiting sleeps and polls. A lock hands over at once.
        self._turn: AbstractContextManager[Any] = threading.Lock() if dialect.has_one_writer else nullcontext()
        # They hear of SQLite's errors in `Transaction.fetch`, which SQLAlchemy's event `handle_error` does not.
        self.failure_listeners: list[Callable[[BaseException], None]] = []

    @contextmanager
    def transaction(self, *, alone: bool = False) -> Iterator[Transaction]:
        """`alone` keeps other writers out, so that none takes up a shared row while it is being deleted."""
        with self._turn, self._writing[alone].begin() as connection:
            self._dialect.lock(connection, alone=alone)
            try:
                yield (transaction := Transaction(connection, self._dialect))
                transaction.finish()
            except sqlite3.Error as error:
                for listener in self.failure_listeners:
                    listener(error)
                raise


def _ungathered(text: str | None) -> list[list[Any]]:
    return orjson.loads(text) if text else []


@cache
def _all_owned(dialect: Dialect, table: Table) -> Executable:
    return select(dialect.gathered(list(table.c)[1:])).where(table.c.node_id == bindparam("owner"))


@cache
def _owned(table: Table) -> Executable:
    return select(table).where(table.c.node_id == bindparam("owner"))


def overwriting(table: Table, statement: Any) -> Any:
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)


@cache
def _put(dialect: Dialect, table: Table) -> Any:
    return overwriting(table, dialect.insert(table))


@cache
def _insert(dialect: Dialect, table: Table) -> Any:
    columns = [column for column in table.c if column.name != "id"]
    # Without a WHERE, SQLite reads the ON of ON CONFLICT as a join's.
    statement = dialect.insert(table).from_select(columns, dialect.rows(bindparam("rows"), columns).where(true()))
    return statement.on_conflict_do_nothing()


@cache
def _delete(dialect: Dialect, table: Table) -> Executable:
    key = list(table.primary_key)[1:]
    listed = tuple_(*key).in_(dialect.rows(bindparam("rows"), key))
    return delete(table).where(table.c.node_id == bindparam("owner"), listed)


@cache
def _find(dialect: Dialect, table: Table, columns: tuple[str, ...]) -> Executable:
    wanted = dialect.sought(table.c.digest, bindparam("digests"))
    return select(dialect.gathered([table.c.digest, *table.c[columns]])).where(wanted)
