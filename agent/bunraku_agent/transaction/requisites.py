"""Whether a resource's requisites let it run, judged by what has happened in the run so far."""

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from typing import Any

from bunraku_agent.errors import Failure, describe
from bunraku_agent.providers.base import Provider
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.refreshes import Refreshes
from bunraku_catalog.reports import ResourceStatus
from bunraku_catalog.requisites import Requisites
from bunraku_catalog.resources import Resource
from bunraku_catalog.steps import Step


class Happened(IntEnum):
    NO = 0
    # Only under noop. What depends on it is then only predicted too.
    PREDICTED = 1
    YES = 2


class RequisiteChecks:
    """Decides whether a resource runs, from what happened to those that its requisites name."""

    def __init__(
        self,
        requisites: Requisites,
        prepared: Prepared,
        refreshes: Refreshes,
        blame: Mapping[Step, Resource],
        takes_part: Callable[[Provider[Any]], bool],
    ) -> None:
        self._requisites, self._prepared, self._refreshes = requisites, prepared, refreshes
        self._blame, self._takes_part = blame, takes_part
        self._changed: dict[Resource, Happened] = {}
        self._judged: dict[Resource, Happened] = {}
        # For each resource, those with requisites that are it or hold it.
        self._holders: dict[Resource, list[Resource]] = {}
        for holder in requisites.of:
            for resource in requisites.inside(holder):
                self._holders.setdefault(resource, []).append(holder)

    def spreads(self, first: Step, then: Step) -> bool:
        """Whether a failure of the one blocks the other."""
        return (first, then) not in self._requisites.tolerant

    def record(self, resource: Resource, statuses: list[ResourceStatus], predicted_refresh: bool) -> None:
        if any(each.changed for each in statuses):
            self._changed[resource] = Happened.YES
        elif predicted_refresh or any(each.count("noop") for each in statuses):
            self._changed[resource] = Happened.PREDICTED

    def _change_in(self, targets: list[Resource]) -> Happened:
        inside = (each for target in targets for each in self._requisites.inside(target))
        return max((self._changed.get(each, Happened.NO) for each in inside), default=Happened.NO)

    def judge(self, resource: Resource) -> Happened:
        """In the turn of a resource or a container. Raises Failure if the dry run of a `prereq` target fails."""
        holders = self._holders.get(resource, ())
        # Tags can select a resource and not its container, which then had no turn.
        for holder in (each for each in holders if each not in self._judged):
            self._judged[holder] = self._own_outcome(holder)
        return min((self._judged[each] for each in holders), default=Happened.YES)

    def _own_outcome(self, resource: Resource) -> Happened:
        kinds, decision = self._requisites.of[resource], Happened.YES
        if "onfail" in kinds and not any(self._requisites.ends[each] in self._blame for each in kinds["onfail"]):
            return Happened.NO
        if "onchanges" in kinds:
            decision = self._change_in(kinds["onchanges"])
        if decision and "prereq" in kinds:
            inside = (each for target in kinds["prereq"] for each in self._requisites.inside(target))
            decision = min(
                decision, max([self._dry_run(each) for each in inside if not each.is_container], default=Happened.NO)
            )
        return decision

    def _dry_run(self, target: Resource) -> Happened:
        decisions = (
            self._judged[each] if each in self._judged else self._own_outcome(each)
            for each in self._holders.get(target, ())
        )
        provider = self._prepared.provider_of(target)
        if not (self._takes_part(provider) and (decision := min(decisions, default=Happened.YES))):
            return Happened.NO
        try:
            if problem := self._prepared.failures.get(target):
                raise Failure(problem)
            # Providers remember what they read, so the real run must not use this one.
            if not (changes := bool(provider.lacks())):
                trial = self._prepared.build(target)
                helpers = [self._prepared.build(child) for child, _ in trial.expand()]
                changes = bool([change for each in (trial, *helpers) for change in each.plan(each.read())])
        except (Failure, OSError) as error:
            raise Failure(f"The dry run of {target} failed: {provider.given.scrub(describe(error))}") from None
        if not changes:
            due = self._refreshes.due(target) if provider.refreshable else []
            decision = min(decision, Happened.YES if any(due) else Happened.PREDICTED if due else Happened.NO)
        return min(decision, Happened.PREDICTED) if provider.noop else decision

    def only_watches(self, step: Step) -> bool:
        """Whether all that sent it a refresh is a `watch` target, its own or a container's."""
        watched = self._requisites.of.get(step, {}).get("watch", ()) if isinstance(step, Resource) else ()
        ends, holders = {self._requisites.ends[each] for each in watched}, getattr(step, "containers", ())
        senders = self._refreshes.senders(step)
        return bool(senders) and all(each in ends or (each in holders and self.only_watches(each)) for each in senders)

    def listeners(self) -> Iterator[tuple[Resource, Happened]]:
        """Who is refreshed at the end of the run. A container stands for all in it that can be."""
        due: dict[Resource, Happened] = {}
        for holder, kinds in self._requisites.of.items():
            if happened := self._change_in(kinds.get("listen", [])):
                for each in self._requisites.inside(holder) if holder.is_container else [holder]:
                    if not each.is_container and (each is holder or self._prepared.kind_of(each).refreshable):
                        due[each] = max(happened, due.get(each, happened))
        return iter(due.items())
