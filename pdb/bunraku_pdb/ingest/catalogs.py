"""Replaces a node's catalog. An unchanged one costs one row, and a changed one only its difference."""

from typing import NamedTuple

import orjson
from sqlalchemy import bindparam, delete, insert, select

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
_RUN_COLUMNS = CatalogRun.model_fields.keys() - {"certname"}


class _Declared(NamedTuple):
    digest: str
    resource: Resource
    parameters: bytes


class _Rows(NamedTuple):
    """A catalog, checked and serialised before the write lock is taken. Numbers are places in `declared`."""

    declared: list[_Declared]
    edges: list[tuple[int, int, int]]
    exports: dict[int, tuple[bool, bytes]]


def prepare_command(catalog: Catalog, max_depth: int) -> PreparedCatalog:
    exported = dumps([resource for resource in catalog.resources if resource.get("exported") is True])
    contents = dumps({"resources": catalog.resources, "edges": catalog.edges})
    if b'"__ptype"' in contents:
        check_depth(catalog.resources, max_depth + 3)
        contents = dumps({"resources": readable(catalog.resources), "edges": catalog.edges})
    return PreparedCatalog(catalog.certname, catalog.environment, catalog.code_id, digest(contents), contents, exported)


def store_catalog(writer: Writer, sealer: Sealer, catalog: PreparedCatalog, run: CatalogRun, max_depth: int) -> None:
    digests = catalog.hash, sealer.digest(catalog.exports)
    with writer.engine.connect() as connection:
        unchanged = connection.execute(_STORED_DIGESTS, {"name": run.certname}).first() == digests
    rows = None if unchanged else _rows(catalog, sealer, run.certname, max_depth)
    head = {name: getattr(run, name) for name in _RUN_COLUMNS} | {"hash": digests[0], "exports_digest": digests[1]}

    with writer.transaction() as transaction:
        node = lock_node(transaction, run.certname)
        previous = transaction.row(catalogs, node.id)
        if previous and previous.producer_timestamp > run.producer_timestamp:
            return
        hear_from(transaction, node, run.producer_timestamp)
        note_origin(transaction, run, previous)
        transaction.put(catalogs, {"node_id": node.id, "receive_time": now(), **head})
        if previous is None or (previous.hash, previous.exports_digest) != digests:
            _write(transaction, node.id, rows or _rows(catalog, sealer, run.certname, max_depth))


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


def _rows(catalog: PreparedCatalog, sealer: Sealer, certname: str, max_depth: int) -> _Rows:
    contents = validated(Contents, loads(catalog.contents), "the catalog")
    declared = [_declared(resource, max_depth) for resource in contents.resources]
    kept: dict[tuple[str, str], int] = {}
    exported: dict[tuple[str, str], int] = {}
    for place, resource in enumerate(contents.resources):
        address = resource["type"], resource["title"]
        if (exported if resource["exported"] else kept).setdefault(address, place) != place:
            raise CommandError(f"the catalog cannot be stored: it has {address[0]}[{brief(address[1])}] twice")
    places = exported | kept
    try:
        links = [
            (
                places[edge["source"]["type"], edge["source"]["title"]],
                places[edge["target"]["type"], edge["target"]["title"]],
                RELATIONSHIPS.index(edge["relationship"]),
            )
            for edge in contents.edges
        ]
    except KeyError as error:
        kind, title = error.args[0]
        raise CommandError(
            f"the catalog cannot be stored: an edge names {kind}[{brief(title)}], which it lacks"
        ) from None
    sealed = {exported[each["type"], each["title"]]: _export(each, sealer, certname) for each in loads(catalog.exports)}
    return _Rows(declared, links, sealed)


def _declared(resource: Resource, max_depth: int) -> _Declared:
    parameters = dumps(resource["parameters"], orjson.OPT_SORT_KEYS)
    if len(parameters) > 2 * max_depth and parameters.count(b"[") + parameters.count(b"{") > max_depth:
        check_depth(resource["parameters"], max_depth + 1)
    tags = "".join(resource["tags"])
    if tags != tags.lower():
        name = f"{resource['type']}[{brief(resource['title'])}]"
        raise CommandError(f"the catalog cannot be stored: {name} has a tag that is not in lower case")
    place = resource.get("file"), resource.get("line"), resource["tags"]
    identity = orjson.dumps((resource["type"], resource["title"], resource["exported"], place))
    return _Declared(digest(identity + parameters), resource, parameters)


def _export(resource: Json, sealer: Sealer, certname: str) -> tuple[bool, bytes]:
    data = dumps(resource)
    if resource.get("sensitive_parameters") or b'"__ptype":"Sensitive"' in data:
        return True, sealer.seal(data, certname)
    return False, data


def _write(transaction: Transaction, node_id: int, rows: _Rows) -> None:
    columns = ("id", "resource_id")
    found = transaction.find(declarations, [each.digest for each in rows.declared], columns)
    missing = sorted(each for each in rows.declared if each.digest not in found)
    _declare(transaction, missing)
    found |= transaction.find(declarations, [each.digest for each in missing], columns)

    ids = [found[each.digest][1] for each in rows.declared]
    transaction.replace(catalog_resources, node_id, {(row[0],) for row in found.values()})
    transaction.replace(edges, node_id, {(ids[source], ids[target], kind) for source, target, kind in rows.edges})
    transaction.execute(delete(exports).where(exports.c.node_id == node_id))
    if rows.exports:
        exported = [
            {"node_id": node_id, "resource_id": ids[place], "encrypted": encrypted, "resource": data}
            for place, (encrypted, data) in rows.exports.items()
        ]
        transaction.execute(insert(exports), exported)


def _declare(transaction: Transaction, missing: list[_Declared]) -> None:
    shared, keys = {}, []
    for _, resource, parameters in missing:
        public = digest(orjson.dumps((resource["type"], resource["title"])) + parameters)
        keys.append(f"{public}@" if resource["exported"] else public)
        shared[keys[-1]] = resource["type"], resource["title"], resource["exported"], public, parameters.decode()
    ids = transaction.share(resources, shared)
    rows = [
        (own, ids[key], resource.get("file"), resource.get("line"), text_of(resource["tags"]))
        for key, (own, resource, _) in zip(keys, missing, strict=True)
    ]
    transaction.insert(declarations, rows)
