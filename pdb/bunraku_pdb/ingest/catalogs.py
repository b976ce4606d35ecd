"""Replaces a node's catalog. An unchanged one costs one row, and a changed one only its difference."""

from functools import cache
from typing import Any

import orjson
from msgspec import Raw
from sqlalchemy import BigInteger, Executable, Row, bindparam, cast, delete, exists, insert, literal_column, select

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import CommandError, brief
from bunraku_pdb.ingest.contents import LISTS, Contents, Rows, parse
from bunraku_pdb.ingest.nodes import hear_from, lock_known_node, lock_node, note_origin
from bunraku_pdb.ingest.payloads import CatalogInputs, CatalogPayload, CatalogRun, Resource, validated
from bunraku_pdb.ingest.transaction import RowSet, Transaction, Writer
from bunraku_pdb.jsontext import check_depth, digest, dumps, text_of
from bunraku_pdb.prepare import PreparedCatalog
from bunraku_pdb.sealing import Sealer
from bunraku_pdb.sql.dialect import Dialect
from bunraku_pdb.tables import (
    RELATIONSHIPS,
    catalog_input_contents,
    catalog_inputs,
    catalog_resources,
    catalogs,
    declarations,
    edges,
    exports,
    resources,
)
from bunraku_pdb.times import is_outdated, now

_DELETE_EXPORTS = delete(exports).where(exports.c.node_id == bindparam("node"))
_INSERT_EXPORTS = insert(exports)
# One that queries show, and a keyed one that covers secrets.
_Digests = tuple[str, str]
_FORGOTTEN_AT_ONCE = 2000
_KINDS = len(RELATIONSHIPS)
_NODE = bindparam("node", type_=BigInteger)
_RUN_COLUMNS = CatalogRun.model_fields.keys() - {"certname"}


class CatalogStore:
    def __init__(self, writer: Writer, sealer: Sealer, max_depth: int) -> None:
        self._writer, self._sealer, self._max_depth = writer, sealer, max_depth

    def store_prepared(self, catalog: PreparedCatalog, run: CatalogRun) -> None:
        dropped = self._replace(run, catalog.fingerprint, Contents(catalog.resources, catalog.edges, catalog.exports))
        if dropped and catalog.has_secrets:
            self._forget(dropped)

    def store_command(self, payload: Json) -> None:
        """`payload` may come from `parse_catalog`."""
        texts = {key: bytes(payload[key]) for key in LISTS if type(payload) is dict and type(payload.get(key)) is Raw}
        catalog = validated(CatalogPayload, payload | {key: [] for key in texts} if texts else payload, "the catalog")
        contents = Contents(*(texts.get(key) or dumps(getattr(catalog, key)) for key in LISTS))
        if not self.renew(fingerprint := contents.fingerprint(), catalog):
            self._replace(catalog, fingerprint, contents.storable(self._max_depth))

    def renew(self, fingerprint: bytes, run: CatalogRun) -> bool:
        """Stamps the stored catalog with a new run. False, with nothing stamped, if another catalog is stored."""
        with self._writer.transaction() as transaction:
            node = lock_known_node(transaction, run.certname)
            previous = transaction.row(catalogs, node.id) if node else None
            if node is None or previous is None or previous.exports_digest != self._sealer.digest(fingerprint):
                return False
            _stamp(transaction, node, previous, run, (previous.hash, previous.exports_digest))
        return True

    def _replace(self, run: CatalogRun, fingerprint: bytes, contents: Contents) -> list[int]:
        """Returns the declarations that the node no longer has."""
        rows = contents.rows()  # before the write lock is taken
        public_hash = digest(dumps([rows.digests, rows.edges]))
        with self._writer.transaction() as transaction:
            node = lock_node(transaction, run.certname)
            previous = transaction.row(catalogs, node.id)
            if _stamp(transaction, node, previous, run, (public_hash, self._sealer.digest(fingerprint))):
                return self._write(transaction, node, rows, is_first=previous is None)
        return []

    def _forget(self, dropped: list[int]) -> None:
        """They may hold in clear what is now a secret, so those that no node has do not wait for retention."""
        undeclared = ~exists().where(catalog_resources.c.declaration_id == declarations.c.id)
        unused = ~exists().where(declarations.c.resource_id == resources.c.id)
        for start in range(0, len(dropped), _FORGOTTEN_AT_ONCE):
            batch = declarations.c.id.in_(dropped[start : start + _FORGOTTEN_AT_ONCE])
            with self._writer.transaction(alone=True) as transaction:
                deleting = delete(declarations).where(batch, undeclared).returning(declarations.c.resource_id)
                freed = transaction.execute(deleting).scalars().all()
                transaction.execute(delete(resources).where(resources.c.id.in_(freed), unused))

    def _export(self, resource: Json, certname: str) -> dict[str, bool | bytes]:
        data = dumps(resource)
        secret = (
            bool(resource.get("sensitive_parameters") or resource.get("secrets")) or b'"__ptype":"Sensitive"' in data
        )
        return {"encrypted": secret, "resource": self._sealer.seal(data, certname) if secret else data}

    def _write(self, transaction: Transaction, node: Row[Any], rows: Rows, *, is_first: bool) -> list[int]:
        node_id, columns = node.id, ("id", "resource_id")
        found = transaction.find(declarations, rows.digests, columns)
        missing = {
            key: parse(bytes(text)) for key, text in zip(rows.digests, rows.resources, strict=True) if key not in found
        }
        self._declare(transaction, missing)
        found |= transaction.find(declarations, missing, columns)

        ids = [found[key][2] for key in rows.digests]
        declared = {(row[1],) for row in found.values()}
        links = {(ids[source], ids[target], kind) for source, target, kind in rows.edges}
        dropped: RowSet = set()
        if not is_first:
            dropped, declared = transaction.keep_only(catalog_resources, node_id, declared)
            _, links = transaction.keep_only(edges, node_id, links)
            if transaction.execute(_DELETE_EXPORTS, {"node": node_id}).rowcount:
                transaction.note_changed_exports()
        transaction.run(_add_declared, node=node_id, ids=text_of(sorted([each for (each,) in declared])))
        members = ",".join([f'"{source}":{target * _KINDS + kind}' for source, target, kind in links])
        transaction.run(_add_edges, node=node_id, edges=f"{{{members}}}")
        if rows.exports:
            exported = [
                {"node_id": node_id, "resource_id": ids[place], **self._export(resource, node.certname)}
                for place, resource in rows.exports.items()
            ]
            transaction.execute(_INSERT_EXPORTS, exported)
            transaction.note_changed_exports()
        return [row[0] for row in dropped]

    def _declare(self, transaction: Transaction, missing: dict[str, Json]) -> None:
        """Checks and stores the declarations that no catalog has had yet."""
        shared, declared = {}, []
        for own, resource in sorted(missing.items()):
            subject = f"the catalog's {resource['type']}[{brief(resource['title'])}]"
            validated(Resource, resource, subject)
            check_depth(resource["parameters"], self._max_depth + 1)
            if any(tag != tag.lower() for tag in resource["tags"]):
                raise CommandError(f"{subject} cannot be stored: it has a tag that is not in lower case")
            parameters = dumps(resource["parameters"], orjson.OPT_SORT_KEYS)
            public = digest(dumps((resource["type"], resource["title"])) + parameters)
            key = f"{public}@" if resource["exported"] else public
            shared[key] = resource["type"], resource["title"], resource["exported"], public, parameters.decode()
            declared.append((own, key, resource.get("file"), resource.get("line"), text_of(resource["tags"])))
        ids = transaction.share(resources, shared)
        transaction.insert(declarations, [(own, ids[key], *rest) for own, key, *rest in declared])


