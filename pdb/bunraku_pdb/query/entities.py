"""The entities of PuppetDB's query API, each as a view of the tables."""

from sqlalchemy import BigInteger, Boolean, FromClause, Integer, Table, case, exists, literal_column, select

from bunraku_pdb import tables
from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.query import children
from bunraku_pdb.query.fields import Entity, Field, Kind, Loader, OptionalJoin
from bunraku_pdb.sql.dialect import Expression
from bunraku_pdb.tables import (
    catalog_input_contents,
    catalog_inputs,
    catalog_resources,
    catalogs,
    declarations,
    edges,
    events,
    fact_paths,
    fact_values,
    factsets,
    nodes,
    packages,
    reports,
    resources,
)

_KINDS = {BigInteger: Kind.TIME, Integer: Kind.NUMBER, Boolean: Kind.BOOLEAN}


def _field(column: Expression, returned: bool = True) -> Field:
    return Field(_KINDS.get(type(column.type), Kind.STRING), column, returned)


def _fields(table: FromClause, names: str) -> dict[str, Field]:
    return {name: _field(table.c[name]) for name in names.split()}


def _children(key: Expression, load: Loader, returned: bool = True) -> Field:
    return Field(Kind.CHILDREN, key, returned, load)


def _per_node(
    name: str,
    source: FromClause,
    key: tuple[Expression, ...],
    fields: dict[str, Field],
    *,
    environment: FromClause | None = None,
    where: tuple[Expression, ...] = (),
) -> Entity:
    """An entity whose key starts with a node's id. `environment` is the table from which it takes that field."""
    joins = [OptionalJoin(nodes, nodes.c.id == key[0])]
    own = {"certname": _field(nodes.c.certname)}
    if environment is not None:
        joins.append(OptionalJoin(environment, environment.c.node_id == key[0]))
        own["environment"] = _field(environment.c.environment)
    return Entity(name, source, own | fields, key, tuple(joins), where, Field(Kind.NUMBER, key[0]))


def _distinct(name: str, *columns: Expression, where: tuple[Expression, ...] = ()) -> Entity:
    view = select(*columns).where(*where).distinct().subquery(f"distinct_{name}")
    return Entity(name, view, _fields(view, " ".join(view.c.keys())), tuple(view.c))


def _names(table: Table) -> Entity:
    return Entity(table.name, table, _fields(table, "name"), (table.c.name,))


_NODES = Entity(
    "nodes",
    nodes,
    {
        **_fields(nodes, "certname deactivated expired"),
        "facts_environment": _field(factsets.c.environment),
        "facts_timestamp": _field(factsets.c.receive_time),
        "catalog_environment": _field(catalogs.c.environment),
        "catalog_timestamp": _field(catalogs.c.receive_time),
        "report_environment": _field(reports.c.environment),
        "report_timestamp": _field(reports.c.end_time),
        "cached_catalog_status": _field(reports.c.cached_catalog_status),
        **{
            f"latest_report_{name}": field
            for name, field in _fields(reports, "hash status noop noop_pending corrective_change job_id").items()
        },
        "expires_facts": _field(nodes.c.expires_facts, returned=False),
        "expires_facts_updated": _field(nodes.c.expires_facts_updated, returned=False),
    },
    (nodes.c.certname,),
    (
        OptionalJoin(factsets, factsets.c.node_id == nodes.c.id, outer=True),
        OptionalJoin(catalogs, catalogs.c.node_id == nodes.c.id, outer=True),
        OptionalJoin(reports, reports.c.id == nodes.c.latest_report_id, outer=True),
    ),
    node_id=Field(Kind.NUMBER, nodes.c.id),
)

FACT_ROWS = fact_values.join(fact_paths, fact_paths.c.id == fact_values.c.path_id)
IS_LEAF = fact_paths.c.type.not_in([literal_column("'array'"), literal_column("'object'")])
_IS_HELD = exists().where(fact_values.c.path_id == fact_paths.c.id).correlate(fact_paths)
_FACT_KEY = fact_values.c.node_id, fact_values.c.path_id
_FACT = {"name": _field(fact_paths.c.name), "value": Field(Kind.VALUE, fact_values.c.value)}
_PATH = {"path": Field(Kind.PATH, fact_paths.c.path)}
_PACKAGE_TUPLES = {"package_inventory": _children(nodes.c.certname, children.package_tuples, returned=False)}


