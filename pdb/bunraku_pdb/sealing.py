"""Encrypts the exported resources that hold a secret."""

import hmac
from typing import Any

from sqlalchemy import Connection, Row, select, update

from bunraku_catalog.encryption import Cipher
from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import dumps
from bunraku_pdb.tables import exports, nodes, resources


class Sealer:
    def __init__(self, key: bytes) -> None:
        self._cipher = Cipher(hmac.digest(key, b"encryption", "sha256"))
        self._digest_key = hmac.digest(key, b"digests", "sha256")

    def digest(self, data: bytes) -> str:
        """Shows whether secrets changed, without letting a reader of the database test a guess."""
        return hmac.digest(self._digest_key, data, "sha256").hex()

    def seal(self, data: bytes, certname: str) -> bytes:
        return self._cipher.encrypt(data, certname)

    def unseal(self, sealed: bytes, certname: str) -> bytes | None:
        """None if it was encrypted under another key."""
        return self._cipher.decrypt(sealed, certname)


_ENCRYPTED = (
    select(exports, nodes.c.certname, resources.c.type, resources.c.title)
    .select_from(exports.join(nodes).join(resources, resources.c.id == exports.c.resource_id))
    .where(exports.c.encrypted)
    .order_by(nodes.c.certname, resources.c.type, resources.c.title)
)


def encrypt_again(connection: Connection, old: Sealer, new: Sealer) -> None:
    """What `old` cannot decrypt stays, so that collecting it is an error until its node exports it again."""
    for row in connection.execute(_ENCRYPTED).all():
        if (data := old.unseal(row.resource, row.certname)) is not None:
            _rewrite(connection, row, new.seal(data, row.certname))


def lost_exports(connection: Connection, sealer: Sealer) -> dict[str, list[str]]:
    """By exporter, the references of the resources that cannot be decrypted."""
    lost: dict[str, list[str]] = {}
    for row in connection.execute(_ENCRYPTED):
        if sealer.unseal(row.resource, row.certname) is None:
            lost.setdefault(row.certname, []).append(f"{row.type}[{row.title}]")
    return lost


def mend_exports(connection: Connection, sealer: Sealer, certname: str, fresh: dict[tuple[str, str], Json]) -> None:
    """Replaces those of a node's exports that cannot be decrypted, from `fresh`, by stored type and title."""
    for row in connection.execute(_ENCRYPTED.where(nodes.c.certname == certname)).all():
        if (resource := fresh.get((row.type, row.title))) and sealer.unseal(row.resource, certname) is None:
            _rewrite(connection, row, sealer.seal(dumps(resource), certname))


def _rewrite(connection: Connection, row: Row[Any], sealed: bytes) -> None:
    same = (exports.c.node_id == row.node_id) & (exports.c.resource_id == row.resource_id)
    connection.execute(update(exports).where(same).values(resource=sealed))
