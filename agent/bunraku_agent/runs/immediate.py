"""What a Python manifest may do to the machine that `apply` compiles it on."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import cast

from bunraku_agent.ledger.file import Ledger, UnreadableLedger
from bunraku_agent.providers.base import Context
from bunraku_agent.providers.deferred import Functions, Resolver
from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.state import State
from bunraku_agent.transaction.walk import Transaction
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.reports import Report, ResourceStatus
from bunraku_catalog.resources import Catalog
from bunraku_catalog.wire import WireCatalog, WireResource
from bunraku_compiler.request import LogEntry


class ThisHost:
    def __init__(self, context: Context, report: Report, functions: Callable[[], Functions], refusal: str = "") -> None:
        """`refusal` says why this run applies nothing ahead of its catalog."""
        self._context, self._report, self._functions, self._refusal = context, report, functions, refusal
        # A compile starts afresh if its code moves, as what was applied here can make it do. Nothing runs twice.
        self._applied: dict[tuple[str, ...], tuple[Sequence[WireResource], Sequence[ResourceStatus]]] = {}

    def keep(self, call: Callable[[], object]) -> str:
        name = str(len(self._context.callables))
        self._context.callables[name] = call
        return name

    def say(self, entry: LogEntry) -> None:
        self._context.log.say(entry.level, entry.message, location=entry.location)

    def apply(self, resources: Sequence[WireResource]) -> Sequence[ResourceStatus] | None:
        if self._context.settings.noop:
            return None
        if self._refusal:
            raise BunrakuError(self._refusal)
        addresses = tuple(f"{each['type']}[{each['title']}]" for each in resources)
        if addresses not in self._applied:
            self._applied[addresses] = resources, self._run(resources)
        applied, statuses = self._applied[addresses]
        if applied != resources:
            raise BunrakuError(f"{addresses[0]} has already been applied in this run, as it was declared then")
        return statuses

    def _run(self, resources: Sequence[WireResource]) -> Sequence[ResourceStatus]:
        # What providers remember of the host would be stale by the time that the catalog is applied.
        context, known = replace(self._context, _kept={}, _listings={}), len(self._report.statuses)
        state = State(context.settings.data_dir / "state.json", context.log)
        catalog = Catalog.from_wire(cast(WireCatalog, {"resources": resources, "edges": []}))
        with closing(Resolver(self._functions, context.log)) as resolver:
            prepared = Prepared(catalog, context, resolver, False)
            Transaction(prepared, context, state, self._report, _guard(context)).run()
        state.save()
        return self._report.statuses[known:]


def _guard(context: Context) -> Hook:
    from bunraku_agent.ledger.protection import Guard

    try:
        return Guard(Ledger(context.settings.data_dir), context)
    except UnreadableLedger as error:
        return Guard(None, context, str(error))