def whole_fact(node_id: Expression, name: str) -> Expression:
    """The JSON text of one of a node's facts."""
    paths = select(fact_paths.c.id).where(fact_paths.c.name == name, fact_paths.c.depth == 0).correlate(None)
    value = select(fact_values.c.value).where(fact_values.c.node_id == node_id, fact_values.c.path_id.in_(paths))
    return value.correlate_except(fact_values).scalar_subquery()


_RESOURCE_ROWS = catalog_resources.join(declarations, declarations.c.id == catalog_resources.c.declaration_id).join(
    resources, resources.c.id == declarations.c.resource_id
)
_RESOURCE = {
    **_fields(resources, "type title exported"),
    **_fields(declarations, "file line"),
    "resource": _field(resources.c.hash),
    "tags": Field(Kind.STRINGS, declarations.c.tags),
    "parameters": Field(Kind.TREE, resources.c.parameters),
}

_SOURCES, _TARGETS = resources.alias("sources"), resources.alias("targets")
_EDGE_ROWS = edges.join(_SOURCES, _SOURCES.c.id == edges.c.source_id).join(_TARGETS, _TARGETS.c.id == edges.c.target_id)
_RELATIONSHIP = case(
    {literal_column(str(place)): literal_column(f"'{name}'") for place, name in enumerate(tables.RELATIONSHIPS)},
    value=edges.c.relationship,
)
_EDGE = {
    "relationship": Field(Kind.STRING, _RELATIONSHIP),
    **{f"source_{name}": field for name, field in _fields(_SOURCES, "type title").items()},
    **{f"target_{name}": field for name, field in _fields(_TARGETS, "type title").items()},
}

_EVENT = {
    **_fields(events, "status timestamp resource_type resource_title property name message file line"),
    **_fields(events, "containing_class corrective_change"),
    "containment_path": Field(Kind.STRINGS, events.c.containment_path),
    "old_value": Field(Kind.VALUE, events.c.old_value),
    "new_value": Field(Kind.VALUE, events.c.new_value),
}
_EVENTS = Entity(
    "events",
    events,
    {
        "certname": _field(nodes.c.certname),
        "report": _field(reports.c.hash),
        **_fields(reports, "environment configuration_version"),
        "run_start_time": _field(reports.c.start_time),
        "run_end_time": _field(reports.c.end_time),
        "report_receive_time": _field(reports.c.receive_time),
        **_EVENT,
    },
    (events.c.report_id, events.c.position),
    (
        OptionalJoin(reports, reports.c.id == events.c.report_id),
        OptionalJoin(nodes, nodes.c.id == reports.c.node_id, needs=reports),
    ),
    node_id=Field(Kind.NUMBER, reports.c.node_id),
    report_id=events.c.report_id,
)
_REPORTS = Entity(
    "reports",
    reports,
    {
        "certname": _field(nodes.c.certname),
        **_fields(reports, " ".join(name for name in reports.c.keys() if name not in ("id", "node_id"))),  # noqa: SIM118
        "resource_events": _children(reports.c.hash, children.report_events(_EVENT)),
        "logs": _children(reports.c.hash, children.report_body("logs")),
        "metrics": _children(reports.c.hash, children.report_body("metrics")),
    },
    (reports.c.id,),
    (OptionalJoin(nodes, nodes.c.id == reports.c.node_id),),
    node_id=Field(Kind.NUMBER, reports.c.node_id),
    report_id=reports.c.id,
)

