"""Stopping `ensure => absent`, purges and replacements from destroying what is protected."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.disk import status_of
from bunraku_agent.ledger.file import PROTECTION_TAG, Ledger, LedgerEntry
from bunraku_agent.ledger.inverses import inverse_for, inverse_of, removing_provider
from bunraku_agent.ledger.recording import key_of
from bunraku_agent.providers.base import Change, Context, Provider
from bunraku_agent.providers.deferred import Resolver, deferred_parameters
from bunraku_agent.providers.file.provider import File
from bunraku_agent.providers.inverse import Place, real_path
from bunraku_agent.providers.setup import Setup
from bunraku_agent.providers.sources import kind_of
from bunraku_agent.transaction.hooks import Hook
from bunraku_agent.transaction.preparation import Prepared, lone_context
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.resources import Catalog, Resource

_REMOVED = ("absent", "purged")
_ADVICE = f"Take away the tag {PROTECTION_TAG}, then lift the protection with `bunraku ledger unprotect ADDRESS`."


class Guard(Hook):
    def __init__(self, ledger: Ledger | None, context: Context, unreadable: str = "") -> None:
        """`unreadable` says why there is no ledger. Anything may then be protected."""
        self._unreadable = unreadable
        entries = ledger.entries.values() if ledger else ()
        self._protected = {_place(entry, context): entry.label for entry in entries if entry.protected}

    def check(self, prepared: Prepared, tagged: Collection[Resource], applies: Callable[[Resource], bool]) -> None:
        """Raises BunrakuError before any change. What shows only later is stopped in its resource's turn.

        `tagged` are declared resources only: what a purge finds inherits its tags, and has not asked for protection.
        """
        steps = [step for step in prepared.graph.after if isinstance(step, Resource) and not step.is_container]
        known = [each for each in steps if not deferred_parameters(each)]
        for resource in tagged:
            self._protected[str(resource),] = str(resource)
            own = None if deferred_parameters(resource) else prepared.provider_of(resource)
            if own and (kind := inverse_of(own)):
                with suppress(Failure, OSError):
                    self._protected[kind.place(own)] = str(resource)
        problems: list[str] = []
        for resource in known:
            if applies(resource) and resource.parameters.get("noop") not in (True, "true"):
                with suppress(Failure, Invalid, OSError):
                    for provider in self._suspects(prepared, resource):
                        problems += filter(None, [self._harm(provider, provider.plan(provider.read()))])
        if problems:
            raise BunrakuError("\n".join([*problems, f"Nothing was changed. {_ADVICE}"]))

    def _suspects(self, prepared: Prepared, resource: Resource) -> Iterator[Provider[Any]]:
        """Each is built anew, so that reading the host now leaves the run's own providers as they are."""
        provider = prepared.provider_of(resource)
        if provider.in_ruby:
            return  # Reading it now would prefetch too early. It is stopped in its turn.
        if resource.parameters.get("ensure") in _REMOVED:
            yield prepared.build(resource)
        elif isinstance(provider, File) and (status := status_of(provider.path)):
            if provider.ensure not in (None, "present", kind_of(status)):
                yield prepared.build(resource)
            elif provider.purge and self._below(provider.path):
                children = (child for child, _ in prepared.build(resource).expand())
                yield from (prepared.build(each) for each in children if each.parameters.get("ensure") == "absent")

    def planned(self, provider: Provider[Any], have: object, changes: Sequence[Change]) -> None:
        if provider.noop or not _destroys(provider, changes):
            return
        if harm := self._harm(provider, changes):
            raise Failure(f"{harm}. {_ADVICE}")
        if self._unreadable:
            raise Failure(f"it may be protected, and is not removed while {self._unreadable}")

    def _harm(self, provider: Provider[Any], changes: Iterable[Change]) -> str | None:
        resource = provider.resource
        if not _destroys(provider, changes):
            return None
        kind = inverse_of(provider)
        places: list[Place] = [(str(resource),), *([kind.place(provider)] if kind else [])]
        for folder in kind.trees(provider) if kind else ():
            places += [("file", real_path(folder)), *self._below(folder)]
        if kind and any(place[0] == resource.type for place in self._protected):
            places += kind.casualties(provider)
        victim = next((self._protected[place] for place in places if place in self._protected), None)
        return victim and f"{resource} would destroy {victim}, which is protected"

    def _below(self, folder: str) -> list[Place]:
        prefix = os.path.join(os.path.realpath(folder), "")
        return [
            place
            for place in self._protected
            if place[0] == "file" and place[1].startswith(prefix) and os.path.lexists(place[1])
        ]


def _destroys(provider: Provider[Any], changes: Iterable[Change]) -> bool:
    """A file is also lost when one of another type takes its place."""
    is_file = provider.resource.type == "file"
    return any(
        each.property == "ensure" and (each.after in _REMOVED or (is_file and each.before != "absent"))
        for each in changes
    )


def tagged_entries(ledger: Ledger, catalog: Catalog, setup: Setup, resolver: Resolver) -> list[str]:
    """The keys of the things that a run of this catalog would protect. Nothing is applied to find out."""
    if not any(PROTECTION_TAG in each.tags for each in catalog.resources):
        return []
    prepared = Prepared(catalog, setup, resolver, False)
    context = lone_context(setup, resolver)
    keys, places = set[str](), set[Place]()
    for step in prepared.graph.after:
        if isinstance(step, Resource) and not step.is_container and PROTECTION_TAG in step.tags:
            kind = inverse_of(provider := prepared.provider_of(step))
            keys.add(key_of(provider, kind))
            places.update([kind.place(provider)] if kind else [])
    # The catalog may by now spell a name in another way than the ledger does.
    types = {place[0] for place in places}
    keys.update(
        key for key, entry in ledger.entries.items() if entry.type in types and _place(entry, context) in places
    )
    return [key for key, entry in ledger.entries.items() if key in keys or entry.part_of in keys]


def _place(entry: LedgerEntry, context: Context) -> Place:
    """Its address stands in if it has none, or if the host cannot tell."""
    with suppress(BunrakuError, OSError):
        if provider := removing_provider(entry, context):
            return inverse_for(entry).place(provider)
    return (entry.address,)
