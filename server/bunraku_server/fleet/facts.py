"""Facts across the fleet: which there are, each node's value, and how the values are spread."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from bunraku_pdb.jsontext import loads, text_of
from bunraku_pdb.tables import fact_paths, fact_values, factsets, nodes
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.fact_names import FactPath, as_text, dotted

_IS_ACTIVE = nodes.c.deactivated.is_(None) & nodes.c.expired.is_(None)
# A path outlives its last value, until it is swept.
_IS_USED = exists().where(fact_values.c.path_id == fact_paths.c.id)
_STRUCTURES = ("array", "object")
_MOST_NODES_BOUND = 500
MOST_NAMES = 5000


class Spread(NamedTuple):
    """How many active nodes have each value of a fact. The most common comes first."""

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
    start = f"{text_of(path)[:-1]},"
    is_inside = (fact_paths.c.name == path[0]) & (func.substr(fact_paths.c.path, 1, len(start)) == start)
    query = select(fact_paths.c.path).where(is_inside, _IS_USED).distinct().limit(MOST_NAMES)
    with data.engine.connect() as connection:
        return sorted(dotted(loads(each)) for each in connection.scalars(query))


def values_by_node(data: DataDir, path: FactPath, only: Collection[int] | None = None) -> dict[int, str]:
    """By each node's id. Inside a structured fact only the leaves have a value."""
    with data.engine.connect() as connection:
        query = select(*fact_values.c["node_id", "value"]).where(fact_values.c.path_id.in_(_ids(connection, path)))
        if only is not None and len(only) <= _MOST_NODES_BOUND:
            query = query.where(fact_values.c.node_id.in_(only))
        return {node: as_text(value) for node, value in connection.execute(query).all()}


def spread_of(data: DataDir, path: FactPath) -> Spread:
    """A structure is not counted: see `names_below`."""
    counts = Counter[str]()
    with data.engine.connect() as connection:
        inactive = select(nodes.c.id).where(~_IS_ACTIVE)
        query = select(fact_values.c.value, func.count()).group_by(fact_values.c.value)
        query = query.where(fact_values.c.path_id.in_(_ids(connection, path, _STRUCTURES)))
        for value, count in connection.execute(query.where(fact_values.c.node_id.not_in(inactive))).all():
            counts[as_text(value)] += count
        everyone = connection.scalar(select(func.count()).where(factsets.c.node_id.not_in(inactive))) or 0
    ordered = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return Spread(ordered, counts.total(), everyone - counts.total())


def _ids(connection: Connection, path: FactPath, without_types: Collection[str] = ()) -> list[int]:
    """A path has one for each type that its value has on some node."""
    is_it = (
        (fact_paths.c.name == path[0]) & (fact_paths.c.depth == len(path) - 1) & (fact_paths.c.path == text_of(path))
    )
    rows = connection.execute(select(*fact_paths.c["id", "type"]).where(is_it))
    return [row.id for row in rows if row.type not in without_types]
