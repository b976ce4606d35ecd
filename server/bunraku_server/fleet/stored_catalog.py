"""The resources of a node's stored catalog, which holds no secret."""

from typing import NamedTuple

from sqlalchemy import Select, select

from bunraku_catalog.references import Reference
from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import clean, loads
from bunraku_pdb.tables import catalog_resources, catalogs, declarations, nodes, resources
from bunraku_server.data.folder import DataDir

_SOURCE = nodes.join(catalog_resources, catalog_resources.c.node_id == nodes.c.id)
_SOURCE = _SOURCE.join(declarations, declarations.c.id == catalog_resources.c.declaration_id)
_SOURCE = _SOURCE.join(resources, resources.c.id == declarations.c.resource_id)


class Declared(NamedTuple):
    """A resource, and where the code declares it."""

    type: str
    title: str
    exported: bool
    file: str | None
    line: int | None

    def __str__(self) -> str:
        return f"{self.type}[{self.title}]"


class StoredCatalog(NamedTuple):
    """When and from what a catalog was made, and its resources by type and title."""

    time: int
    environment: str
    version: str
    resources: list[Declared]


class StoredResource(NamedTuple):
    """A viewer's has no parameters."""

    declared: Declared
    tags: list[str]
    parameters: dict[str, Json] | None


def stored_catalog(data: DataDir, certname: str) -> StoredCatalog | None:
    head = select(catalogs).join(nodes).where(nodes.c.certname == clean(certname))
    with data.engine.connect() as connection:
        if (row := connection.execute(head).first()) is None:
            return None
        listed = sorted(map(Declared._make, connection.execute(_of(certname)).all()), key=lambda each: each[:3])
    return StoredCatalog(row.receive_time, row.environment, row.code_id or row.version, listed)


def stored_resource(data: DataDir, certname: str, reference: Reference, *, withholds: bool) -> StoredResource | None:
    query = _of(certname).add_columns(declarations.c.tags, resources.c.parameters)
    query = query.where(resources.c.type == clean(reference.type), resources.c.title == clean(reference.title))
    with data.engine.connect() as connection:
        if (row := connection.execute(query).first()) is None:
            return None
    *declared, tags, parameters = row
    return StoredResource(Declared(*declared), loads(tags), None if withholds else loads(parameters))


def _of(certname: str) -> Select[*tuple[Json, ...]]:
    columns = *resources.c["type", "title", "exported"], *declarations.c["file", "line"]
    return select(*columns).select_from(_SOURCE).where(nodes.c.certname == clean(certname))
