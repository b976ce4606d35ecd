"""One run: it applies the catalog with its hooks, and then writes the ledger."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from bunraku_agent.errors import Unfinished, describe
from bunraku_agent.ledger.digests import KeyedDigest
from bunraku_agent.ledger.file import PROTECTION_TAG, Ledger, UnreadableLedger
from bunraku_agent.ledger.inverses import inverse_of
from bunraku_agent.ledger.recording import Recorder, key_of
from bunraku_agent.options import RunOptions
from bunraku_agent.providers.base import Context
from bunraku_agent.providers.deferred import Resolver, deferred_parameters
from bunraku_agent.providers.setup import Setup
from bunraku_agent.transaction.hooks import Hook, HookChain
from bunraku_agent.transaction.preparation import Prepared, lone_context
from bunraku_agent.transaction.selectors import Selector
from bunraku_agent.transaction.state import State
from bunraku_agent.transaction.walk import Transaction
from bunraku_catalog.reports import Report
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.wire import WireCatalog

if TYPE_CHECKING:
    from bunraku_agent.runs.targeting import Targeting


class Run:
    """Applies one catalog, and keeps the ledger for it."""

    def __init__(self, setup: Setup, report: Report, state: State, resolver: Resolver, options: RunOptions) -> None:
        self.setup = setup
        self.report = report
        self.state = state
        self.resolver = resolver
        self.options = options
        self.keyed_digest = KeyedDigest(setup.settings.data_dir)
        self.ledger: Ledger | None = None
        self.recorder: Recorder | None = None
        # Why there is no ledger, if it could not be read.
        self._unreadable = ""
        # What a Python manifest applied ahead of its catalog is wanted, though no catalog holds it.
        self._early = {(status.resource.type, status.resource.name) for status in report.statuses}
        self._tries_out = setup.settings.noop or setup.dry_run
        try:
            self.ledger = Ledger(setup.settings.data_dir)
        except UnreadableLedger as error:
            if options.destroy or options.plan or options.save_plan:
                raise Unfinished(f"Nothing was done: {error}") from None
            self._unreadable = str(error)
            setup.log.warning(f"This run records nothing and removes nothing, because {error}")

    @property
    def claim(self) -> str:
        return f"{self.report.host} in environment {self.report.environment}"

    def converge(self, wire: WireCatalog, prepare: Callable[[Catalog], Prepared], *watchers: Hook) -> None:
        setup, options = self.setup, self.options
        catalog = Catalog.from_wire(wire)
        declared = list(catalog.resources)
        self.prepared = prepared = prepare(catalog)
        targeting = self._targeting(prepared)
        hooks = [*filter(None, [self._guard(prepared, declared, targeting), targeting]), *watchers]
        if self.ledger:
            assert options.source is not None
            self.recorder = Recorder(prepared, self.ledger, self.keyed_digest, options.source, self.claim)
            hooks.append(self.recorder)
        if setup.settings.evaltrace:
            from bunraku_agent.runs.evaltrace import EvalTrace

            hooks.append(EvalTrace(prepared))
        setup.log.info(f"Applying configuration version '{wire['version']}'")
        finished = False
        try:
            hook = hooks[0] if len(hooks) == 1 else HookChain(hooks)
            with self._keeping_refreshes(prepared) as keep_refreshes:
                Transaction(prepared, self.state, self.report, hook, keep_refreshes).run()
            finished = True
        finally:
            self._record(finished)
        if targeting and targeting.postponed:
            whom = ", ".join(map(str, targeting.postponed))
            setup.log.warning(f"The refresh of {whom} is left to the next run that includes it")

    @contextmanager
    def _keeping_refreshes(self, prepared: Prepared) -> Iterator[bool]:
        """What a run owes, the next run of the same source delivers. Yields whether this run keeps any."""
        keeps_new = bool(self.options.targets) or self.setup.settings.keep_refreshes
        if not (keeps_new or self.state.owed):
            yield False
            return
        from bunraku_agent.runs.pending_refreshes import pending_refreshes

        assert self.options.source is not None
        with pending_refreshes(self.options.source, self.state, prepared, keeps_new) as is_owed:
            yield keeps_new or is_owed

    def _targeting(self, prepared: Prepared) -> "Targeting | None":
        if not self.options.targets:
            return None
        from bunraku_agent.runs.targeting import Targeting

        targeting = Targeting(prepared, list(map(Selector, self.options.targets)))
        self.say_partial("what that depends on")
        return targeting

    def say_partial(self, besides: str) -> None:
        self.report.targets = self.options.targets
        self.setup.log.warning(f"This run is partial: only {', '.join(self.options.targets)}, and {besides}")

    def _guard(self, prepared: Prepared, declared: list[Resource], targeting: Hook | None) -> Hook | None:
        ledger, settings = self.ledger, self.setup.settings
        tagged = [each for each in declared if PROTECTION_TAG in each.tags and not each.is_container]
        if not (tagged or self._unreadable or (ledger and any(entry.protected for entry in ledger.entries.values()))):
            return None
        from bunraku_agent.ledger.protection import Guard

        def applies(resource: Resource) -> bool:
            return settings.selects(resource.tags) and (targeting is None or targeting.selects(resource))

        guard = Guard(ledger, self.apart(), self._unreadable)
        guard.check(prepared, tagged, applies)
        # A crash must not lose a protection, so it is saved ahead of the run.
        if ledger and not self._tries_out:
            for provider in (prepared.provider_of(each) for each in tagged if not deferred_parameters(each)):
                if entry := ledger.entries.get(key := key_of(provider, inverse_of(provider))):
                    ledger.put(key, entry._replace(protected=True))
            self.save()
        return guard

    def untagged(self) -> Setup:
        """For resources that are not the catalog's, which no tag selects."""
        return replace(self.setup, settings=replace(self.setup.settings, tags=(), skip_tags=()))

    def apart(self) -> Context:
        """For looking at things that are not the catalog's."""
        return lone_context(self.untagged(), self.resolver)

    def _record(self, finished: bool) -> None:
        if not (self.recorder and self.ledger):
            return
        changed = self.report.changed
        if changed and (self._tries_out or not finished):
            self.recorder.enter_changes()
            self._write(True)
        if finished:
            self.recorder.enter_all()
            self.save(changed or self.options.plan is not None)

    def save(self, count_run: bool = False) -> None:
        """A run that tries its catalog out works on the ledger all the same, but only in memory."""
        if not self._tries_out:
            self._write(count_run)

    def _write(self, count_run: bool) -> None:
        try:
            if self.ledger:
                self.ledger.save(count_run)
        except (UnreadableLedger, OSError) as error:
            self.ledger = None
            self.setup.log.error(
                f"Could not save the ledger, so what this run created is unknown to it: {describe(error)}"
            )

    def left(self) -> list[str]:
        """After `converge`: the keys of the things that have left the catalog."""
        if not (self.ledger and self.recorder) or self.report.cached_catalog_status != "not_used":
            return []
        entries, keys = self.ledger.entries, self.recorder.left(self.report.failed)
        return [key for key in keys if (entries[key].type, entries[key].name) not in self._early]
