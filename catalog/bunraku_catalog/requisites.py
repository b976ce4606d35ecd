"""The order that requisites give, beyond Puppet's relationships. Python manifests write them for bunraku's agent."""

from collections import defaultdict

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.graph import Graph
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.steps import Step

_KINDS = ("watch", "listen", "onchanges", "onfail", "prereq")


class Requisites:
    """Making one adds its edges to the graph."""

    def __init__(
        self,
        catalog: Catalog,
        graph: Graph[Step],
        ends: dict[Resource, Step],
        held: list[tuple[Resource, Resource]],
        declared: set[tuple[Resource, Resource]],
    ) -> None:
        self.ends, self._graph = ends, graph
        self.of = {each: _targets(each, catalog) for each in catalog.resources if each.requisites}
        # Edges along which a failure does not spread.
        self.tolerant: set[tuple[Step, Step]] = set()
        self._contents: dict[Resource, list[Resource]] = defaultdict(list)
        for holder, resource in held:
            self._contents[holder].append(resource)
        for resource, kinds in self.of.items():
            for target in (*kinds.get("onchanges", ()), *kinds.get("onfail", ())):
                graph.connect(ends[target], resource)
            for target in kinds.get("onfail", ()):
                if (target, resource) not in declared and target not in kinds.get("onchanges", ()):
                    self.tolerant.add((ends[target], resource))
            for target in kinds.get("prereq", ()):
                graph.connect(ends[resource], target)
        preparing = {resource: kinds["prereq"] for resource, kinds in self.of.items() if "prereq" in kinds}
        # In a chain of them, what one comes to need is needed by the one before it too.
        while sum(self._await_needs(*each) for each in preparing.items()):
            pass

    def inside(self, resource: Resource) -> list[Resource]:
        """The resource, and all that it holds."""
        found = {resource: None}
        for each in (waiting := [resource]):
            waiting += [held for held in self._contents.get(each, ()) if held not in found]
            found |= dict.fromkeys(self._contents.get(each, ()))
        return list(found)

    def _await_needs(self, resource: Resource, targets: list[Resource]) -> bool:
        """A target's dry run means something only after what the target needs. Returns whether an edge was added."""
        graph, added = self._graph, False
        later = set(graph.postorder([resource]))
        for target in targets:
            for step in self.inside(target):
                rivals = {self.ends[each] for each, kinds in self.of.items() if step in kinds.get("prereq", ())}
                for first in graph.before[step]:
                    if first not in later and first not in rivals and resource not in graph.after[first]:
                        graph.connect(first, resource)
                        added = True
                        if (first, step) in self.tolerant:
                            self.tolerant.add((first, resource))
        return added


def _targets(resource: Resource, catalog: Catalog) -> dict[str, list[Resource]]:
    targets: dict[str, list[Resource]] = {}
    for kind, addresses in (resource.requisites or {}).items():
        if kind not in _KINDS:
            raise BunrakuError(resource.problem(f"this agent does not know the requisite '{kind}'"))
        targets[kind] = []
        for address in addresses:
            if (target := catalog.find(Reference.parse(address))) is None:
                raise BunrakuError(resource.problem(f"could not find {address}, named in '{kind}'"))
            targets[kind].append(target)
    return targets
