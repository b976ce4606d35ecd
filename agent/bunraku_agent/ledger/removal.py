"""Removing things: a catalog of their inverses, with the stored dependencies reversed, in an ordinary transaction."""

from collections.abc import Sequence
from typing import Any

from bunraku_agent.errors import Failure
from bunraku_agent.ledger.digests import KeyedDigest
from bunraku_agent.ledger.file import Ledger
from bunraku_agent.ledger.inverses import inverse_for, removing_resource
from bunraku_agent.ledger.removability import RemovalDecision, edits
from bunraku_agent.providers.base import Change, Provider
from bunraku_agent.providers.deferred import Resolver
from bunraku_agent.providers.file.provider import File
from bunraku_agent.providers.setup import Setup
from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.state import State
from bunraku_agent.transaction.walk import Transaction
from bunraku_catalog.dependencies import Dependencies
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference
from bunraku_catalog.reports import Report, ResourceStatus
from bunraku_catalog.resources import Catalog, Resource


class Removal(Hook):
    def __init__(
        self, going: Sequence[RemovalDecision], ledger: Ledger, keyed_digest: KeyedDigest, report: Report
    ) -> None:
        self._ledger, self._keyed_digest, self._report = ledger, keyed_digest, report
        self._decisions: dict[Resource, RemovalDecision] = {}
        taken = {str(status.resource) for status in report.statuses}
        for decision in sorted(going, key=lambda each: inverse_for(each.entry).rank(each.provider)):
            resource, count = removing_resource(decision.entry, decision.entry.name or ""), 1
            # A report knows a resource by its address, which one of the catalog may have too.
            while str(resource) in taken:
                resource = removing_resource(decision.entry, f"{decision.entry.name} ({(count := count + 1)})")
            taken.add(str(resource))
            self._decisions[resource] = decision
        self._graph = self._reversed_graph()

    def _reversed_graph(self) -> Dependencies:
        going = {decision.key: resource for resource, decision in self._decisions.items()}
        # What lies between two removals passes the order on, and a failure, as a class does.
        between = (node for node in self._ledger.reach(going, set()) if node not in going)
        steps = {node: Resource(Reference("Class", node), {}, is_container=True) for node in between} | going
        graph = Dependencies()
        for step in steps.values():
            graph.add(step)
        for node, step in steps.items():
            for need in self._ledger.needs_of(node):
                graph.connect(step, steps[need])
        if graph.cycles():
            raise BunrakuError("nothing was removed: the dependencies in the ledger form a cycle")
        return graph

    def in_order(self) -> list[RemovalDecision]:
        steps = (step for step in self._graph.in_order() if isinstance(step, Resource))
        return [self._decisions[step] for step in steps if step in self._decisions]

    def run(self, setup: Setup, resolver: Resolver, state: State) -> None:
        prepared = Prepared(Catalog(self._decisions), setup, resolver, False)
        # Automatic requirements order creation, and would here put a directory before what it holds.
        prepared.graph = self._graph
        Transaction(prepared, state, self._report, self, keep_refreshes=False).run()

    def planned(self, provider: Provider[Any], have: object, changes: Sequence[Change]) -> None:
        entry = self._decisions[provider.resource].entry
        # A question to the user, or an earlier removal, may have taken a while.
        if changes and (edited := edits(entry, provider, self._keyed_digest)):
            raise Failure(edited)
        if isinstance(provider, File):
            provider.removes_empty_directory = True
        if entry.secret:
            provider.given.sensitive.add("content")

    def converged(self, provider: Provider[Any], status: ResourceStatus) -> None:
        if not (status.failed or provider.noop):
            self._ledger.forget(self._decisions[provider.resource].key)
