"""Facts across the fleet: which there are, each node's value, and how the values are spread."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select

from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import loads, text_of
from bunraku_pdb.tables import fact_paths, fact_values, nodes
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.fact_names import FactPath, dotted, items_of
from bunraku_server.fleet.health.survey import Survey

_IS_ACTIVE = nodes.c.deactivated.is_(None) & nodes.c.expired.is_(None)
# A path outlives its last value, until it is swept.
_IS_USED = exists().where(fact_values.c.path_id == fact_paths.c.id)
_MOST_NODES_BOUND = 500
MOST_NAMES = 5000


class Spread(NamedTuple):
    """How many nodes have each value of a fact. The most common comes first."""

    counts: list[tuple[str, int]]
    having: int
    lacking: int


def top_names(data: DataDir) -> list[str]:
    query = select(fact_paths.c.name).where(fact_paths.c.depth == 0, _IS_USED).distinct().order_by(fact_paths.c.name)
    with data.engine.connect() as connection:
        return [dotted([name]) for name in connection.scalars(query.limit(MOST_NAMES))]


def names_containing(data: DataDir, words: str) -> list[str]:
    """At any depth."""
    query = select(fact_paths.c.path).where(_IS_USED).distinct().limit(MOST_NAMES)
    for piece in words.replace('"', "").split("."):
        query = query.where(fact_paths.c.path.icontains(text_of(piece)[1:-1], autoescape=True))
    with data.engine.connect() as connection:
        names = [dotted(loads(path)) for path in connection.scalars(query)]
    return sorted(name for name in names if words.casefold() in name.casefold())


def names_below(data: DataDir, path: FactPath) -> list[str]:
    """Those of the values inside a structured fact."""
    query = select(fact_paths.c.path).where(_is_below(path), _IS_USED).distinct().limit(MOST_NAMES)
    with data.engine.connect() as connection:
        return sorted(dotted(loads(each)) for each in connection.scalars(query))


def values_by_node(data: DataDir, path: FactPath, only: Collection[int] | None = None) -> dict[int, str]:
    """As JSON text, by each node's id."""
    with data.engine.connect() as connection:
        # Rows are kept for whole facts and for single values, but not for the structures between the two.
        if len(path) == 1 or _is_a_leaf(connection, path):
            return _stored(connection, path, only)
        whole = _stored(connection, path[:1], only)
    parts = {text: _dug(loads(text), path[1:]) for text in set(whole.values())}
    return {node: part for node, text in whole.items() if (part := parts[text]) is not None}


def spreads_of(data: DataDir, paths: Sequence[FactPath]) -> list[Spread]:
    """An array counts once for each of its items. An object is not counted: see `names_below`."""
    counted = _counted_nodes(data)
    spreads = []
    for path in paths:
        stored = Counter(text for node, text in values_by_node(data, path).items() if node in counted)
        counts = Counter[str]()
        for text, nodes_with_it in stored.items():
            counts.update(dict.fromkeys(() if text[0] == "{" else items_of(text), nodes_with_it))
        ordered = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        spreads.append(Spread(ordered, stored.total(), len(counted) - stored.total()))
    return spreads


def _counted_nodes(data: DataDir) -> set[int]:
    """Those that have a health, as the list of nodes does."""
    with data.engine.connect() as connection:
        active = set(connection.scalars(select(nodes.c.id).where(_IS_ACTIVE)))
        expired = connection.scalars(select(nodes.c.certname).where(nodes.c.deactivated.is_(None), ~_IS_ACTIVE)).all()
    if not expired:
        return active
    survey = Survey(data, expired)
    return active | {node.node_id or 0 for name, node in survey.evidence.items() if survey.verdict(name).health}


def _is_at(path: FactPath) -> ColumnElement[bool]:
    """A path has a row for each type that its value has on some node."""
    return (fact_paths.c.name == path[0]) & (fact_paths.c.depth == len(path) - 1) & (fact_paths.c.path == text_of(path))


def _is_below(path: FactPath) -> ColumnElement[bool]:
    start = f"{text_of(path)[:-1]},"
    is_deeper = (fact_paths.c.name == path[0]) & (fact_paths.c.depth >= len(path))
    return is_deeper & (func.substr(fact_paths.c.path, 1, len(start)) == start)


def _is_a_leaf(connection: Connection, path: FactPath) -> bool:
    return bool(connection.scalar(select(exists().where(_is_at(path)) & ~exists().where(_is_below(path)))))


def _stored(connection: Connection, path: FactPath, only: Collection[int] | None) -> dict[int, str]:
    ids = connection.scalars(select(fact_paths.c.id).where(_is_at(path))).all()
    query = select(*fact_values.c["node_id", "value"]).where(fact_values.c.path_id.in_(ids))
    if only is not None and len(only) <= _MOST_NODES_BOUND:
        query = query.where(fact_values.c.node_id.in_(only))
    return dict(connection.execute(query).all())


def _dug(value: Json, steps: FactPath) -> str | None:
    for step in steps:
        keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
        if step not in keys:
            return None
        value = value[step]
    return text_of(value)
