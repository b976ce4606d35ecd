"""What a transaction asks and tells whoever watches over a run."""

from collections.abc import Sequence
from typing import Any

from bunraku_agent.providers.base import Change, Provider
from bunraku_catalog.reports import ResourceStatus
from bunraku_catalog.resources import Resource
from bunraku_catalog.steps import Step


class Hook:
    """Watches a transaction. These defaults leave it as Puppet's."""

    def selects(self, resource: Resource) -> bool:
        """Whether a resource or a container takes part. One that does not is skipped, as if by its tags."""
        return True

    def evaluating(self, step: Step) -> None:
        """Before a step's turn. A resource that has to wait for a program gets several turns."""

    def evaluated(self, step: Step) -> None:
        """After that turn."""

    def planned(self, provider: Provider[Any], have: object, changes: Sequence[Change]) -> None:
        """Before a resource's changes, even if there are none. Raising Failure fails the resource unchanged."""

    def converged(self, provider: Provider[Any], status: ResourceStatus) -> None:
        """After the changes that `planned` was told of."""

    def refreshing(self, provider: Provider[Any]) -> None:
        """Before a refresh, or the prediction of one. Raising Failure fails a real refresh."""


class HookChain(Hook):
    """Several, in order. One that raises keeps the later ones from hearing of it."""

    def __init__(self, members: Sequence[Hook]) -> None:
        self._members = members

    def selects(self, resource: Resource) -> bool:
        return all(member.selects(resource) for member in self._members)

    def evaluating(self, step: Step) -> None:
        for member in self._members:
            member.evaluating(step)

    def evaluated(self, step: Step) -> None:
        for member in self._members:
            member.evaluated(step)

    def planned(self, provider: Provider[Any], have: object, changes: Sequence[Change]) -> None:
        for member in self._members:
            member.planned(provider, have, changes)

    def converged(self, provider: Provider[Any], status: ResourceStatus) -> None:
        for member in self._members:
            member.converged(provider, status)

    def refreshing(self, provider: Provider[Any]) -> None:
        for member in self._members:
            member.refreshing(provider)
