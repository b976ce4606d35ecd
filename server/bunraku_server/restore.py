"""Makes a data folder and its database from a backup."""

import base64
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

import orjson
from pydantic import ValidationError
from sqlalchemy import Connection, LargeBinary, Table

from bunraku_ca import keys
from bunraku_ca.chain import Crl, is_signed_by, label, load_crls
from bunraku_ca.records import Records
from bunraku_ca.signer import Signer
from bunraku_catalog.errors import BunrakuError
from bunraku_migrations.copying import Row, fill
from bunraku_migrations.database import REVISIONS
from bunraku_server.data.backup import FORMAT, MANIFEST, SSL_FILE, Manifest
from bunraku_server.data.folder import KEY_FILE, RESTORED_FILE, database_of, filling
from bunraku_server.data.note import NOTE_FILE, Note
from bunraku_server.data.vardir import StrayMember, restore_vardir
from bunraku_server.fleet.jobs.records import stop_all
from bunraku_server.fleet.rollouts.records import end_all
from bunraku_server.fleet.sessions import forget_sessions
from bunraku_server.settings import DataSettings

_MOST_FILE_BYTES = 256 * 2**20  # of all the files together
_LONGEST_ROW = 1400 * 10**6  # the largest value that either database holds, in base64
_RESTORED = "the server was restored from a backup"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class _Damaged(BunrakuError):
    pass


def restore(file: Path, data: DataSettings, crl_file: Path | None = None) -> Manifest:
    """Into an empty folder and an empty database, which a failure leaves empty. What `crl_file` lists stays revoked."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest, files = _read_manifest(archive, file), _read_files(archive)
            with filling(data.data_dir):
                _write_files(files, data)
                restore_vardir(archive, data.data_dir)
                url, source = database_of(data.data_dir, data.database_url), partial(_read_rows, archive, manifest)
                fill(
                    url,
                    manifest.revision,
                    source,
                    partial(_take_charge, data.data_dir / KEY_FILE, manifest.taken, crl_file),
                )
    except (_Damaged, StrayMember, *_DAMAGE) as error:
        raise BunrakuError(f"{file} is not a whole backup of bunraku, so nothing was restored: {error}") from None
    return manifest


def _read_manifest(archive: zipfile.ZipFile, file: Path) -> Manifest:
    with _open(archive, MANIFEST) as member:
        text = member.read(2**20)
    try:
        stated = orjson.loads(text)
        # Before the rest is read, as a newer format may have another shape.
        if stated["format"] > FORMAT or stated["revision"] not in REVISIONS:
            raise BunrakuError(
                f"{file} is from a newer release of bunraku than this one, which reads backups up to format {FORMAT} "
                f"and schema {REVISIONS[-1]}. Nothing was changed: upgrade bunraku"
            )
        return Manifest.model_validate(stated)
    except (ValidationError, ValueError, KeyError, TypeError):
        raise _Damaged(f"its {MANIFEST} cannot be read") from None


def _read_files(archive: zipfile.ZipFile) -> dict[str, str]:
    listed = [name.removeprefix("files/") for name in archive.namelist() if name.startswith("files/")]
    files, room = {}, _MOST_FILE_BYTES
    for name in dict.fromkeys([KEY_FILE, NOTE_FILE, *listed]):
        if name not in (KEY_FILE, NOTE_FILE) and not SSL_FILE.fullmatch(name):
            raise _Damaged(f"it holds the file {name!r:.200}, which no backup does")
        with _open(archive, f"files/{name}") as member:
            content = member.read(room + 1)
        if (room := room - len(content)) < 0:
            raise _Damaged(f"its keys and certificates pass {_MOST_FILE_BYTES} bytes")
        files[name] = content.decode(errors="replace")
    return files


def _write_files(files: dict[str, str], data: DataSettings) -> None:
    try:
        note = Note.parse(files.pop(NOTE_FILE).encode())
    except ValueError:
        raise _Damaged(f"its {NOTE_FILE} cannot be read") from None
    # Never the URL that it was taken from: that database may still be in use.
    note._replace(database_url=data.database_url).write(data.data_dir)
    keys.write_file(data.data_dir / RESTORED_FILE, "")
    for name, text in files.items():
        if name == KEY_FILE or "/private_keys/" in name:
            keys.write_secret(data.data_dir / name, text, replace=False)
        else:
            keys.write_file(data.data_dir / name, text)


def _read_rows(archive: zipfile.ZipFile, manifest: Manifest, table: Table) -> Iterator[Row]:
    listed, count = manifest.tables.get(table.name), 0
    if listed is None or sorted(listed.columns) != sorted(table.c.keys()):
        raise _Damaged(f"its table {table.name} does not fit schema {manifest.revision}")
    places = [(listed.columns.index(column.name), isinstance(column.type, LargeBinary)) for column in table.c]
    with _open(archive, f"tables/{table.name}.jsonl") as member:
        for count, line in enumerate(iter(partial(member.readline, _LONGEST_ROW), b""), 1):
            try:
                given = orjson.loads(line)
                row = [base64.b64decode(given[place]) if binary else given[place] for place, binary in places]
            except (ValueError, TypeError, LookupError):
                raise _Damaged(f"row {count} of its table {table.name} cannot be read") from None
            yield row
    if count != listed.rows:
        raise _Damaged(f"its table {table.name} has {count} rows, and should have {listed.rows}")


def _take_charge(key_file: Path, taken: datetime, crl_file: Path | None, connection: Connection) -> None:
    records, key = Records(connection), keys.read_key(key_file)
    if not records.exist() or records.chain().certificates[0].public_key() != key.public_key():
        raise _Damaged("its key is not that of its CA")
    # Certificates signed after the backup are still out there, and a serial must never name two.
    records.skip_serials(taken)
    # They have long ended, perhaps because somebody stopped them.
    stop_all(connection, _RESTORED)
    end_all(connection, _RESTORED)
    forget_sessions(connection)
    if crl_file:
        signer = Signer(key, records.chain().certificates[0])
        records.take_revocations(_own_crl(crl_file, signer), signer)


def _own_crl(file: Path, signer: Signer) -> Crl:
    for crl in load_crls(file.read_text(errors="replace")):
        if is_signed_by(crl, signer.certificate):
            return crl
    raise BunrakuError(
        f"{file} has no revocation list of the backup's CA, '{label(signer.certificate.subject)}', "
        "so nothing was restored. Was the CA replaced after the backup?"
    )


def _open(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except KeyError:
        raise _Damaged(f"it lacks {name}") from None
