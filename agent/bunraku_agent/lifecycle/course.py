"""The course of one run: the catalog under its overseers, then the ledger, then what is no longer wanted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from bunraku_agent.deferred import Resolver, deferred_parameters
from bunraku_agent.errors import Unfinished, describe
from bunraku_agent.lifecycle.addresses import Selector
from bunraku_agent.lifecycle.intent import Intent
from bunraku_agent.lifecycle.kinds import KINDS, kind_of_provider
from bunraku_agent.lifecycle.ledger import PROTECTION_TAG, Ledger, UnreadableLedger
from bunraku_agent.lifecycle.recording import Recorder, key_of
from bunraku_agent.lifecycle.seals import Sealer
from bunraku_agent.oversight import Overseer, Panel
from bunraku_agent.preparation import Prepared
from bunraku_agent.provider import Context
from bunraku_agent.state import State
from bunraku_agent.transaction import Transaction
from bunraku_catalog.reports import Orphan, Report
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.wire import WireCatalog

if TYPE_CHECKING:
    from bunraku_agent.lifecycle.targeting import Targeting
    from bunraku_agent.lifecycle.verdicts import Judge, Verdict


class Course:
    def __init__(self, context: Context, report: Report, state: State, resolver: Resolver, intent: Intent) -> None:
        self.context, self.report, self.state, self.resolver, self.intent = context, report, state, resolver, intent
        self.seal = Sealer(context.settings.data_dir)
        self.ledger: Ledger | None = None
        self._recorder: Recorder | None = None
        # What a Python manifest applied ahead of its catalog is wanted, though no catalog holds it.
        self._early = {(status.resource.type, status.resource.name) for status in report.statuses}
        self._tries_out = context.settings.noop or context.forecast
        try:
            self.ledger = Ledger(context.settings.data_dir)
        except UnreadableLedger as error:
            if intent.destroy or intent.plan or intent.save_plan:
                raise Unfinished(f"Nothing was done: {error}") from None
            context.log.warning(f"This run records nothing, and knows of no orphan or protection: {error}")

    @property
    def _claim(self) -> str:
        return f"{self.report.host} in environment {self.report.environment}"

    def converge(self, wire: WireCatalog, prepare: Callable[[Catalog], Prepared], *watchers: Overseer) -> None:
        context, intent = self.context, self.intent
        catalog = Catalog.from_wire(wire)
        declared = list(catalog.resources)
        self.prepared = prepared = prepare(catalog)
        targeting = self._targeting(prepared)
        overseers = [*filter(None, [self._guard(prepared, declared, targeting), targeting]), *watchers]
        if self.ledger:
            assert intent.source is not None
            self._recorder = Recorder(prepared, self.ledger, self.seal, intent.source, self._claim)
            overseers.append(self._recorder)
        context.log.info(f"Applying configuration version '{wire['version']}'")
        finished = False
        try:
            overseer = overseers[0] if len(overseers) == 1 else Panel(overseers)
            with self._keeping_refreshes(prepared):
                Transaction(prepared, context, self.state, self.report, overseer).run()
            finished = True
        finally:
            self._record(finished)
        if targeting and targeting.postponed:
            whom = ", ".join(map(str, targeting.postponed))
            context.log.warning(f"The refresh of {whom} is left to the next run that includes it")

    @contextmanager
    def _keeping_refreshes(self, prepared: Prepared) -> Iterator[None]:
        """What a partial run owes, the next run of the same source delivers."""
        keeps_new = bool(self.intent.targets) or self.context.settings.keep_refreshes
        if not (keeps_new or self.state.owed):
            yield
            return
        from bunraku_agent.lifecycle.debts import debts_of

        assert self.intent.source is not None
        with debts_of(self.intent.source, self.state, prepared, keeps_new) as is_owed:
            self.context.settings = replace(self.context.settings, keep_refreshes=keeps_new or is_owed)
            yield

    def _targeting(self, prepared: Prepared) -> "Targeting | None":
        if not self.intent.targets:
            return None
        from bunraku_agent.lifecycle.targeting import Targeting

        targeting = Targeting(prepared, list(map(Selector, self.intent.targets)))
        self._say_partial("what that depends on")
        return targeting

    def _say_partial(self, besides: str) -> None:
        self.report.targets = self.intent.targets
        self.context.log.warning(f"This run is partial: only {', '.join(self.intent.targets)}, and {besides}")

    def _guard(self, prepared: Prepared, declared: list[Resource], targeting: Overseer | None) -> Overseer | None:
        ledger, settings = self.ledger, self.context.settings
        tagged = [each for each in declared if PROTECTION_TAG in each.tags and not each.is_container]
        if not (tagged or (ledger and any(entry.protected for entry in ledger.entries.values()))):
            return None
        from bunraku_agent.lifecycle.protection import Guard

        def applies(resource: Resource) -> bool:
            return settings.selects(resource.tags) and (targeting is None or targeting.selects(resource))

        guard = Guard(ledger, self._apart())
        guard.check(prepared, tagged, applies)
        # A crash must not lose a protection, so it is saved ahead of the run.
        if ledger and not self._tries_out:
            for provider in (prepared.provider_of(each) for each in tagged if not deferred_parameters(each)):
                if entry := ledger.entries.get(key := key_of(provider, kind_of_provider(provider))):
                    ledger.put(key, entry._replace(protected=True))
            self.save()
        return guard

    def _apart(self) -> Context:
        """For resources that are not the catalog's."""
        settings = replace(self.context.settings, tags=(), skip_tags=(), keep_refreshes=False)
        context = replace(self.context, settings=settings, _kept={}, _listings={})
        context.catalog = Catalog([])
        return context

    def _record(self, finished: bool) -> None:
        if not (self._recorder and self.ledger):
            return
        changed = self.report.changed
        if changed and (self._tries_out or not finished):
            self._recorder.enter_changes()
            self._write(True)
        if finished:
            self._recorder.enter_all()
            self.save(changed or self.intent.plan is not None)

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
            self.context.log.error(
                f"Could not save the ledger, so what this run created is unknown to it: {describe(error)}"
            )

    def _judge(self, ledger: Ledger) -> "Judge":
        from bunraku_agent.lifecycle.verdicts import Judge

        intent = self.intent
        if intent.destroy:
            return Judge(ledger, self.seal, self._apart(), KINDS, [*map(Selector, intent.names + intent.targets)])
        requested = self.context.settings.prune_also if intent.prune else ()
        return Judge(ledger, self.seal, self._apart(), requested, [*map(Selector, intent.names)])

    def orphans(self) -> list["Verdict"]:
        """After `converge`."""
        ledger, recorder, source = self.ledger, self._recorder, self.intent.source
        if not (ledger and recorder and source) or self.report.cached_catalog_status != "not_used":
            return []
        entries = ledger.entries
        left = [
            key
            for key in recorder.left(self.report.failed)
            if (entries[key].type, entries[key].name) not in self._early
        ]
        if not (left or self.intent.prune):
            return []
        from bunraku_agent.lifecycle import orphans

        if self.intent.prune:
            for line in orphans.left_to_others((e for e in entries.values() if source not in e.claims), source):
                self.context.log.notice(line)
        judge = self._judge(ledger)
        left = orphans.follow_moves(ledger, left, list(recorder.sightings.values()), self.seal, self._apart())
        verdicts = orphans.examine_orphans(ledger, left, judge, source, self._claim)
        self.spare_needed(verdicts)
        return verdicts

    def spare_needed(self, verdicts: Sequence["Verdict"]) -> None:
        # Statuses also hold the files of trees, and what a Python manifest applied ahead of its catalog.
        if self.ledger:
            self._judge(self.ledger).spare_needed(verdicts, [status.resource for status in self.report.statuses])

    def doomed(self) -> list["Verdict"]:
        """What --destroy covers."""
        from bunraku_agent.lifecycle import orphans

        ledger, source = self.ledger, self.intent.source
        assert ledger is not None
        covered = orphans.to_destroy(ledger, source, list(map(Selector, self.intent.targets)))
        if self.intent.targets:
            self._say_partial("what depends on that")
        else:
            others = (ledger.entries[key] for key in ledger.entries.keys() - covered)
            for line in orphans.left_to_others(others, source):
                self.context.log.notice(f"{line}. `bunraku apply --destroy`, with no manifest, covers that too.")
        judge = self._judge(ledger)
        verdicts = [judge.examine(key) for key in covered if ledger.entries[key].created]
        orphans.refuse_protected(verdicts)
        for key in covered:
            if not (ledger.entries[key].created or ledger.entries[key].protected):
                ledger.forget(key)
        self.spare_needed(verdicts)
        return verdicts

    def why_not_prune(self) -> str | None:
        """Each is a reason to doubt that the catalog is whole, or that what replaces an orphan is in place."""
        report, settings = self.report, self.context.settings
        if report.cached_catalog_status != "not_used":
            return "the catalog is a cached one"
        if settings.tags or settings.skip_tags:
            return "tags select a part of the catalog"
        if self.intent.targets:
            return "the run is targeted"
        if report.failed:
            # What a trial cannot examine yet may well succeed in its turn.
            return None if self.context.forecast else "a resource failed"
        waiting = self._recorder and self._recorder.never_seen(
            {each.resource for each in report.statuses if each.skipped}
        )
        return f"{waiting} waits for its schedule" if waiting else None

    def require_named(self, verdicts: Sequence["Verdict"]) -> None:
        for name in map(Selector, self.intent.names):
            if not any(name.is_one_of((each.entry.address, each.entry.label)) for each in verdicts):
                error = name.unknown("what could be removed", (each.entry.label for each in verdicts))
                raise Unfinished(f"Nothing was removed: {error}")

    def prune(self, verdicts: list["Verdict"]) -> None:
        """Lists the orphans, and removes them if that was asked for and is safe."""
        log, pruning = self.context.log, self.intent.prune
        if pruning and not self.ledger:
            raise Unfinished("Nothing was pruned, for lack of a ledger")
        if pruning and (reason := self.why_not_prune()):
            log.warning(f"Nothing is pruned, because {reason}")
            pruning = False
        for each in verdicts:
            if not each.gone:
                fate = f"stays: {each.kept}" if each.kept else "is to go" if pruning else "--prune would remove it"
                log.notice(f"Orphan: {each.entry.label} has left the catalog, and {fate}")
                self.report.orphans.append(Orphan(each.entry.label, each.kept))
        if pruning:
            self.require_named(verdicts)
        self._let_go(verdicts)
        self.save()
        if pruning:
            self._remove(verdicts)

    def destroy(self, verdicts: list["Verdict"]) -> None:
        self.require_named(verdicts)
        for each in verdicts:
            if each.kept:
                self.context.log.warning(f"{each.entry.label} stays: {each.kept}")
        if not any(each.goes for each in verdicts):
            self.context.log.notice("There is nothing to destroy")
        self._let_go(verdicts)
        self._remove(verdicts)
        self.save(self.intent.plan is not None)

    def _let_go(self, verdicts: Sequence["Verdict"]) -> None:
        """What has no inverse is reported once."""
        for each in verdicts:
            if self.ledger and (each.gone or each.entry.type not in KINDS) and not each.entry.protected:
                self.ledger.forget(each.key)

    def _remove(self, verdicts: Sequence["Verdict"]) -> None:
        if not (self.ledger and (going := [each for each in verdicts if each.goes])):
            return
        from bunraku_agent.lifecycle.removal import Removal, confirm

        removal, settings = Removal(going, self.ledger, self.seal, self.report), self.context.settings
        if not settings.noop:
            labels = [each.entry.label for each in removal.in_order()]
            if refusal := confirm(labels, self.intent, settings.max_removals):
                raise Unfinished(refusal)
        try:
            removal.run(self._apart(), self.resolver, self.state)
        finally:
            self.save()
        if self.report.failed and not settings.detailed_exitcodes:
            raise Unfinished("Not all could be removed. What is left stays in the ledger.")
