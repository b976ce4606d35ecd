"""Which changes of health are worth a message. Times are in milliseconds."""

from collections.abc import Mapping
from typing import NamedTuple

from bunraku_server.fleet.health.ailments import Ailment
from bunraku_server.fleet.health.alert_text import FAILING, Change

# A node that goes from failing to one of these has had a run that did not fail.
_MENDED = ("ok", "drifted", "noop-pending")


class Told(NamedTuple):
    """What the receiver takes a node's health to be."""

    health: str = "ok"
    causes: frozenset[str] = frozenset()
    mended: int | None = None  # when it was first seen to fail no more


class News:
    """One comparison of the fleet with what has been told.

    Nodes meet a bad deploy, and its fix, one by one as they run. So a node that fails for a cause that has been told
    joins it in silence, and one that recovers waits for the others.
    """

    def __init__(
        self, ailments: Mapping[str, Ailment], told: Mapping[str, Told], causes: Mapping[str, int], time: int
    ) -> None:
        """`causes` has when each was told."""
        self._ailments = ailments
        self._time = time
        self.told = {name: each for name, each in told.items() if name in ailments}
        lasting = {cause for each in self.told.values() for cause in each.causes}
        self.causes = {cause: when for cause, when in causes.items() if cause in lasting}
        self._changes: list[Change] = []
        for name, ailment in ailments.items():
            if ailment.health != "ok" or name in self.told:
                self._compare(name, ailment, self.told.get(name, Told()))

    def changes(self, patience: int) -> list[Change]:
        """A recovery waits for the last node with its cause, unless no other node has recovered for `patience`."""
        unmended = {cause for each in self._ailments.values() for causes in each.causes for cause in causes}
        unmended.update(*(each.causes for name, each in self.told.items() if self._is_undecided(name)))
        mended = {name: each for name, each in self.told.items() if each.mended is not None}
        recent = [each.causes for each in mended.values() if 0 <= self._time - (each.mended or 0) < patience]
        receding = unmended & frozenset().union(*recent)
        recoveries = [
            Change(name, each.health, self._ailments[name].health, self._ailments[name].reason)
            for name, each in mended.items()
            if receding.isdisjoint(each.causes)
        ]
        return sorted([*self._changes, *recoveries])

    def note_as_told(self, changes: list[Change]) -> None:
        """Once a recovery has been told, its cause is news again."""
        for change in changes:
            before = self.told.pop(change.certname, Told())
            for cause in before.causes if before.mended is not None else ():
                self.causes.pop(cause, None)
        for change in changes:
            ailment = self._ailments[change.certname]
            if ailment.health != "ok":
                self.told[change.certname] = Told(ailment.health, ailment.digests)
                self.causes |= dict.fromkeys(ailment.digests, self._time)

    def _compare(self, name: str, ailment: Ailment, told: Told) -> None:
        if self._is_undecided(name):
            return
        if told.health in FAILING and ailment.health in _MENDED:
            self.told[name] = told._replace(mended=told.mended or self._time)
        elif ailment.health in FAILING and all(self._is_known(cause, told) for cause in ailment.causes):
            self.told[name] = Told(ailment.health, ailment.digests)
        elif ailment.health in FAILING or ailment.health != told.health:
            self._changes.append(Change(name, told.health, ailment.health, ailment.reason))
            if told.mended is not None:
                self.told[name] = told._replace(mended=None)

    def _is_known(self, cause: frozenset[str], told: Told) -> bool:
        return any(each in self.causes or each in told.causes for each in cause)

    def _is_undecided(self, name: str) -> bool:
        """A node whose catalog compiles again is `failed` until that run reports, as its last one got no catalog."""
        return self._ailments[name].is_running and self.told.get(name, Told()).health == "compile-failed"
