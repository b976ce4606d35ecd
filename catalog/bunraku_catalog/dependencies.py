"""The graph of a catalog: relationships, automatic requirements and containment. It needs no host."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.graph import Graph
from bunraku_catalog.references import Reference
from bunraku_catalog.requisites import Requisites
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.schemas import RELATIONSHIPS, Rule
from bunraku_catalog.steps import End, Step
from bunraku_catalog.values import flattened


class Edge(NamedTuple):
    first: Resource
    then: Resource
    refreshes: bool = False


class Dependencies(Graph[Step]):
    requisites: Requisites | None = None


class CycleError(BunrakuError):
    def __init__(self, cycles: list[list[Step]]) -> None:
        self.paths = [_addresses(cycle) for cycle in cycles]
        count = "1 dependency cycle" if len(cycles) == 1 else f"{len(cycles)} dependency cycles"
        super().__init__("\n".join([f"Found {count}:", *(f"({' => '.join(path)})" for path in self.paths)]))


def dependency_graph(catalog: Catalog, implied: Iterable[Edge] = (), parts: Iterable[Edge] = ()) -> Dependencies:
    """Raises BunrakuError for a missing dependency or a cycle."""
    graph = graph_with_cycles(catalog, implied, parts)
    if cycles := graph.cycles():
        raise CycleError(cycles)
    return graph


def graph_with_cycles(catalog: Catalog, implied: Iterable[Edge] = (), parts: Iterable[Edge] = ()) -> Dependencies:
    """Raises BunrakuError for a missing dependency.

    `implied` edges give way to declared ones, as automatic requirements do.
    Each of `parts` is a resource and another that does its work, and that it therefore holds.
    """
    edges = list(_declared(catalog))
    pairs = {edge[:2] for edge in edges}
    held = [(holder, resource) for resource in catalog.resources for holder in resource.containers]
    inside = {(whole, part): None for whole, part, _ in parts if (part, whole) not in pairs}
    held += inside
    requiring = [resource for resource in catalog.resources if resource.requisites]
    declared = set(pairs) if requiring else pairs
    pairs.update(pair for resource in requiring for pair in _ordered_by_requisites(resource, catalog))
    for first, then, refreshes in [*implied, *_automatic(catalog)]:
        if (then, first) not in pairs and (then, first) not in inside:
            edges.append(Edge(first, then, refreshes and (first, then) not in pairs))
            pairs.add((first, then))

    holders = {holder for holder, _ in held}
    graph = Dependencies()
    ends: dict[Resource, Step] = {}
    for resource in catalog.resources:
        graph.add(resource)
        ends[resource] = resource
        if resource.is_container or resource in holders:
            ends[resource] = End(resource)
            graph.add(ends[resource])
            graph.connect(resource, ends[resource])
    for holder, resource in held:
        graph.connect(holder, resource, refreshes=True)
        graph.connect(ends[resource], ends[holder], refreshes=True)
    for first, then, refreshes in edges:
        if (first, then) not in inside:
            graph.connect(ends[first], then, refreshes)
    if requiring:
        graph.requisites = Requisites(catalog, graph, ends, held, declared)
    return graph


def _automatic(catalog: Catalog) -> Iterator[Edge]:
    """The order that resources take without being told."""
    for resource in catalog.resources:
        if schema := resource.schema:
            for other in _named(schema.requires, resource, catalog) if schema.requires else ():
                yield Edge(other, resource)
            for other in _named(schema.precedes, resource, catalog) if schema.precedes else ():
                yield Edge(resource, other)


def _named(rule: Rule, resource: Resource, catalog: Catalog) -> list[Resource]:
    references = rule(resource, resource.attributes(), catalog)
    return [other for other in map(catalog.find, references) if other and other is not resource]


def _ordered_by_requisites(resource: Resource, catalog: Catalog) -> Iterator[tuple[Resource, Resource]]:
    """Automatic requirements give way to these too."""
    for kind in ("onchanges", "onfail", "prereq"):
        for address in (resource.requisites or {}).get(kind, ()):
            if other := catalog.find(Reference.parse(address)):
                yield (resource, other) if kind == "prereq" else (other, resource)


def _declared(catalog: Catalog) -> Iterator[Edge]:
    for resource in catalog.resources:
        for relationship in RELATIONSHIPS:
            for address in flattened(resource.parameters.get(relationship)):
                if not isinstance(address, str):
                    raise BunrakuError(resource.problem(f"'{relationship}' takes resource references only"))
                other = catalog.find(Reference.parse(address))
                if other is None:
                    raise BunrakuError(resource.problem(f"could not find {address}, named in '{relationship}'"))
                ordered = (resource, other) if relationship in ("before", "notify") else (other, resource)
                yield Edge(*ordered, refreshes=relationship in ("notify", "subscribe"))


def _addresses(cycle: list[Step]) -> list[str]:
    names = [str(step.of if isinstance(step, End) else step) for step in cycle]
    path = [name for name, previous in zip(names, [None, *names], strict=False) if name != previous]
    return path if len(path) > 1 else path * 2
