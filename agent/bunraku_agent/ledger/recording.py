"""Watching a run, and entering in the ledger what it found and what it created."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from bunraku_agent.errors import Failure
from bunraku_agent.ledger.digests import KeyedDigest
from bunraku_agent.ledger.file import PROTECTION_TAG, Ledger, LedgerEntry
from bunraku_agent.ledger.inverses import inverse_of
from bunraku_agent.providers.base import Change, Passive, Provider
from bunraku_agent.providers.inverse import Inverse
from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared
from bunraku_agent.transaction.selectors import Enclosures
from bunraku_catalog.reports import ResourceStatus
from bunraku_catalog.resources import Resource
from bunraku_catalog.schemas import METAPARAMETERS
from bunraku_catalog.steps import End, Step

_REMOVED = ("absent", "purged")
_GONE = (*_REMOVED, "stopped")


def key_of(provider: Provider[Any], kind: Inverse | None) -> str:
    if kind and provider.given.sensitive.isdisjoint(kind.locating):
        return "\t".join((provider.resource.type, *kind.identity(provider)))
    return str(provider.resource)


def marks_of(provider: Provider[Any], kind: Inverse | None, keyed_digest: KeyedDigest) -> dict[str, str]:
    """Raises Failure or OSError. Of a type with no inverse, only the declaration is known."""
    if kind:
        return {name: keyed_digest(value) for name, value in kind.state(provider).items()}
    given = provider.resource.attributes()
    said = sorted((name, ascii(given[name])) for name in given.keys() - METAPARAMETERS - {"name"})
    return {"declaration": keyed_digest(said or provider.resource.name)}


@dataclass(slots=True)
class Sighting:
    """One resource of the catalog, and what its turn showed."""

    provider: Provider[Any]
    kind: Inverse | None
    key: str
    # The recursive file that it came with.
    top: "Sighting | None" = None
    # None if it was skipped, or only tried out.
    exists: bool | None = None
    changed: bool = False
    created: bool = False
    marks: dict[str, str] = field(default_factory=dict)

    @property
    def deserves_entry(self) -> bool:
        # A tree can be large, and a secret path must not come back in the names of what is below it.
        if self.top:
            return self.created and "path" not in self.top.provider.given.sensitive
        return bool(self.exists)

    @property
    def is_unwanted(self) -> bool:
        return self.provider.resource.parameters.get("ensure") in (*_GONE, False, "false")


class Recorder(Hook):
    def __init__(self, prepared: Prepared, ledger: Ledger, keyed_digest: KeyedDigest, source: str, claim: str) -> None:
        self._prepared, self._ledger, self._keyed_digest = prepared, ledger, keyed_digest
        self._source, self._claim = source, claim
        self._enclosures = Enclosures()
        self.sightings: dict[Resource, Sighting] = {}
        # The keys of the resources whose turn got as far as reading the host.
        self.visited: set[str] = set()
        self._top: Sighting | None = None
        self._changes: Sequence[Change] = ()
        self._marks_before: dict[str, str] = {}

    def _sight(self, provider: Provider[Any]) -> Sighting:
        kind = inverse_of(provider)
        sighting = self.sightings[provider.resource] = Sighting(provider, kind, key_of(provider, kind))
        return sighting

    def planned(self, provider: Provider[Any], have: object, changes: Sequence[Change]) -> None:
        if isinstance(provider, Passive):
            return
        sighting, self._changes = self._sight(provider), changes
        self.visited.add(sighting.key)
        if provider.resource in self._prepared.graph.after:
            self._top = sighting
        else:
            sighting.top = self._top
        if not provider.noop:
            if sighting.kind:
                sighting.exists = sighting.kind.exists(provider, have)
            else:
                sighting.exists = bool(changes) or provider.resource.parameters.get("ensure") not in _REMOVED
            known = self._ledger.entries.get(sighting.key)
            self._marks_before = self._marks(sighting) if changes and known and known.created else {}

    def converged(self, provider: Provider[Any], status: ResourceStatus) -> None:
        if not (status.events and status.changed and (sighting := self.sightings.get(provider.resource))):
            return
        outcomes = zip(self._changes, status.events, strict=False)
        done = {change.property: change for change, event in outcomes if event.status == "success"}
        known, ensure = self._ledger.entries.get(sighting.key), done.get("ensure")
        sighting.changed = True
        if sighting.kind is None:
            sighting.exists = sighting.created = not (ensure and ensure.after in _REMOVED)
        elif ensure and ensure.after in _GONE:
            sighting.exists = False
        elif ensure and not sighting.exists:
            # What was there before stays its owner's, even if a run has to put it back.
            sighting.exists, sighting.created = True, known is None or known.created
        if sighting.created:
            sighting.marks = self._marks(sighting)
        elif known and known.created and sighting.exists:
            # An edit to a part that this run did not set must stay an edit.
            replaced = ensure and provider.resource.type == "file"
            edited = {name for name, mark in known.marks.items() if self._marks_before.get(name) != mark} - done.keys()
            sighting.marks = self._marks(sighting) | {name: known.marks[name] for name in edited if not replaced}

    def _marks(self, sighting: Sighting) -> dict[str, str]:
        try:
            return marks_of(sighting.provider, sighting.kind, self._keyed_digest)
        except (Failure, OSError):
            return {"state, which could not be read": ""}  # It matches no state, so the thing is never removed.

    def enter_changes(self) -> None:
        """All that a run may enter if it was cut short, or only tried its catalog out."""
        self._enter([each for each in self.sightings.values() if each.changed])

    def enter_all(self) -> None:
        for step in self._prepared.graph.after:
            if not (isinstance(step, End) or step.is_container or step in self.sightings):
                provider = self._prepared.provider_of(step)
                if not isinstance(provider, Passive):
                    self._sight(provider)
        self._enter(list(self.sightings.values()))

    def left(self, after_failure: bool) -> list[str]:
        """After `enter_all`: the keys that this source declared before, and does not now."""
        present = {each.key for each in self.sightings.values()}
        # The files of a tree show only in its turn.
        unlisted = present if after_failure else present - self.visited
        return [
            key
            for key, entry in self._ledger.entries.items()
            if key not in present and self._source in entry.claims and entry.part_of not in unlisted
        ]

    def never_seen(self, skipped: Collection[Resource]) -> Resource | None:
        """One of these that is wanted, and that no run has yet found in place."""
        for each in filter(None, map(self.sightings.get, skipped)):
            if each.kind and each.key not in self._ledger.entries and not each.is_unwanted:
                return each.provider.resource
        return None

    def _enter(self, sightings: list[Sighting]) -> None:
        ledger, entering = self._ledger, dict[str, Sighting]()
        for each in sightings:
            known = ledger.entries.get(each.key)
            # What was found stays so while it is missing by accident, or a later run would seem to create it.
            if known and each.exists is False and not known.protected and (known.created or each.is_unwanted):
                ledger.forget(each.key)
            elif known or each.deserves_entry:
                rival = entering.get(each.key)
                entering[each.key] = rival if rival and (rival.changed or not each.changed) else each
        needs = self._needs(entering) if entering else {}
        for key, each in entering.items():
            ledger.put(key, self._entry(each, needs[key]))

    def _entry(self, sighting: Sighting, needs: list[str]) -> LedgerEntry:
        provider, known = sighting.provider, self._ledger.entries.get(sighting.key)
        resource, kind = provider.resource, sighting.kind
        address = str(resource)
        return LedgerEntry(
            address=address,
            type=resource.type,
            provider=provider.provider_name,
            created=sighting.created or bool(known and known.created),
            protected=PROTECTION_TAG in resource.tags or bool(known and known.protected),
            secret=bool(provider.given.sensitive or (known and known.secret)),
            claims=(known.claims if known else {}) | {self._source: self._claim},
            locator=kind.locator(provider) if kind and sighting.key != address else None,
            marks=sighting.marks or (known.marks if known else {}),
            needs=needs,
            within=self._enclosures.around(resource) + ([str(sighting.top.provider.resource)] if sighting.top else []),
            part_of=sighting.top.key if sighting.top else None,
        )

    def _needs(self, entering: dict[str, Sighting]) -> dict[str, list[str]]:
        """The nearest entries that each depends on. Containers, and resources with no entry, pass theirs on."""
        ledger, graph = self._ledger, self._prepared.graph
        needs = {key: _needs_of_part(each, entering) for key, each in entering.items() if each.top}
        parts: dict[str, set[str]] = defaultdict(set)
        for key, entry in ledger.entries.items():
            if entry.part_of and key not in self.visited and entry.part_of not in self.visited:
                parts[entry.part_of].add(key)
        for key, each in entering.items():
            if each.top:
                parts[each.top.key].add(key)
        passed: dict[Step, list[str]] = {}
        for step in graph.in_order():
            own = {need for first in graph.before[step] for need in passed[first]}
            sighting = None if isinstance(step, End) else self.sightings.get(step)
            key = sighting.key if sighting else ""
            if key not in needs and (key in entering or key in ledger.entries):
                needs[key] = sorted(own)
                own = {key, *parts.get(key, ())}
            passed[step] = ledger.joined(own)
        return needs


def _needs_of_part(part: Sighting, entering: dict[str, Sighting]) -> list[str]:
    assert part.top is not None
    folder = part.key.rpartition("/")[0]
    return [folder if folder in entering else part.top.key]
