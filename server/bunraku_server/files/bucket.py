"""The filebucket: files that agents back up before they replace them."""

import hashlib
import time

from sqlalchemy import ColumnElement, Engine, select
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_server.errors import BadRequest
from bunraku_server.files.bucket_tables import contents, entries


class Bucket:
    """`owner` limits a read to one node's entries; None reads everyone's. An empty `path` matches any."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # Durable: the agent destroys the original as soon as it is told that the copy is safe.
        self._writer = engine.execution_options(write=True, durable=True)
        self._insert = postgresql.insert if engine.name == "postgresql" else sqlite.insert

    def put(self, owner: str, algorithm: str, digest: str, path: str, content: bytes) -> None:
        if (real := hashlib.new(algorithm, content).hexdigest()) != digest:
            raise BadRequest(f"the body's {algorithm} checksum is {real}, not the one in the URL")
        sha256 = real if algorithm == "sha256" else hashlib.sha256(content).hexdigest()
        entry = {"checksum": f"{{{algorithm}}}{digest}", "certname": owner, "path": path, "stored": time.time()}
        with self._writer.begin() as connection:
            connection.execute(self._insert(contents).values(sha256=sha256, content=content).on_conflict_do_nothing())
            connection.execute(self._insert(entries).values(sha256=sha256, **entry).on_conflict_do_nothing())

    def has(self, owner: str | None, algorithm: str, digest: str, path: str) -> bool:
        query = select(entries.c.sha256).where(*_matching(owner, algorithm, digest, path))
        with self._engine.connect() as connection:
            return connection.scalar(query.limit(1)) is not None

    def get(self, owner: str | None, algorithm: str, digest: str, path: str) -> bytes | None:
        query = select(contents.c.content).join(entries).where(*_matching(owner, algorithm, digest, path))
        with self._engine.connect() as connection:
            content: bytes | None = connection.scalar(query.limit(1))
        return content


def _matching(owner: str | None, algorithm: str, digest: str, path: str) -> list[ColumnElement[bool]]:
    conditions = [entries.c.checksum == f"{{{algorithm}}}{digest}"]
    if owner is not None:
        conditions.append(entries.c.certname == owner)
    if path:
        conditions.append(entries.c.path == path)
    return conditions
