"""The lists inside a row, such as a catalog's resources. Each is read for a batch of rows, by certname or hash."""

import zlib
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias
from urllib.parse import quote

from orjson import Fragment
from sqlalchemy import Connection, FromClause, Select, bindparam, select

from bunraku_catalog.wire import Json
from bunraku_pdb import tables
from bunraku_pdb.query.fields import Field, Loader, rendered
from bunraku_pdb.tables import fact_paths, fact_values, nodes, packages, report_bodies, reports

_Keys: TypeAlias = list[str]
_OF_NODES = nodes.c.certname.in_(bindparam("keys", expanding=True))
_OF_REPORTS = reports.c.hash.in_(bindparam("keys", expanding=True))
_FACTS = (
    select(nodes.c.certname, fact_paths.c.name, fact_values.c.value)
    .select_from(nodes.join(fact_values).join(fact_paths, fact_paths.c.id == fact_values.c.path_id))
    .where(_OF_NODES, fact_paths.c.depth == 0)
)
_PACKAGES = select(nodes.c.certname, *packages.c["package_name", "version", "provider"]).join(packages).where(_OF_NODES)


def _grouped(connection: Connection, query: Select[Any], keys: _Keys) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {key: [] for key in keys}
    for row in connection.execute(query, {"keys": keys}).all():
        groups[row[0]].append(row[1:])
    return groups


def _linked(parent: str, child: str, load: Callable[[Connection, _Keys], Mapping[str, Json]]) -> Loader:
    def with_links(connection: Connection, keys: _Keys) -> dict[str, Json]:
        return {
            key: {"data": data, "href": f"/pdb/query/v4/{parent}/{quote(key, safe='')}/{child}"}
            for key, data in load(connection, keys).items()
        }

    return with_links


def _objects(query: Select[Any], fields: Mapping[str, Field], empty: Json) -> Loader:
    whole = query.add_columns(*(field.column for field in fields.values()))
    names, kinds = list(fields), [field.kind for field in fields.values()]

    def load(connection: Connection, keys: _Keys) -> dict[str, Json]:
        return {
            key: [dict(zip(names, row, strict=True)) for row in zip(*rendered(rows, kinds), strict=True)] or empty
            for key, rows in _grouped(connection, whole, keys).items()
        }

    return load


def of_catalog(child: str, source: FromClause, fields: Mapping[str, Field]) -> Loader:
    """`source` includes the nodes."""
    query = select(nodes.c.certname).select_from(source).where(_OF_NODES)
    return _linked("catalogs", child, _objects(query, fields, None))


def report_events(fields: Mapping[str, Field]) -> Loader:
    query = select(reports.c.hash).join(tables.events).where(_OF_REPORTS).order_by(tables.events.c.position)
    return _linked("reports", "events", _objects(query, fields, None))


def report_body(part: str) -> Loader:
    query = select(reports.c.hash, report_bodies.c[part]).join(report_bodies).where(_OF_REPORTS)

    def load(connection: Connection, keys: _Keys) -> dict[str, Json]:
        return {key: Fragment(zlib.decompress(data)) for key, data in connection.execute(query, {"keys": keys}).all()}

    return _linked("reports", part, load)


def facts_by_name(connection: Connection, keys: _Keys) -> dict[str, Json]:
    groups = _grouped(connection, _FACTS, keys)
    return {key: {name: Fragment(text) for name, text in sorted(rows)} for key, rows in groups.items()}


def _facts_as_list(connection: Connection, keys: _Keys) -> dict[str, Json]:
    return {
        key: [{"name": name, "value": value} for name, value in facts.items()]
        for key, facts in facts_by_name(connection, keys).items()
    }


factset_facts = _linked("factsets", "facts", _facts_as_list)


def package_tuples(connection: Connection, keys: _Keys) -> dict[str, Json]:
    return _grouped(connection, _PACKAGES, keys)


def input_pairs(connection: Connection, keys: _Keys) -> dict[str, Json]:
    listed = tables.catalog_input_contents
    query = select(nodes.c.certname, listed.c.type, listed.c.name).join(listed).order_by(listed.c.position)
    return _grouped(connection, query.where(_OF_NODES), keys)
