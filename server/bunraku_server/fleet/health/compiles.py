"""The server's own record of failed compiles. A report cannot be trusted for it: a cached catalog applies cleanly."""

from collections.abc import Sequence

from sqlalchemy import Engine, delete, select
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_pdb.jsontext import clean
from bunraku_pdb.times import now
from bunraku_server.fleet.health.causes import LONGEST_MESSAGE, fingerprints
from bunraku_server.fleet.tables import compile_failures

_LONGEST_VERSION = 200


class CompileFailures:
    """Each node's last compile, for as long as that is one which failed."""

    def __init__(self, engine: Engine) -> None:
        self._writing = engine.execution_options(write=True)
        self._insert = sqlite.insert if engine.name == "sqlite" else postgresql.insert

    def record(self, certname: str, message: str, environment: str | None, version: str | None) -> None:
        """The message is the one that the node got, so its secrets are concealed."""
        certname, message = clean(certname), clean(message[:LONGEST_MESSAGE])
        version = version and clean(version[:_LONGEST_VERSION])
        values = {"time": now(), "message": message, "environment": environment, "version": version}
        beginning = {"began": values["time"], "began_version": version}
        with self._writing.begin() as connection:
            before = connection.scalar(
                select(compile_failures.c.message).where(compile_failures.c.certname == certname)
            )
            goes_on = before is not None and fingerprints(before, certname) == fingerprints(message, certname)
            connection.execute(
                self._insert(compile_failures)
                .values(certname=certname, **values, **beginning)
                .on_conflict_do_update(index_elements=["certname"], set_=values if goes_on else values | beginning)
            )

    def clear(self, certnames: Sequence[str]) -> None:
        with self._writing.begin() as connection:
            connection.execute(
                delete(compile_failures).where(compile_failures.c.certname.in_(list(map(clean, certnames))))
            )
