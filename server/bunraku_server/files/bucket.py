"""The filebucket: files that agents back up before they replace them."""

import contextlib
import hashlib
import time
from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, Engine, delete, exists, func, select, tuple_, update
from sqlalchemy.dialects import postgresql, sqlite

from bunraku_pdb.uptime import Horizon
from bunraku_server.errors import BadRequest, NoRoom
from bunraku_server.files.bucket_tables import contents, entries
from bunraku_server.files.disk import spare_room

# What an entry counts for besides its content, so that a quota also bounds empty files.
_ENTRY_SIZE = 4096
_LOCK = int.from_bytes(b"bucket")
_BATCH = 50


class Bucket:
    """`owner` limits a read to one node's entries; None reads everyone's. An empty `path` matches any."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # Durable: the agent destroys the original as soon as it is told that the copy is safe.
        self._writer = engine.execution_options(write=True, durable=True)
        self._insert = postgresql.insert if engine.name == "postgresql" else sqlite.insert

    def put(self, owner: str, algorithm: str, digest: str, path: str, content: bytes, quota: int) -> None:
        """Nothing is deleted to make room. A node that is refused keeps its original."""
        if (real := hashlib.new(algorithm, content).hexdigest()) != digest:
            raise BadRequest(f"the body's {algorithm} checksum is {real}, not the one in the URL")
        sha256 = real if algorithm == "sha256" else hashlib.sha256(content).hexdigest()
        key = {"checksum": f"{{{algorithm}}}{digest}", "certname": owner, "path": path}
        with self._writing() as connection:
            if connection.execute(update(entries).filter_by(**key).values(stored=time.time())).rowcount:
                return
            _check_room(connection, owner, len(content) + _ENTRY_SIZE, quota)
            connection.execute(self._insert(contents).values(sha256=sha256, content=content).on_conflict_do_nothing())
            connection.execute(entries.insert().values(sha256=sha256, size=len(content), stored=time.time(), **key))

    def renew(self, owner: str, algorithm: str, digest: str, path: str) -> bool:
        """Starts an entry's lifetime again. False if there is no such entry."""
        renewal = update(entries).where(*_matching(owner, algorithm, digest, path)).values(stored=time.time())
        with self._writing() as connection:
            return bool(connection.execute(renewal).rowcount)

    def size(self, owner: str | None, algorithm: str, digest: str, path: str) -> int | None:
        query = select(entries.c.size).where(*_matching(owner, algorithm, digest, path))
        with self._engine.connect() as connection:
            size: int | None = connection.scalar(query.limit(1))
        return size

    def get(self, owner: str | None, algorithm: str, digest: str, path: str) -> bytes | None:
        query = select(contents.c.content).join(entries).where(*_matching(owner, algorithm, digest, path))
        with self._engine.connect() as connection:
            content: bytes | None = connection.scalar(query.limit(1))
        return content

    def knows(self, owner: str) -> bool:
        with self._engine.connect() as connection:
            return bool(connection.scalar(select(exists().where(entries.c.certname == owner))))

    def empty(self, owner: str) -> None:
        while self._delete_some(entries.c.certname == owner):
            pass

    def prune_step(self, horizon: Horizon) -> bool:
        """Deletes a batch of the entries whose lifetime is over. False if there were none."""
        return self._delete_some(horizon.has_passed(entries.c.stored * 1000))

    def _delete_some(self, due: ColumnElement[bool]) -> bool:
        with self._engine.connect() as connection:
            batch = connection.execute(select(*entries.primary_key).where(due).limit(_BATCH)).all()
        if not batch:
            return False
        deletion = delete(entries).where(tuple_(*entries.primary_key).in_(batch), due).returning(entries.c.sha256)
        unused = ~exists().where(entries.c.sha256 == contents.c.sha256)
        with self._writing() as connection:
            gone = connection.scalars(deletion).all()
            connection.execute(delete(contents).where(contents.c.sha256.in_(gone), unused))
        return True

    @contextlib.contextmanager
    def _writing(self) -> Iterator[Connection]:
        """Writers take turns, so that two cannot share the last of a quota, or take up content that is going."""
        with self._writer.begin() as connection:
            if self._engine.name == "postgresql":
                connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))
            yield connection


def _check_room(connection: Connection, owner: str, size: int, quota: int) -> None:
    used = connection.scalar(select(func.sum(entries.c.size + _ENTRY_SIZE)).where(entries.c.certname == owner))
    if (used or 0) + size > quota:
        raise NoRoom(f"with this file, {owner} would have more in the filebucket than bucket_quota ({quota} bytes)")
    # It is written twice: to the journal, and then to the database.
    if (room := spare_room(connection)) is not None and 2 * size > room:
        raise NoRoom("the server's disk is nearly full, and the filebucket leaves the rest of it to catalogs")


def _matching(owner: str | None, algorithm: str, digest: str, path: str) -> list[ColumnElement[bool]]:
    conditions = [entries.c.checksum == f"{{{algorithm}}}{digest}"]
    if owner is not None:
        conditions.append(entries.c.certname == owner)
    if path:
        conditions.append(entries.c.path == path)
    return conditions
