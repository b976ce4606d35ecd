"""Replaces a node's catalog. An unchanged one costs one row, and a changed one only its difference."""

from collections.abc import Callable
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Row, bindparam, delete, insert, select

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import CommandError, brief
from bunraku_pdb.ingest.nodes import hear_from, lock_node, note_origin
from bunraku_pdb.ingest.payloads import Catalog, CatalogInputs, CatalogRun, Contents, Resource, validated
from bunraku_pdb.ingest.transaction import Transaction, Writer
from bunraku_pdb.jsontext import check_depth, digest, dumps, loads, text_of
from bunraku_pdb.prepare import PreparedCatalog
from bunraku_pdb.readable import readable
from bunraku_pdb.sealing import Sealer
from bunraku_pdb.tables import (
    RELATIONSHIPS,
    catalog_input_contents,
    catalog_inputs,
    catalog_resources,
    catalogs,
    declarations,
    edges,
    exports,
    nodes,
    resources,
)
from bunraku_pdb.times import now

_STORED_DIGESTS = (
    select(catalogs.c.hash, catalogs.c.exports_digest).join(nodes).where(nodes.c.certname == bindparam("name"))
)
_DELETE_EXPORTS = delete(exports).where(exports.c.node_id == bindparam("node"))
_INSERT_EXPORTS = insert(exports)
# One that queries show, and a keyed one that covers secrets.
_Digests = tuple[str, str]
_Places = dict[tuple[str, str], int]
_RUN_COLUMNS = CatalogRun.model_fields.keys() - {"certname"}


class _Rows(NamedTuple):
    """A catalog, hashed before the write lock is taken. Numbers are places in `resources` and in `digests`."""

    resources: list[Json]
    digests: list[str]
    edges: list[tuple[int, int, int]]
    exports: dict[int, tuple[bool, bytes]]


class CatalogStore:
    def __init__(self, writer: Writer, sealer: Sealer, max_depth: int) -> None:
        self._writer, self._sealer, self._max_depth = writer, sealer, max_depth

    def store_prepared(self, catalog: PreparedCatalog, run: CatalogRun) -> None:
        digests = catalog.hash, self._sealer.digest(catalog.fingerprint)
        self._store(run, digests, catalog.exports, lambda: loads(catalog.contents))

    def renew(self, fingerprint: bytes, run: CatalogRun) -> bool:
        """Stamps the stored catalog with a new run. False, with nothing stamped, if another catalog is stored."""
        with self._writer.transaction() as transaction:
            node = lock_node(transaction, run.certname)
            previous = transaction.row(catalogs, node.id)
            if previous is None or previous.exports_digest != self._sealer.digest(fingerprint):
                return False
            _stamp(transaction, node, previous, run, (previous.hash, previous.exports_digest))
        return True

    def store_command(self, catalog: Catalog) -> None:
        exported = dumps([each for each in catalog.resources if type(each) is dict and each.get("exported") is True])
        contents = {"resources": catalog.resources, "edges": catalog.edges}
        text = dumps(contents)
        # Rich values, and what `dumps` put in place of a NUL, are rare enough to pay for a second reading.
        if b'"__ptype"' in text or "\ufffd".encode() in text:
            check_depth(catalog.resources, self._max_depth + 3)
            text = dumps({"resources": readable(catalog.resources), "edges": catalog.edges})
            contents = loads(text)
        self._store(catalog, (digest(text), self._sealer.digest(exported)), exported, lambda: contents)

    def _store(self, run: CatalogRun, digests: _Digests, exported: bytes, contents: Callable[[], Json]) -> None:
        with self._writer.engine.connect() as connection:
            unchanged = connection.execute(_STORED_DIGESTS, {"name": run.certname}).first() == digests
        rows = None if unchanged else self._rows(run.certname, contents(), exported)
        with self._writer.transaction() as transaction:
            node = lock_node(transaction, run.certname)
            previous = transaction.row(catalogs, node.id)
            changed = previous is None or (previous.hash, previous.exports_digest) != digests
            if _stamp(transaction, node, previous, run, digests) and changed:
                self._write(transaction, node.id, rows or self._rows(run.certname, contents(), exported))

    def _rows(self, certname: str, contents: Json, exported: bytes) -> _Rows:
        try:
            kept_at, exported_at = _places(contents["resources"])
            links = _links(contents["edges"], exported_at | kept_at)
            sealed = {
                exported_at[each["type"], each["title"]]: self._export(each, certname) for each in loads(exported)
            }
        except (KeyError, TypeError, ValueError) as error:
            # Checking every shape takes longer than storing does, so it is done only to name a fault.
            validated(Contents, contents, "the catalog")
            raise CommandError(
                f"the catalog cannot be stored: an edge names {brief(error.args[0])}, which it lacks"
            ) from None
        digests = [digest(dumps(resource, orjson.OPT_SORT_KEYS)) for resource in contents["resources"]]
        return _Rows(contents["resources"], digests, links, sealed)

    def _export(self, resource: Json, certname: str) -> tuple[bool, bytes]:
        data = dumps(resource)
        if resource.get("sensitive_parameters") or b'"__ptype":"Sensitive"' in data:
            return True, self._sealer.seal(data, certname)
        return False, data

    def _write(self, transaction: Transaction, node_id: int, rows: _Rows) -> None:
        columns = ("id", "resource_id")
        found = transaction.find(declarations, rows.digests, columns)
        missing = {
            key: resource for key, resource in zip(rows.digests, rows.resources, strict=True) if key not in found
        }
        self._declare(transaction, missing)
        found |= transaction.find(declarations, missing, columns)

        ids = [found[key][1] for key in rows.digests]
        transaction.replace(catalog_resources, node_id, {(row[0],) for row in found.values()})
        transaction.replace(edges, node_id, {(ids[source], ids[target], kind) for source, target, kind in rows.edges})
        transaction.execute(_DELETE_EXPORTS, {"node": node_id})
        if rows.exports:
            exported = [
                {"node_id": node_id, "resource_id": ids[place], "encrypted": encrypted, "resource": data}
                for place, (encrypted, data) in rows.exports.items()
            ]
            transaction.execute(_INSERT_EXPORTS, exported)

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


