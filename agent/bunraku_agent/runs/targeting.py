"""Running a part of a catalog: the targets, what they depend on, and the refreshes that they cause."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bunraku_agent.providers.base import Provider
from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.refreshes import receivers
from bunraku_agent.transaction.selectors import Enclosures, Selector
from bunraku_catalog.reports import ResourceStatus
from bunraku_catalog.resources import Resource
from bunraku_catalog.steps import End, Step
from bunraku_catalog.values import flattened

# Unlike a refresh, what these requisites react to cannot be kept for a later run.
_GATES = ("onchanges", "onfail")


class Targeting(Hook):
    """A receiver of a refresh joins in if all that it depends on does. Otherwise the refresh stays due."""

    def __init__(self, prepared: Prepared, targets: Sequence[Selector]) -> None:
        self._prepared = prepared
        enclosures = Enclosures()
        resources = [step for step in prepared.graph.after if isinstance(step, Resource)]
        self._names = names = {each: [*_addresses(each), *enclosures.around(each)] for each in resources}
        self._chosen = set[Resource]()
        for target in targets:
            if not (covered := [each for each in resources if target.covers(names[each])]):
                raise target.unknown("the catalog", map(str, resources))
            self._choose(covered)
        self._reacting = [each for each in resources if each.requisites]
        self._notified: dict[Resource, None] = {}
        self._top: Resource | None = None
        self._passed = set[Resource]()  # Their turns came before anything chose them.
        while joining := self._reacting_to(self._chosen, ("listen", *_GATES)):
            self._choose(joining)

    def _reacting_to(self, resources: set[Resource], kinds: Sequence[str]) -> list[Resource]:
        running = {name for each in resources for name in self._names[each]} if self._reacting else set()
        return [each for each in self._reacting if each not in resources and running & _awaited(each, kinds)]

    def _join(self, receiver: Resource) -> None:
        """With all that it gates, or not at all: then its refresh stays due, and a whole run delivers it."""
        joining = self._chosen | {receiver}
        while reacting := self._reacting_to(joining, _GATES):
            joining.update(reacting)
        added = joining - self._chosen
        if joining.issuperset(self._ancestors(added)) and self._passed.isdisjoint(added):
            self._chosen = joining

    def _choose(self, resources: list[Resource]) -> None:
        # What a class holds, or a concat's file, comes before the end of its holder.
        ends = [End(each) for each in resources if End(each) in self._prepared.graph.before]
        self._chosen |= {*resources, *self._ancestors([*resources, *ends])}

    def _ancestors(self, steps: Iterable[Step]) -> Iterator[Resource]:
        waiting, seen = list(steps), set[Step]()
        for step in waiting:
            for first in self._prepared.graph.before[step]:
                if first not in seen:
                    seen.add(first)
                    waiting.append(first)
                    if isinstance(first, Resource) and not first.is_container:
                        yield first

    @property
    def postponed(self) -> list[Resource]:
        return [each for each in self._notified if each not in self._chosen]

    def selects(self, resource: Resource) -> bool:
        if resource in self._notified and resource not in self._chosen:
            self._join(resource)
        if resource not in self._chosen:
            self._passed.add(resource)
        return resource.is_container or resource in self._chosen

    def converged(self, provider: Provider[Any], status: ResourceStatus) -> None:
        if provider.resource in self._prepared.graph.after:
            self._top = provider.resource
        tried_out = provider.context.settings.noop or provider.context.setup.dry_run
        if self._top and (status.changed or (tried_out and status.count("noop"))):
            self._notified |= dict.fromkeys(receivers(self._prepared, self._top))

    def refreshing(self, provider: Provider[Any]) -> None:
        if provider.resource in self._prepared.graph.after:
            self._notified |= dict.fromkeys(receivers(self._prepared, provider.resource))


def _awaited(resource: Resource, kinds: Sequence[str]) -> set[str]:
    return {address for kind in kinds for address in (resource.requisites or {}).get(kind, ())}


def _addresses(resource: Resource) -> list[str]:
    names = [resource.reference.title, *map(str, flattened(resource.parameters.get("alias")))]
    named = resource.schema is not None and resource.schema.isomorphic
    return [f"{resource.reference.type}[{name}]" for name in [*names, *([resource.name] if named else [])]]
