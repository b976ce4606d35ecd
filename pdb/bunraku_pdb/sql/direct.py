"""Runs a statement on SQLite's own driver. For the small ones of every run, SQLAlchemy costs more than SQLite does."""

import sqlite3
from collections import namedtuple
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy.dialects import sqlite

_DIALECT = sqlite.dialect(paramstyle="named")
_MOST_KEPT = 500


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, object]
    make_row: Callable[[Any], Any]


def fetch(driver: sqlite3.Connection, statement: Any, values: Mapping[str, object]) -> list[Any]:
    """No value is converted by its column's type, so a Boolean comes back as 0 or 1."""
    compiled = _compiled(statement, tuple(values))
    rows = driver.execute(compiled.sql, {**compiled.constants, **values}).fetchall()
    return list(map(compiled.make_row, rows))


@lru_cache(maxsize=_MOST_KEPT)
def _compiled(statement: Any, names: tuple[str, ...]) -> _Compiled:
    compiled = statement.compile(dialect=_DIALECT, column_keys=list(names))
    expanded = compiled.construct_expanded_state(dict.fromkeys(names))
    row = namedtuple("row", statement.exported_columns.keys(), rename=True)  # type: ignore[misc]
    return _Compiled(expanded.statement, expanded.parameters, row._make)
