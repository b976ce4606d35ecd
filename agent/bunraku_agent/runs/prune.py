"""Pruning and destroying: which things of the ledger are to go, and their removal."""

from collections.abc import Sequence

from bunraku_agent.errors import Unfinished
from bunraku_agent.ledger import orphans
from bunraku_agent.ledger.file import PROTECTION_TAG, Ledger
from bunraku_agent.ledger.inverses import KINDS
from bunraku_agent.ledger.protection import tagged_entries
from bunraku_agent.ledger.removability import Judge, Verdict
from bunraku_agent.ledger.removal import Removal
from bunraku_agent.runs.confirmation import confirm
from bunraku_agent.runs.stages import Course
from bunraku_agent.transaction.selectors import Selector
from bunraku_catalog.reports import Orphan
from bunraku_catalog.resources import Catalog
from bunraku_catalog.wire import WireCatalog


class Cleanup:
    def __init__(self, course: Course) -> None:
        self._course, self._context, self._report = course, course.context, course.report

    def _judge(self, ledger: Ledger) -> Judge:
        course, intent = self._course, self._course.intent
        if intent.destroy:
            return Judge(ledger, course.seal, course.apart(), KINDS, [*map(Selector, intent.names + intent.targets)])
        requested = self._context.settings.prune_also if intent.prune else ()
        return Judge(ledger, course.seal, course.apart(), requested, [*map(Selector, intent.names)])

    def orphans(self) -> list[Verdict]:
        """After the course's `converge`."""
        course = self._course
        ledger, recorder, source = course.ledger, course.recorder, course.intent.source
        if not (ledger and recorder and source):
            return []
        if course.intent.prune:
            others = (entry for entry in ledger.entries.values() if source not in entry.claims)
            for line in orphans.left_to_others(others, source):
                self._context.log.notice(line)
        sightings = list(recorder.sightings.values())
        left = orphans.follow_moves(ledger, course.left(), sightings, course.seal, course.apart())
        verdicts = orphans.examine_orphans(ledger, left, self._judge(ledger), source, course.claim)
        self.spare_needed(verdicts)
        return verdicts

    def spare_needed(self, verdicts: Sequence[Verdict]) -> None:
        # Statuses also hold the files of trees, and what a Python manifest applied ahead of its catalog.
        if ledger := self._course.ledger:
            self._judge(ledger).spare_needed(verdicts, [status.resource for status in self._report.statuses])

    def doomed(self, wire: WireCatalog | None) -> list[Verdict]:
        """What --destroy covers. The catalog is read only for its protections."""
        ledger, intent = self._course.ledger, self._course.intent
        assert ledger is not None
        covered = orphans.to_destroy(ledger, intent.source, list(map(Selector, intent.targets)))
        if intent.targets:
            self._course.say_partial("what depends on that")
        else:
            others = (ledger.entries[key] for key in ledger.entries.keys() - covered)
            for line in orphans.left_to_others(others, intent.source):
                self._context.log.notice(f"{line}. `bunraku apply --destroy`, with no manifest, covers that too.")
        newly_tagged, judge = self._protect_newly_tagged(ledger, wire), self._judge(ledger)
        verdicts = [judge.examine(key) for key in covered if ledger.entries[key].created]
        orphans.refuse_protected(verdicts, newly_tagged)
        for key in covered:
            if not (ledger.entries[key].created or ledger.entries[key].protected):
                ledger.forget(key)
        self.spare_needed(verdicts)
        return verdicts

    def _protect_newly_tagged(self, ledger: Ledger, wire: WireCatalog | None) -> list[str]:
        if wire is None:
            self._context.log.warning(f"No code is read, so a {PROTECTION_TAG} that no run has seen protects nothing")
            return []
        tagged = tagged_entries(ledger, Catalog.from_wire(wire), self._course.apart(), self._course.resolver)
        keys = [key for key in tagged if not (ledger.entries[key].protected or ledger.entries[key].unprotected)]
        for key in keys:
            ledger.put(key, ledger.entries[key]._replace(protected=True))
        return keys

    def why_not_prune(self) -> str | None:
        """Each is a reason to doubt that the catalog is whole, or that what replaces an orphan is in place."""
        report, settings = self._report, self._context.settings
        if report.cached_catalog_status != "not_used":
            return "the catalog is a cached one"
        if settings.tags or settings.skip_tags:
            return "tags select a part of the catalog"
        if self._course.intent.targets:
            return "the run is targeted"
        if report.failed:
            # What a trial cannot examine yet may well succeed in its turn.
            return None if self._context.forecast else "a resource failed"
        waiting = self._course.recorder and self._course.recorder.never_seen(
            {each.resource for each in report.statuses if each.skipped}
        )
        return f"{waiting} waits for its schedule" if waiting else None

    def require_named(self, verdicts: Sequence[Verdict]) -> None:
        for name in map(Selector, self._course.intent.names):
            if not any(name.is_one_of((each.entry.address, each.entry.label)) for each in verdicts):
                error = name.unknown("what could be removed", (each.entry.label for each in verdicts))
                raise Unfinished(f"Nothing was removed: {error}")

    def prune(self, verdicts: list[Verdict]) -> None:
        """Lists the orphans, and removes them if that was asked for and is safe."""
        log, pruning = self._context.log, self._course.intent.prune
        if pruning and not self._course.ledger:
            raise Unfinished("Nothing was pruned, for lack of a ledger")
        if pruning and (reason := self.why_not_prune()):
            log.warning(f"Nothing is pruned, because {reason}")
            pruning = False
        for each in verdicts:
            if not each.gone:
                fate = f"stays: {each.kept}" if each.kept else "is to go" if pruning else "--prune would remove it"
                log.notice(f"Orphan: {each.entry.label} has left the catalog, and {fate}")
                self._report.orphans.append(Orphan(each.entry.label, each.kept))
        if pruning:
            self.require_named(verdicts)
        self._let_go(verdicts)
        self._course.save()
        if pruning:
            self._remove(verdicts)

    def destroy(self, verdicts: list[Verdict]) -> None:
        self.require_named(verdicts)
        for each in verdicts:
            if each.kept:
                self._context.log.warning(f"{each.entry.label} stays: {each.kept}")
        if not any(each.goes for each in verdicts):
            self._context.log.notice("There is nothing to destroy")
        self._let_go(verdicts)
        self._remove(verdicts)
        self._course.save(self._course.intent.plan is not None)

    def _let_go(self, verdicts: Sequence[Verdict]) -> None:
        """What has no inverse is reported once."""
        for each in verdicts:
            if self._course.ledger and (each.gone or each.entry.type not in KINDS) and not each.entry.protected:
                self._course.ledger.forget(each.key)

    def _remove(self, verdicts: Sequence[Verdict]) -> None:
        if not (self._course.ledger and (going := [each for each in verdicts if each.goes])):
            return
        removal, settings = Removal(going, self._course.ledger, self._course.seal, self._report), self._context.settings
        if not settings.noop:
            labels = [each.entry.label for each in removal.in_order()]
            if refusal := confirm(labels, self._course.intent, settings.max_removals):
                raise Unfinished(refusal)
        try:
            removal.run(self._course.apart(), self._course.resolver, self._course.state)
        finally:
            self._course.save()
        if self._report.failed and not settings.detailed_exitcodes:
            raise Unfinished("Not all could be removed. What is left stays in the ledger.")
