"""Whether the database can take what nodes send."""

import shutil
import sqlite3
import time

from sqlalchemy import Engine, event
from sqlalchemy.engine import ExceptionContext

from bunraku_pdb.store import PuppetDB
from bunraku_server.errors import Unwell

_LEAST_FREE = 2**20
_SECONDS_UNWELL = 10
_SQLITE_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)
# A full disk, an I/O error, and a standby that only reads.
_POSTGRESQL_CODES = ("53100", "58030", "25006")


class Health:
    """It watches real writes. A trial write could fit where a catalog does not, and any stranger could cause one."""

    def __init__(self, engine: Engine, pdb: PuppetDB) -> None:
        self._file = engine.url.database if engine.name == "sqlite" else None
        self._unwell_until = 0.0
        event.listen(engine, "handle_error", self._note)
        pdb.on_write_failure(self._note_failed_write)

    def check(self) -> None:
        if self._file and shutil.disk_usage(self._file).free < _LEAST_FREE:
            raise Unwell("the database's disk is full")
        if time.monotonic() < self._unwell_until:
            raise Unwell("the database has just refused a write: its disk is full, failing or read-only")

    def _note(self, context: ExceptionContext) -> None:
        if context.connection and context.connection.get_execution_options().get("write"):
            self._note_failed_write(context.original_exception)

    def _note_failed_write(self, error: BaseException) -> None:
        sqlite_code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The rest is the extended code.
        if sqlite_code in _SQLITE_CODES or getattr(error, "sqlstate", None) in _POSTGRESQL_CODES:
            self._unwell_until = time.monotonic() + _SECONDS_UNWELL
