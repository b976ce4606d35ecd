"""Reads that are part of no transaction, by statements that are made once and run often."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import Engine, Executable

from bunraku_pdb.sql import direct


def read_rows(engine: Engine, statement: Executable, **values: object) -> Sequence[Any]:
    if engine.name == "sqlite":
        with closing(engine.raw_connection()) as raw:
            driver: Any = raw.driver_connection
            return direct.fetch(driver, statement, values)
    with engine.connect() as connection:
        # The end of a transaction would also discard the prepared statement.
        return connection.execution_options(isolation_level="AUTOCOMMIT").execute(statement, values).all()


def read_value(engine: Engine, statement: Executable, **values: object) -> Any:
    """None if there is no row."""
    rows = read_rows(engine, statement, **values)
    return rows[0][0] if rows else None
