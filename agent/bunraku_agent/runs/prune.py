"""Pruning and destroying: which things of the ledger are to go, and their removal."""

from collections.abc import Sequence

from bunraku_agent.errors import Unfinished
from bunraku_agent.ledger import orphans
from bunraku_agent.ledger.file import PROTECTION_TAG, Ledger
from bunraku_agent.ledger.inverses import has_inverse
from bunraku_agent.ledger.protection import tagged_entries
from bunraku_agent.ledger.removability import Judge, RemovalDecision
from bunraku_agent.ledger.removal import Removal
from bunraku_agent.providers import TYPES
from bunraku_agent.runs.confirmation import confirm
from bunraku_agent.runs.stages import Run
from bunraku_agent.transaction.selectors import Selector
from bunraku_catalog.reports import Orphan, ResourceStatus
from bunraku_catalog.resources import Catalog
from bunraku_catalog.wire import WireCatalog


def _is_held_back(status: ResourceStatus) -> bool:
    """By its own `noop`. Under --noop a run says what a real one would prune, and a removal replaces nothing."""
    pending = any(event.status == "noop" and not event.name.endswith("_removed") for event in status.events)
    return pending and status.resource.parameters.get("noop") in (True, "true")


class Cleanup:
    """Finds what is to go after a run, or in a destroy, and removes it."""

    def __init__(self, run: Run) -> None:
        self._run, self._setup, self._report = run, run.setup, run.report

    def _judge(self, ledger: Ledger) -> Judge:
        run, options = self._run, self._run.options
        if options.destroy:
            return Judge(
                ledger, run.keyed_digest, run.apart(), TYPES, [*map(Selector, options.names + options.targets)]
            )
        requested = self._setup.settings.prune_also if options.prune else ()
        return Judge(ledger, run.keyed_digest, run.apart(), requested, [*map(Selector, options.names)])

    def orphans(self) -> list[RemovalDecision]:
        """After the run's `converge`."""
        run = self._run
        ledger, recorder, source = run.ledger, run.recorder, run.options.source
        if not (ledger and recorder and source):
            return []
        if run.options.prune:
            others = (entry for entry in ledger.entries.values() if source not in entry.claims)
            for line in orphans.left_to_others(others, source):
                self._setup.log.notice(line)
        sightings = list(recorder.sightings.values())
        left = orphans.follow_moves(ledger, run.left(), sightings, run.keyed_digest, run.apart())
        decisions = orphans.examine_orphans(ledger, left, self._judge(ledger), source, run.claim)
        self.spare_needed(decisions)
        return decisions

    def spare_needed(self, decisions: Sequence[RemovalDecision]) -> None:
        # Statuses also hold the files of trees, and what a Python manifest applied ahead of its catalog.
        if ledger := self._run.ledger:
            self._judge(ledger).spare_needed(decisions, [status.resource for status in self._report.statuses])

    def doomed(self, wire: WireCatalog | None) -> list[RemovalDecision]:
        """What --destroy covers. The catalog is read only for its protections."""
        ledger, options = self._run.ledger, self._run.options
        assert ledger is not None
        covered = orphans.to_destroy(ledger, options.source, list(map(Selector, options.targets)))
        if options.targets:
            self._run.say_partial("what depends on that")
        else:
            others = (ledger.entries[key] for key in ledger.entries.keys() - covered)
            for line in orphans.left_to_others(others, options.source):
                self._setup.log.notice(f"{line}. `bunraku apply --destroy`, with no manifest, covers that too.")
        newly_tagged, judge = self._protect_newly_tagged(ledger, wire), self._judge(ledger)
        decisions = [judge.examine(key) for key in covered if ledger.entries[key].created]
        orphans.refuse_protected(decisions, newly_tagged)
        for key in covered:
            if not (ledger.entries[key].created or ledger.entries[key].protected):
                ledger.forget(key)
        self.spare_needed(decisions)
        return decisions

    def _protect_newly_tagged(self, ledger: Ledger, wire: WireCatalog | None) -> list[str]:
        if wire is None:
            self._setup.log.warning(f"No code is read, so a {PROTECTION_TAG} that no run has seen protects nothing")
            return []
        tagged = tagged_entries(ledger, Catalog.from_wire(wire), self._run.untagged(), self._run.resolver)
        keys = [key for key in tagged if not (ledger.entries[key].protected or ledger.entries[key].unprotected)]
        for key in keys:
            ledger.put(key, ledger.entries[key]._replace(protected=True))
        return keys

    def why_not_prune(self) -> str | None:
        """Each is a reason to doubt that the catalog is whole, or that what replaces an orphan is in place."""
        report, settings = self._report, self._setup.settings
        if report.cached_catalog_status != "not_used":
            return "the catalog is a cached one"
        if settings.tags or settings.skip_tags:
            return "tags select a part of the catalog"
        if self._run.options.targets:
            return "the run is targeted"
        if self._run.prepared.context.cancelled:
            return "a resource has ended the run early"
        if report.failed:
            # What a trial cannot examine yet may well succeed in its turn.
            return None if self._setup.dry_run else "a resource failed"
        if on_trial := next(filter(_is_held_back, report.statuses), None):
            return f"{on_trial.resource} has a change that its noop holds back"
        waiting = self._run.recorder and self._run.recorder.never_seen(
            {each.resource for each in report.statuses if each.skipped}
        )
        return f"{waiting} waits for its schedule" if waiting else None

    def require_named(self, decisions: Sequence[RemovalDecision]) -> None:
        for name in map(Selector, self._run.options.names):
            if not any(name.is_one_of((each.entry.address, each.entry.label)) for each in decisions):
                error = name.unknown("what could be removed", (each.entry.label for each in decisions))
                raise Unfinished(f"Nothing was removed: {error}")

    def prune(self, decisions: list[RemovalDecision]) -> None:
        """Lists the orphans, and removes them if that was asked for and is safe."""
        log, pruning = self._setup.log, self._run.options.prune
        if pruning and not self._run.ledger:
            raise Unfinished("Nothing was pruned, for lack of a ledger")
        if pruning and (reason := self.why_not_prune()):
            log.warning(f"Nothing is pruned, because {reason}")
            pruning = False
        for each in decisions:
            if not each.gone:
                fate = f"stays: {each.kept}" if each.kept else "is to go" if pruning else "--prune would remove it"
                log.notice(f"Orphan: {each.entry.label} has left the catalog, and {fate}")
                self._report.orphans.append(Orphan(each.entry.label, each.kept))
        if pruning:
            self.require_named(decisions)
        self._let_go(decisions)
        self._run.save()
        if pruning:
            self._remove(decisions)

    def destroy(self, decisions: list[RemovalDecision]) -> None:
        self.require_named(decisions)
        for each in decisions:
            if each.kept:
                self._setup.log.warning(f"{each.entry.label} stays: {each.kept}")
        if not any(each.goes for each in decisions):
            self._setup.log.notice("There is nothing to destroy")
        self._let_go(decisions)
        self._remove(decisions)
        self._run.save(self._run.options.plan is not None)

    def _let_go(self, decisions: Sequence[RemovalDecision]) -> None:
        """What has no inverse is reported once."""
        for each in decisions:
            if self._run.ledger and (each.gone or not has_inverse(each.entry.type)) and not each.entry.protected:
                self._run.ledger.forget(each.key)

    def _remove(self, decisions: Sequence[RemovalDecision]) -> None:
        if not (self._run.ledger and (going := [each for each in decisions if each.goes])):
            return
        removal, settings = (
            Removal(going, self._run.ledger, self._run.keyed_digest, self._report),
            self._setup.settings,
        )
        if not settings.noop:
            labels = [each.entry.label for each in removal.in_order()]
            if refusal := confirm(labels, self._run.options, settings.max_removals):
                raise Unfinished(refusal)
        try:
            removal.run(self._run.untagged(), self._run.resolver, self._run.state)
        finally:
            self._run.save()
        if self._report.failed and not settings.detailed_exitcodes:
            raise Unfinished("Not all could be removed. What is left stays in the ledger.")
