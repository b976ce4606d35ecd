"""Keeps each node's marks in the database."""

import msgspec
from sqlalchemy import bindparam, select

from bunraku_pdb.ingest.nodes import lock_node
from bunraku_pdb.ingest.transaction import Writer
from bunraku_pdb.jsontext import clean
from bunraku_pdb.sealing import Sealer
from bunraku_pdb.secrecy.holders import CatalogSecrets
from bunraku_pdb.secrecy.marks import Marks, NodeSecrets, key_of
from bunraku_pdb.sql.alone import read_value
from bunraku_pdb.tables import nodes, secret_marks

_OF_NODE = select(secret_marks).join(nodes).where(nodes.c.certname == bindparam("name"))
_LATEST = _OF_NODE.with_only_columns(secret_marks.c.latest)
_MARKS = _OF_NODE.with_only_columns(secret_marks.c.marks)


class SecretRecords:
    def __init__(self, writer: Writer, sealer: Sealer) -> None:
        self._writer, self._sealer = writer, sealer

    def add(self, certname: str, secrets: bytes) -> None:
        """Takes what `find_secrets` says of a catalog, before the node gets it. The same again writes nothing."""
        latest = self._sealer.digest(secrets)
        if read_value(self._writer.engine, _LATEST, name=clean(certname)) == latest:
            return
        found = msgspec.json.decode(secrets, type=CatalogSecrets)
        with self._writer.transaction() as transaction:
            node = lock_node(transaction, clean(certname))
            row = transaction.row(secret_marks, node.id)
            known = msgspec.json.decode(row.marks, type=Marks) if row else Marks(key_of(self._sealer))
            marks = msgspec.json.encode(known.merged(found, self._sealer)).decode()
            transaction.put(secret_marks, {"node_id": node.id, "latest": latest, "marks": marks})

    def of(self, certname: str) -> NodeSecrets | None:
        """None if the node was never given a secret."""
        text = read_value(self._writer.engine, _MARKS, name=clean(certname))
        return NodeSecrets(msgspec.json.decode(text, type=Marks), self._sealer) if text else None
