"""Making a plan with a trial run, and holding a real run to one."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bunraku_agent.errors import Failure, Unfinished
from bunraku_agent.ledger.removability import RemovalDecision
from bunraku_agent.ledger.removal import Removal
from bunraku_agent.log import Log, show
from bunraku_agent.plans.dry_run import Forecaster, digest_of
from bunraku_agent.plans.file import Plan, Request, what_moved, write_plan
from bunraku_agent.plans.text import plan_lines
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Provider
from bunraku_agent.runs.confirmation import confirm
from bunraku_agent.runs.prune import Cleanup
from bunraku_agent.runs.stages import Run
from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared
from bunraku_catalog.masking import sensitive_values
from bunraku_catalog.resources import Catalog
from bunraku_catalog.values import Sensitive
from bunraku_catalog.wire import WireCatalog

_MOST_SHOWN = 20


class Planner(Hook):
    def __init__(self, run: Run, wire: WireCatalog | None) -> None:
        self._run, self._keyed_digest, self._compiled = run, run.keyed_digest, wire
        # What the run applies. One that destroys reads its catalog only for protections, and is not bound to it.
        self._wire = None if run.options.destroy else wire
        secrets = [value for resource in (wire["resources"] if wire else ()) for value in sensitive_values(resource)]
        self._scrub = Attributes({"secrets": Sensitive(secrets)}).scrub
        self._diffs: dict[str, str] = {}
        self._kept: list[str] = []
        self._top_is_unknown = False

    def _name(self, thing: object) -> str:
        shown = self._scrub(address := str(thing))
        return address if shown == address else f"{shown} #{self._keyed_digest(address)[:8]}"

    def _forecast(self) -> Plan:
        real, wire = self._run, self._wire
        settings = replace(real.setup.settings, noop=False, show_diff=False)
        self._log = Log("notice", destinations=())
        setup = replace(real.setup, settings=settings, log=self._log, dry_run=True)
        self._report = report = replace(real.report, statuses=[], completed=True)
        trial = Run(setup, report, real.state, real.resolver, real.options)
        assert trial.ledger is not None
        plan = self._blank(f"{trial.ledger.lineage}:{trial.ledger.serial}")
        cleanup = Cleanup(trial)
        if wire is None:
            decisions = cleanup.doomed(self._compiled)
        else:
            forecaster = Forecaster(trial.ledger, self._keyed_digest, self._name, self._scrub)
            trial.converge(wire, partial(forecaster.prepare, setup=setup, resolver=real.resolver), forecaster)
            plan["steps"], plan["sources"], self._diffs = forecaster.steps(report), forecaster.sources, forecaster.diffs
            # Where a Deferred has not told its path, a thing only seems to have left.
            unexamined = {str(status.resource) for status in report.statuses if status.failed}
            decisions = [each for each in cleanup.orphans() if not unexamined or each.entry.address not in unexamined]
        removes = wire is None or real.options.prune
        if wire and removes and (reason := cleanup.why_not_prune()):
            self._log.warning(f"Nothing is pruned, because {reason}")
            removes = False
        if removes:
            cleanup.require_named(decisions)
            going = Removal(
                [each for each in decisions if each.goes], trial.ledger, self._keyed_digest, report
            ).in_order()
            plan["removals"] = {self._keyed_digest(each.key): self._name(each.entry.label) for each in going}
        staying = (each for each in decisions if each.kept or (each.goes and not removes))
        self._kept = [f"  {each.entry.label} stays: {each.kept or 'it is not pruned'}" for each in staying]
        return plan

    def _blank(self, ledger: str) -> Plan:
        options, settings, report = self._run.options, self._run.setup.settings, self._run.report
        resources, edges = (self._wire["resources"], self._wire["edges"]) if self._wire else ([], [])
        declarations = {
            self._name(f"{each['type']}[{each['title']}]"): self._keyed_digest(
                [sorted(each.get("parameters", {}).items()), each.get("sensitive_parameters"), sorted(each["tags"])]
            )
            for each in resources
        }
        request = Request(
            source=options.source,
            environment=report.environment,
            modulepath=list(options.modulepath),
            prune=options.prune,
            destroy=options.destroy,
            targets=list(options.targets),
            names=list(options.names),
            prune_also=list(settings.prune_also),
            tags=list(settings.tags),
            skip_tags=list(settings.skip_tags),
        )
        return Plan(
            node=report.host,
            request=request,
            ledger=ledger,
            declarations=declarations,
            sources={},
            order=self._keyed_digest([list(declarations), edges]),
            steps={},
            removals={},
        )

    def save(self, path: Path) -> None:
        plan, log, report = self._forecast(), self._run.setup.log, self._run.report
        # The plan tells what became of each resource. Whatever else was said is passed on.
        for line in self._log.lines:
            if not line.is_outcome:
                log.say(line.level, line.message, line.source * (line.source != "Puppet"), line.tags, line.location)
        for text in plan_lines(plan, self._diffs, list(map(self._scrub, self._kept))):
            show(text, sys.stdout)
        report.targets = self._report.targets
        if any(step["action"] == "!" for step in plan["steps"].values()):
            raise Unfinished("The plan was not saved, because a part of it would fail")
        report.statuses += (status for status in self._report.statuses if not status.failed)
        write_plan(path, plan, self._keyed_digest)
        log.notice(f"Saved the plan as {path}. Nothing was changed.")

    def follow(self, saved: Plan, prepare: Callable[[Catalog], Prepared]) -> None:
        run, self._saved = self._run, saved
        if moved := list(what_moved(saved, self._forecast())):
            more = [f"and {len(moved) - _MOST_SHOWN} more"] * (len(moved) > _MOST_SHOWN)
            heading = "Nothing was changed, because the plan is out of date. What has moved:"
            raise Unfinished("\n  ".join([heading, *moved[:_MOST_SHOWN], *more]))
        settings = run.setup.settings
        if not settings.noop and (why := confirm([*saved["removals"].values()], run.options, settings.max_removals)):
            raise Unfinished(why)
        run.options = replace(run.options, confirmed=True)
        cleanup = Cleanup(run)
        if self._wire is None:
            cleanup.destroy(self._only_planned(cleanup, cleanup.doomed(self._compiled)))
        else:
            run.converge(self._wire, prepare, self)
            orphans = cleanup.orphans()
            cleanup.prune(self._only_planned(cleanup, orphans) if run.options.prune else orphans)

    def _only_planned(self, cleanup: Cleanup, decisions: list[RemovalDecision]) -> list[RemovalDecision]:
        for each in decisions:
            if each.goes and self._keyed_digest(each.key) not in self._saved["removals"]:
                each.kept = "its removal is not in the plan"
        cleanup.spare_needed(decisions)
        return decisions

    def planned(self, provider: Provider[Any], have: object, changes: Sequence[Change]) -> None:
        step = self._saved["steps"].get(self._name(provider.resource))
        unknown = bool(step and step["unknown"])
        if provider.resource in self._run.prepared.graph.after:
            self._top_is_unknown = unknown
        if not changes or provider.noop or unknown or self._top_is_unknown:
            return
        if not step or step["digest"] != digest_of(provider, changes, self._keyed_digest):
            what = ", ".join(change.property for change in changes)
            raise Failure(f"its change ({what}) is not the one in the plan, so it is not made")