_ALL = (
    _NODES,
    _REPORTS,
    _EVENTS,
    _names(tables.environments),
    _names(tables.producers),
    _per_node("facts", FACT_ROWS, _FACT_KEY, _FACT, environment=factsets, where=(fact_paths.c.depth == 0,)),
    _per_node("fact_contents", FACT_ROWS, _FACT_KEY, _FACT | _PATH, environment=factsets, where=(IS_LEAF,)),
    _distinct("fact_names", fact_paths.c.name, where=(IS_LEAF, _IS_HELD)),
    Entity(
        "fact_paths",
        fact_paths,
        {**_fields(fact_paths, "name type"), **_PATH, "depth": _field(fact_paths.c.depth, returned=False)},
        (fact_paths.c.id,),
        where=(IS_LEAF, _IS_HELD),
    ),
    _per_node(
        "factsets",
        factsets,
        (factsets.c.node_id,),
        {
            **_fields(factsets, "environment producer producer_timestamp hash"),
            "timestamp": _field(factsets.c.receive_time),
            "facts": _children(nodes.c.certname, children.factset_facts),
            **_PACKAGE_TUPLES,
        },
    ),
    _per_node(
        "inventory",
        factsets,
        (factsets.c.node_id,),
        {
            "environment": _field(factsets.c.environment),
            "timestamp": _field(factsets.c.receive_time),
            "facts": _children(nodes.c.certname, children.facts_by_name),
            "trusted": Field(Kind.TREE, whole_fact(factsets.c.node_id, "trusted")),
            **_PACKAGE_TUPLES,
        },
    ),
    _per_node(
        "resources",
        _RESOURCE_ROWS,
        tuple(catalog_resources.c),
        _RESOURCE | {"tag": Field(Kind.STRINGS, declarations.c.tags, returned=False)},
        environment=catalogs,
    ),
    _per_node("edges", _EDGE_ROWS, tuple(edges.c), _EDGE),
    _per_node(
        "catalogs",
        catalogs,
        (catalogs.c.node_id,),
        {
            **_fields(catalogs, "environment producer producer_timestamp hash version"),
            **_fields(catalogs, "transaction_uuid catalog_uuid code_id job_id"),
            "resources": _children(
                nodes.c.certname, children.of_catalog("resources", _RESOURCE_ROWS.join(nodes), _RESOURCE)
            ),
            "edges": _children(nodes.c.certname, children.of_catalog("edges", _EDGE_ROWS.join(nodes), _EDGE)),
        },
    ),
    _per_node(
        "catalog_inputs",
        catalog_inputs,
        (catalog_inputs.c.node_id,),
        {
            **_fields(catalog_inputs, "producer_timestamp catalog_uuid"),
            "inputs": _children(nodes.c.certname, children.input_pairs),
        },
    ),
    _per_node(
        "catalog_input_contents",
        catalog_input_contents.join(catalog_inputs, catalog_inputs.c.node_id == catalog_input_contents.c.node_id),
        tuple(catalog_input_contents.primary_key),
        _fields(catalog_inputs, "producer_timestamp catalog_uuid") | _fields(catalog_input_contents, "type name"),
    ),
    _distinct("packages", *packages.c["package_name", "version", "provider"]),
    _per_node("package_inventory", packages, tuple(packages.c), _fields(packages, "package_name version provider")),
)
ENTITIES = {entity.name: entity for entity in _ALL}

# Pairs of entities that an implicit subquery relates by more than the node, and the fields of each.
_RELATIONS = {
    ("reports", "events"): (("hash",), ("report",)),
    ("facts", "fact_contents"): (("certname", "name"), ("certname", "name")),
    ("fact_paths", "fact_contents"): (("path",), ("path",)),
    ("fact_paths", "facts"): (("name",), ("name",)),
    **{
        (entity.name, f"{field}s"): ((field,), ("name",))
        for entity in _ALL
        for field in ("environment", "producer")
        if field in entity.fields
    },
}


def find_entity(name: str) -> Entity:
    if name in ("event_counts", "aggregate_event_counts"):
        raise QueryError(f"{name} needs the parameter summarize_by, and so its own endpoint: /{name.replace('_', '-')}")
    if name not in ENTITIES:
        raise QueryError(f"there is no entity {brief(name)}. There are: {', '.join(sorted(ENTITIES))}", about=name)
    return ENTITIES[name]


def relation(outer: Entity, inner: Entity) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if direct := _RELATIONS.get((outer.name, inner.name)):
        return direct
    if reverse := _RELATIONS.get((inner.name, outer.name)):
        return reverse[1], reverse[0]
    if outer.node_id and inner.node_id:
        return ("certname",), ("certname",)
    raise QueryError(
        f'{outer.name} and {inner.name} have no implicit relation: name the fields, with "in"', about=inner.name
    )