def _stamp(
    transaction: Transaction, node: Row[Any], previous: Row[Any] | None, run: CatalogRun, digests: _Digests
) -> bool:
    """Writes the catalog's own row, unless a newer run has."""
    if previous and previous.producer_timestamp > run.producer_timestamp:
        return False
    hear_from(transaction, node, run.producer_timestamp)
    note_origin(transaction, run, previous)
    head = {name: getattr(run, name) for name in _RUN_COLUMNS} | {"hash": digests[0], "exports_digest": digests[1]}
    transaction.put(catalogs, {"node_id": node.id, "receive_time": now(), **head})
    return True


def _places(listed: list[Json]) -> tuple[_Places, _Places]:
    """Where the catalog's own resources are, and where its exported ones."""
    kept: _Places = {}
    exported: _Places = {}
    for place, resource in enumerate(listed):
        address = resource["type"], resource["title"]
        if (exported if resource["exported"] else kept).setdefault(address, place) != place:
            raise CommandError(f"the catalog cannot be stored: it has {brief(address)} twice")
    return kept, exported


def _links(listed: list[Json], places: _Places) -> list[tuple[int, int, int]]:
    links = []
    for edge in listed:
        source, target = edge["source"], edge["target"]
        if len(edge) + len(source) + len(target) != 7:
            raise ValueError("an unknown key")
        kind = RELATIONSHIPS.index(edge["relationship"])
        links.append((places[source["type"], source["title"]], places[target["type"], target["title"]], kind))
    return links


def store_inputs(writer: Writer, inputs: CatalogInputs) -> None:
    time, listed = inputs.producer_timestamp, digest(dumps(inputs.inputs))
    with writer.transaction() as transaction:
        node = lock_node(transaction, inputs.certname)
        previous = transaction.row(catalog_inputs, node.id)
        if previous and previous.producer_timestamp > time:
            return
        hear_from(transaction, node, time)
        head = {"node_id": node.id, "producer_timestamp": time, "catalog_uuid": inputs.catalog_uuid, "hash": listed}
        transaction.put(catalog_inputs, head)
        if previous is None or previous.hash != listed:
            rows = {(position, *pair) for position, pair in enumerate(inputs.inputs)}
            transaction.replace(catalog_input_contents, node.id, rows)
