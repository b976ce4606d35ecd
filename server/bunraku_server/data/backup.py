"""A backup: one zip file, which restores to either kind of database.

manifest.json        the format's number, the schema's, and each table's columns and count of rows
files/…              the CA's key, server.json and the ssl folder
vardir/…             Puppet's vardir, if it lies in the data folder (since format 2)
tables/NAME.jsonl    a JSON array for each row, with bytes in base64
"""

import base64
import os
import re
import zipfile
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO

import orjson
from pydantic import BaseModel

from bunraku_catalog.atomic import atomic_write
from bunraku_catalog.errors import BunrakuError
from bunraku_migrations.copying import Row, snapshot
from bunraku_server.data.folder import KEY_FILE, SSL_FOLDER, DataDir
from bunraku_server.data.note import NOTE_FILE
from bunraku_server.data.vardir import write_vardir

FORMAT = 2

MANIFEST = "manifest.json"
SSL_FILE = re.compile(rf"{SSL_FOLDER}/(crl|(certs|private_keys)/[a-z0-9_][a-z0-9_.-]*)\.pem")


class _Listed(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    """The list of a backup's contents."""

    format: int
    release: str
    taken: datetime
    revision: str
    tables: dict[str, _Listed]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def back_up(data: DataDir, file: Path) -> Manifest:
    """The file appears only once it is whole and on disk."""
    if file == Path("-"):
        raise BunrakuError("a backup is not written to standard output: name a file")
    if os.path.lexists(file):
        raise BunrakuError(f"{file} is already there, and is not overwritten")
    if not file.parent.is_dir():
        raise BunrakuError(f"there is no folder {file.parent}")
    with (
        atomic_write(file, durable=True) as written,
        zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        manifest = _write(data, archive)
    return manifest


def _write(data: DataDir, archive: zipfile.ZipFile) -> Manifest:
    # The files first: whichever certificate they hold is then in the snapshot too.
    found = (path.relative_to(data.path).as_posix() for path in sorted((data.path / SSL_FOLDER).rglob("*.pem")))
    for name in (KEY_FILE, NOTE_FILE, *filter(SSL_FILE.fullmatch, found)):
        archive.writestr(f"files/{name}", (data.path / name).read_bytes())
    write_vardir(data, archive)
    taken, tables = datetime.now(UTC), {}
    with snapshot(data.engine) as stored:
        for name, table in stored.tables.items():
            with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
                tables[name] = _Listed(columns=table.c.keys(), rows=_write_rows(stored.rows(table), member))
    manifest = Manifest(format=FORMAT, release=version("bunraku"), taken=taken, revision=stored.revision, tables=tables)
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return manifest


def _write_rows(rows: Iterable[Row], member: IO[bytes]) -> int:
    count = 0
    for row in rows:
        member.write(orjson.dumps(tuple(row), lambda data: base64.b64encode(data).decode(), orjson.OPT_APPEND_NEWLINE))
        count += 1
    return count
