"""Walking the graph: what is skipped, what is changed, and who hears of it."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bunraku_agent.errors import Failure, Invalid, describe
from bunraku_agent.providers.base import Provider, Reported
from bunraku_agent.transaction import audit
from bunraku_agent.transaction.changes import carry_out, failure, perform
from bunraku_agent.transaction.drift import intent_of, is_corrective
from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.refreshes import Refreshes
from bunraku_agent.transaction.state import State
from bunraku_catalog.graph import Walk
from bunraku_catalog.reports import Event, Report, ResourceStatus
from bunraku_catalog.resources import Resource
from bunraku_catalog.steps import End, Step

if TYPE_CHECKING:
    from bunraku_agent.transaction.requisites import RequisiteChecks


class Transaction:
    """Applies a prepared catalog, one resource at a time."""

    def __init__(self, prepared: Prepared, state: State, report: Report, hook: Hook, keep_refreshes: bool) -> None:
        self._prepared = prepared
        self._context = prepared.context
        self._state = state
        self._report = report
        self._keep_refreshes = keep_refreshes
        self._hook = hook
        self._walk = Walk(prepared.graph)
        self._finished: set[Step] = set()
        self._refreshes = Refreshes(prepared, state, keep_refreshes)
        # For each step that failed or follows a failure, the resource that is to blame.
        self._blame: dict[Step, Resource] = {}
        self._requisite_checks: RequisiteChecks | None = None
        if prepared.graph.requisites:
            from bunraku_agent.transaction import requisites

            self._requisite_checks = requisites.RequisiteChecks(
                prepared.graph.requisites, prepared, self._refreshes, self._blame, self._takes_part
            )

    def run(self) -> None:
        walk = self._walk
        waiting: list[Step] = []
        progressed, last_chance = False, False
        while True:
            if (step := walk.take()) is None:
                if not waiting:
                    break
                # What lacked a program gets another turn, for as long as anything else has had one.
                last_chance, progressed = not progressed, False
                while waiting:
                    walk.put_back(waiting.pop())
                continue
            self._hook.evaluating(step)
            done = self._take_turn(step, may_wait=not last_chance)
            self._hook.evaluated(step)
            if done:
                walk.finish(step)
                self._finished.add(step)
                progressed, last_chance = True, False
            else:
                waiting.append(step)
        for resource, happened in self._requisite_checks.listeners() if self._requisite_checks else ():
            self._listen(self._prepared.provider_of(resource), happened is happened.YES)
        self._prepared.conclude()

    def _take_turn(self, step: Step, may_wait: bool) -> bool:
        requisite_checks = self._requisite_checks
        blamed = (
            self._blame[first]
            for first in self._prepared.graph.before[step]
            if first in self._blame and (requisite_checks is None or requisite_checks.spreads(first, step))
        )
        if culprit := next(blamed, None):
            self._blame[step] = culprit
        if isinstance(step, End) or step.is_container:
            if requisite_checks and not (culprit or isinstance(step, End)) and self._selected(step):
                self._passes(requisite_checks, step, None)
            events = self._refreshes.due(step)
            if events and not culprit and self._selected(step.of if isinstance(step, End) else step):
                self._refreshes.send(step, [any(events) and not self._context.settings.noop])
            return True
        provider = self._prepared.provider_of(step)
        if not self._takes_part(provider):
            self._skip(provider)
        elif culprit:
            self._skip(provider, culprit)
        elif requisite_checks and not self._passes(requisite_checks, step, provider):
            return True
        elif (lacking := provider.lacks()) and may_wait:
            return False
        elif problem := self._prepared.failures.get(step) or (lacking and f"This host does not have {lacking}"):
            status = self._status(provider)
            status.compared, status.events = not lacking, [failure(provider, problem)]
            self._blame[step] = step
        else:
            self._apply(provider)
        return True

    def _passes(self, requisite_checks: "RequisiteChecks", resource: Resource, provider: Provider[Any] | None) -> bool:
        """Whether its requisites let it run. A container has no provider."""
        try:
            happened = requisite_checks.judge(resource)
        except Failure as error:
            source = "/".join(["", *resource.containment_path()])
            self._context.log.say("err", str(error), source, resource.tags, is_outcome=True)
            self._report.statuses.append(
                ResourceStatus(resource, events=[Event("failure", "resource_error", str(error))])
            )
            self._blame[resource] = resource
            return False
        if provider and not happened:
            self._status(provider)
            provider.say("debug", "Not run, because its onchanges, onfail or prereq is not met")
        elif provider and happened is happened.PREDICTED:
            provider.noop = True
        return bool(happened)

    def _listen(self, provider: Provider[Any], really: bool) -> None:
        if not self._takes_part(provider):
            if really and provider.refreshable and self._keep_refreshes:
                self._state.owed.setdefault(str(provider.resource), int(time.time()))
                self._state.save_owed()
                provider.say("notice", "It listens but is not part of this run, so its refresh stays due")
            return
        status, reference = self._status(provider), provider.resource.reference
        status.resource = replace(status.resource, reference=reference._replace(title=f"listener_{reference.title}"))
        if provider.refreshable:
            self._refresh(provider, status, [really], passes_on=False)
        else:
            status.events.append(failure(provider, f"It listens, but a {provider.resource.type} cannot be refreshed"))
        status.seconds = time.time() - status.time

    def _takes_part(self, provider: Provider[Any]) -> bool:
        return not self._context.cancelled and self._selected(provider.resource) and self._scheduled(provider)

    def _selected(self, resource: Resource) -> bool:
        return self._hook.selects(resource) and self._context.settings.selects(resource.tags)

    def _scheduled(self, provider: Provider[Any]) -> bool:
        if provider.schedule is None or self._context.settings.ignoreschedules:
            return True
        from bunraku_agent.providers.schedule import is_due

        return is_due(provider.schedule, self._context, self._state.checked.get(str(provider.resource), 0))

    def _status(self, provider: Provider[Any]) -> ResourceStatus:
        self._report.statuses.append(status := ResourceStatus(provider.as_reported(), provider.provider_name))
        return status

    def _skip(self, provider: Provider[Any], culprit: Resource | None = None) -> None:
        self._status(provider).skipped = True
        if culprit:
            provider.say("warning", f"Skipping because of failed dependencies: {culprit}", is_outcome=True)
        elif self._context.cancelled:
            provider.say("debug", "Skipping because an earlier resource has ended the run", is_outcome=True)
        else:
            provider.say("debug", "Skipping because of its tags or its schedule", is_outcome=True)

    def _apply(self, provider: Provider[Any]) -> None:
        resource, status = provider.resource, self._status(provider)
        try:
            children = self._children_of(provider)
        except (Failure, Invalid, OSError) as error:
            status.events.append(failure(provider, f"Could not evaluate: {describe(error)}"))
            status.seconds = time.time() - status.time
            self._blame[resource] = resource
            return
        refreshed = self._converge(provider, status, resource)
        statuses, failed = [status], {resource} if status.failed else set()
        for helper, parent in children:
            child = helper.resource
            if parent in failed:
                self._status(helper).skipped = True
            else:
                statuses.append(own := self._status(helper))
                self._converge(helper, own, resource)
                own.seconds = time.time() - own.time
            if parent in failed or statuses[-1].failed:
                failed.add(child)

        events = [event.status in ("success", "audit") for each in statuses for event in each.events]
        received = self._refreshes.due(resource) + (events if provider.refreshes_itself else [])
        # Unlike `subscribe`, `watch` omits the refresh of a resource that changed by itself.
        omitted = bool(
            self._requisite_checks
            and events
            and not provider.refreshes_itself
            and self._requisite_checks.only_watches(resource)
        )
        if (refreshed or omitted) and not (provider.noop or status.failed):
            self._refreshes.settle(str(resource))
        elif received and provider.refreshable and not (failed or omitted):
            events += self._refresh(provider, status, received)
        if self._requisite_checks:
            self._requisite_checks.record(resource, statuses, bool(events) and not (failed or status.failed))
        if failed or status.failed:
            self._blame[resource] = resource
        else:
            self._refreshes.send(resource, events)
        status.provider = provider.provider_name
        status.seconds = time.time() - status.time - sum(each.seconds for each in statuses[1:])

    def _children_of(self, provider: Provider[Any]) -> Iterable[tuple[Provider[Any], Resource]]:
        """The providers of the resources that it stands for, each with the resource that it needs."""
        found = provider.expand()
        if not provider.in_ruby:
            return ((self._prepared.build(child), parent) for child, parent in list(found))
        children = []
        for child, parent in found:
            if child in self._prepared.graph.after:
                self._wait_for(child, provider.resource)
            else:
                children.append((helper := self._prepared.build(child), parent))
                children += self._children_of(helper)
        return children

    def _wait_for(self, part: Resource, whole: Resource) -> None:
        """What waits for a resource also waits for one of the catalog that it has taken as its part."""
        graph = self._prepared.graph
        if part in self._finished or whole not in graph.after:
            return
        for then, refreshes in list(graph.after[whole].items()):
            if part not in set(graph.postorder([then])):
                self._walk.delay(part, then, refreshes)

    def _converge(self, provider: Provider[Any], status: ResourceStatus, sender: Resource) -> bool:
        """Brings one resource into line. Returns whether that made a refresh needless."""
        address = str(provider.resource)
        try:
            changes = list(provider.plan(have := provider.read()))
            audited = audit.audited_values(provider) if provider.audited else None
            self._hook.planned(provider, have, changes)
        except (Failure, OSError) as error:
            status.events.append(failure(provider, f"Could not evaluate: {describe(error)}"))
            return False
        last = self._state.intents.get(address)
        intent = intent_of(provider, last)
        if changes:
            promised = [] if provider.noop else self._refreshes.promise(sender)
            corrective = [is_corrective(change, intent, last) for change in changes]
            try:
                status.events += carry_out(provider, changes, corrective)
            except Reported as outcome:
                status.events += outcome.events
            if not status.changed:
                self._refreshes.settle(*promised)
        if audited is not None:
            status.events += audit.audit_events(provider, audited, [each.property for each in changes], self._state)
        self._hook.converged(provider, status)
        if not provider.noop:
            self._state.checked[address] = int(time.time())
            if not status.failed:
                self._state.intents[address] = intent
        return not status.failed and any(change.satisfies_refresh for change in changes)

    def _refresh(
        self, provider: Provider[Any], status: ResourceStatus, received: list[bool], passes_on: bool = True
    ) -> list[bool]:
        cause = f"'refresh' from {len(received)} event{'s' * (len(received) > 1)}"
        if provider.noop or not any(received):
            self._hook.refreshing(provider)
            provider.say("notice", f"Would have triggered {cause}", is_outcome=True)
            return [False]
        promised = self._refreshes.promise(provider.resource) if passes_on else []
        try:
            self._hook.refreshing(provider)
            for action in provider.refresh():
                perform(provider, action)
        except Reported as outcome:
            status.events += outcome.events
            status.failed_to_restart, status.restarted = status.failed, not status.failed
            self._refreshes.settle(
                *([] if status.changed else promised), *([] if status.failed else [str(provider.resource)])
            )
            return [True for event in outcome.events if event.status == "success"]
        except (Failure, OSError) as error:
            self._refreshes.settle(*promised)
            status.failed_to_restart = True
            status.events.append(failure(provider, f"Failed to call refresh: {describe(error)}"))
            return []
        self._refreshes.settle(str(provider.resource))
        provider.say("notice", f"Triggered {cause}", is_outcome=True)
        status.restarted = True
        status.events.append(Event("success", "refresh", f"Triggered {cause}"))
        return [True]
