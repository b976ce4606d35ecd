"""What a Python manifest may do to the machine that `apply` compiles it on."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import cast

from bunraku_agent.ledger.file import Ledger, UnreadableLedger
from bunraku_agent.providers.base import Context
from bunraku_agent.providers.deferred import Functions, Resolver
from bunraku_agent.providers.setup import Setup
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
    def __init__(self, setup: Setup, report: Report, functions: Callable[[], Functions], refusal: str = "") -> None:
        """`refusal` says why this run applies nothing ahead of its catalog."""
        self._setup, self._report, self._functions, self._refusal = setup, report, functions, refusal
        # A compile starts afresh if its code moves, as what was applied here can make it do. Nothing runs twice.
        self._applied: dict[tuple[str, ...], tuple[Sequence[WireResource], Sequence[ResourceStatus]]] = {}

    def keep(self, call: Callable[[], object]) -> str:
        name = str(len(self._setup.callables))
        self._setup.callables[name] = call
        return name

    def say(self, entry: LogEntry) -> None:
        self._setup.log.say(entry.level, entry.message, location=entry.location)

    def apply(self, resources: Sequence[WireResource]) -> Sequence[ResourceStatus] | None:
        if self._setup.settings.noop:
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
        known = len(self._report.statuses)
        catalog = Catalog.from_wire(cast(WireCatalog, {"resources": resources, "edges": []}))
        apply_at_once(catalog, self._setup, self._report, self._functions)
        return self._report.statuses[known:]


def apply_at_once(catalog: Catalog, setup: Setup, report: Report, functions: Callable[[], Functions]) -> None:
    """It respects protections, and enters nothing in the ledger."""
    state = State(setup.settings.data_dir / "state.json", setup.log)
    with closing(Resolver(functions, setup.log)) as resolver:
        prepared = Prepared(catalog, setup, resolver, False)
        Transaction(prepared, state, report, _guard(prepared.context), setup.settings.keep_refreshes).run()
    state.save()


def _guard(context: Context) -> Hook:
    from bunraku_agent.ledger.protection import Guard

    try:
        return Guard(Ledger(context.settings.data_dir), context)
    except UnreadableLedger as error:
        return Guard(None, context, str(error))
