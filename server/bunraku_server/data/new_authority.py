"""Gives a data folder a new CA, and keeps its store.

The new key is written beside the old, one transaction switches the CA and the exported secrets to it, and it then takes
the old key's place. After a kill the folder has the old CA whole, or the new one with a key that a second run finds.
"""

import contextlib
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from sqlalchemy import Connection

from bunraku_ca import keys, names
from bunraku_ca.errors import AuthorityError
from bunraku_ca.records import Records
from bunraku_ca.replacement import replace_authority
from bunraku_ca.settings import AuthoritySettings
from bunraku_catalog.atomic import sync_folder
from bunraku_catalog.errors import BunrakuError
from bunraku_migrations.database import open_database
from bunraku_pdb.sealing import Sealer, encrypt_again, lost_exports
from bunraku_server.data.folder import EXPORTS_PURPOSE, KEY_FILE, DataDir, database_of, hand_over, holding
from bunraku_server.data.note import Note
from bunraku_server.settings import DataSettings


class Replacement(NamedTuple):
    """The new CA, and what is left to do."""

    certificate: x509.Certificate
    awaited: list[str]  # the names that must enrol again
    revoked: list[str]  # those that must be cleaned first
    lost_secrets: dict[str, list[str]]  # by exporter, the resources that cannot be decrypted


def replace_ca(data: DataSettings, settings: AuthoritySettings) -> Replacement:
    folder = data.data_dir
    if (note := Note.read(folder)) is None:
        raise BunrakuError(f"no server has run on {folder}, so it has no CA to replace: check --data-dir")
    key_file = folder / KEY_FILE
    with holding(folder, alone=True), contextlib.ExitStack() as stack:
        engine = open_database(database_of(folder, data.database_url or note.database_url))
        stack.callback(engine.dispose)
        with engine.execution_options(write=True, durable=True).begin() as connection:
            revoked = _switch(connection, folder, note.certname or "bunraku", settings)
        keys.next_key_file(key_file).replace(key_file)
        sync_folder(key_file.parent)
        with engine.connect() as connection:
            lost = lost_exports(connection, _sealer(keys.read_key(key_file)))
    with DataDir(data, settings) as opened:
        authority, ssl = opened.authority, opened.ssl
        ssl.copy_trust(authority)
        if ssl.certificate_file.exists():  # An imported CA's server has none before its first start.
            ssl.keep_server_certified(
                authority, list(map(names.spelled, names.alt_names(ssl.certificate().extensions)))
            )
        hand_over(folder)
        awaited = [status.name for status in authority.statuses("replaced")]
        return Replacement(x509.load_pem_x509_certificate(authority.bundle().pem.encode()), awaited, revoked, lost)


def _switch(connection: Connection, folder: Path, name: str, settings: AuthoritySettings) -> list[str]:
    records, key_file = Records(connection), folder / KEY_FILE
    if not records.exist():
        raise BunrakuError(f"the CA of {folder} is not in this database: check --database-url")
    records.lock()
    certificate = records.chain().certificates[0]
    if keys.is_key_of(keys.next_key_file(key_file), certificate):
        return []  # An earlier run was killed after this step.
    old = _readable_key(key_file)
    if old and old.public_key() != certificate.public_key():
        # As on a cluster's second server, where going on would lose every exported secret.
        raise BunrakuError(
            f"{key_file} is not the key of the CA in the database. If another server has replaced the CA, copy that "
            "server's key. If the key is lost, remove this file, and run the command again"
        )
    new = keys.new_key(keys.AUTHORITY_BITS)
    keys.write_key(keys.next_key_file(key_file), new, replace=True)
    hand_over(folder)
    if old:
        encrypt_again(connection, _sealer(old), _sealer(new))
    return replace_authority(records, new, name, settings)


def _readable_key(file: Path) -> keys.PrivateKey | None:
    """A file that this user may not read is not lost, and raises."""
    try:
        return keys.read_key(file)
    except (FileNotFoundError, AuthorityError):
        return None


def _sealer(key: keys.PrivateKey) -> Sealer:
    return Sealer(keys.derive_key(key, EXPORTS_PURPOSE))