@cache
def _add_declared(dialect: Dialect) -> Executable:
    listed = select(_NODE, cast(dialect.elements(bindparam("ids")).c.value, BigInteger))
    return insert(catalog_resources).from_select(catalog_resources.c.keys(), listed)


@cache
def _add_edges(dialect: Dialect) -> Executable:
    """An edge comes as a key and one number, since to parse an array for each takes longer than to insert it."""
    source, rest = (cast(column, BigInteger) for column in dialect.members(bindparam("edges")).c)
    kinds = literal_column(str(_KINDS), BigInteger)
    return insert(edges).from_select(edges.c.keys(), select(_NODE, source, rest // kinds, rest % kinds))


def _stamp(
    transaction: Transaction, node: Row[Any], previous: Row[Any] | None, run: CatalogRun, digests: _Digests
) -> bool:
    """Writes the catalog's own row, unless a newer run has."""
    if previous and is_outdated(run.producer_timestamp, previous.producer_timestamp):
        return False
    hear_from(transaction, node, run.producer_timestamp)
    note_origin(transaction, run, previous)
    head = {name: getattr(run, name) for name in _RUN_COLUMNS} | {"hash": digests[0], "exports_digest": digests[1]}
    transaction.put(catalogs, {"node_id": node.id, "receive_time": now(), **head})
    return True


def store_inputs(writer: Writer, inputs: CatalogInputs) -> None:
    time, listed = inputs.producer_timestamp, digest(dumps(inputs.inputs))
    with writer.transaction() as transaction:
        node = lock_node(transaction, inputs.certname)
        previous = transaction.row(catalog_inputs, node.id)
        if previous and is_outdated(time, previous.producer_timestamp):
            return
        hear_from(transaction, node, time)
        head = {"node_id": node.id, "producer_timestamp": time, "catalog_uuid": inputs.catalog_uuid, "hash": listed}
        transaction.put(catalog_inputs, head)
        if previous is None or previous.hash != listed:
            rows = {(position, *pair) for position, pair in enumerate(inputs.inputs)}
            transaction.replace(catalog_input_contents, node.id, rows)
