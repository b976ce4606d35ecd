"""Who is due a refresh: in this run, and from earlier ones that could not deliver it."""

import time
from collections import defaultdict
from collections.abc import Iterator

from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.state import State
from bunraku_catalog.resources import Resource
from bunraku_catalog.steps import End, Step

_TRUE = (True, "true")


def receivers(prepared: Prepared, source: Resource) -> Iterator[Resource]:
    """The resources that a change of `source` refreshes, through any containers."""
    steps: list[Step] = [source]
    seen = set(steps)
    for step in steps:
        for listener in prepared.graph.listeners(step):
            if listener in seen:
                continue
            seen.add(listener)
            if isinstance(listener, End) or listener.is_container:
                steps.append(listener)
            elif prepared.kind_of(listener).refreshable:
                yield listener


class Refreshes:
    def __init__(self, prepared: Prepared, state: State, keep: bool) -> None:
        self._prepared, self._graph, self._state, self._keep = prepared, prepared.graph, state, keep
        self._sent: set[Step] = set()
        # For each step, one entry an event: True if it really happened, False under noop.
        self._queued: dict[Step, list[bool]] = defaultdict(list)

    def send(self, source: Step, events: list[bool]) -> None:
        if events:
            self._sent.add(source)
            for listener in self._graph.listeners(source):
                self._queued[listener] += events

    def senders(self, step: Step) -> list[Step]:
        return [first for first in self._graph.before[step] if first in self._sent and self._graph.after[first][step]]

    def due(self, step: Step) -> list[bool]:
        events = self._queued.get(step, [])
        owed = self._keep and isinstance(step, Resource) and str(step) in self._state.owed
        return [*events, True] if owed and not any(events) else events

    def promise(self, source: Resource) -> list[str]:
        """Called before a change, so that a crash just after it loses nothing. Returns who is newly owed."""
        if not self._keep:
            return []
        # A receiver's own noop declines the refresh. Lifting it months later must not restart a service, or reboot.
        willing = (each for each in receivers(self._prepared, source) if each.parameters.get("noop") not in _TRUE)
        added = [address for address in map(str, willing) if address not in self._state.owed]
        if added:
            self._state.owed |= dict.fromkeys(added, int(time.time()))
            self._state.save_owed()
        return added

    def settle(self, *addresses: str) -> None:
        """The refresh was delivered, or the change that promised it did not happen."""
        if [address for address in addresses if self._state.owed.pop(address, None)]:
            self._state.save_owed()
