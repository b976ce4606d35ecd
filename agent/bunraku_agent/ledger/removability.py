"""Whether each thing that is no longer wanted may go. Any doubt keeps it."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bunraku_agent.errors import describe
from bunraku_agent.ledger.digests import KeyedDigest
from bunraku_agent.ledger.file import Ledger, LedgerEntry
from bunraku_agent.ledger.inverses import has_inverse, inverse_for, removing_provider
from bunraku_agent.ledger.package_files import packages_owning
from bunraku_agent.ledger.recording import marks_of
from bunraku_agent.providers.attributes import texts_in
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.inverse import Place, real_path
from bunraku_agent.transaction.selectors import Selector
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.resources import Resource
from bunraku_catalog.schemas import METAPARAMETERS

NO_INVERSE = "no way to undo it is known"
PROTECTED = "it is protected"
# Any other `ensure` of a file is the target of a link.
_FILE_ENSURES = ("absent", "false", "present", "file", "directory", "link")


@dataclass(slots=True)
class RemovalDecision:
    """Whether one thing of the ledger may be removed, and if not, why."""

    key: str
    entry: LedgerEntry
    # Why it stays. None if it may go.
    kept: str | None = None
    # It is no longer on the host.
    gone: bool = False
    named: bool = False
    provider: Provider[Any] | None = None

    @property
    def goes(self) -> bool:
        return not (self.kept or self.gone)


def edits(entry: LedgerEntry, provider: Provider[Any], keyed_digest: KeyedDigest) -> str | None:
    """Raises Failure or OSError."""
    marks = marks_of(provider, inverse_for(entry), keyed_digest)
    differing = sorted(name for name in {*marks, *entry.marks} if marks.get(name) != entry.marks.get(name))
    if not differing:
        return None
    return f"it has been edited since ({'type' if 'type' in differing and entry.type == 'file' else differing[0]})"


class Judge:
    def __init__(
        self,
        ledger: Ledger,
        keyed_digest: KeyedDigest,
        context: Context,
        requested: Collection[str],
        names: Sequence[Selector],
    ) -> None:
        self._ledger, self._keyed_digest, self._context = ledger, keyed_digest, context
        self._requested, self._names = requested, names

    def examine(self, key: str, objection: str | None = None) -> RemovalDecision:
        """By itself. Only naming it overrides the `objection`."""
        entry = self._ledger.entries[key]
        decision = RemovalDecision(
            key, entry, named=any(each.is_one_of((entry.address, entry.label)) for each in self._names)
        )
        try:
            decision.kept = self._objection(decision, objection)
        except (BunrakuError, OSError) as error:
            decision.kept = f"it could not be examined: {describe(error)}"
        return decision

    def _objection(self, decision: RemovalDecision, objection: str | None) -> str | None:
        entry = decision.entry
        if (provider := removing_provider(entry, self._context)) is None:
            return "only a secret says where it is" if has_inverse(entry.type) else NO_INVERSE
        decision.provider, goes = provider, inverse_for(entry).goes
        if goes == "by name":
            objection = objection or f"a {entry.type} goes only if --remove names it"
        elif goes == "on request" and entry.type not in self._requested:
            objection = objection or f"a {entry.type} goes only with --prune-also {entry.type}, or if --remove names it"
        objection = None if decision.named else objection
        # Asking after a service can run a command of code that is gone, which nobody has asked for.
        if objection and inverse_for(entry).reading_runs_code:
            return objection
        if lacking := provider.lacks():
            return f"this host does not have {lacking}"
        decision.gone = not list(provider.plan(provider.read()))
        if decision.gone:
            return None
        return PROTECTED if entry.protected else edits(entry, provider, self._keyed_digest) or objection

    def spare_needed(self, decisions: Sequence[RemovalDecision], remaining: Sequence[Resource]) -> None:
        """Keeps what the `remaining` resources use, and what anything else that stays depends on."""
        uses = _Uses(remaining)
        for decision in decisions:
            if decision.goes and (user := uses.first(decision)):
                decision.kept = f"{user} still uses it"
        owners = _owning_packages(decisions)
        while (going := {each.key: each for each in decisions if each.goes}) and (
            self._spare_dependencies(going, {each.key for each in decisions if each.gone})
            or self._spare_obstructed(list(going.values()))
            or _spare_packaged(list(going.values()), owners)
        ):
            pass

    def _spare_dependencies(self, going: dict[str, RemovalDecision], gone: set[str]) -> bool:
        seen = set[str]()
        for key, entry in self._ledger.entries.items():
            if has_inverse(entry.type) and key not in going and key not in gone:
                for need in self._ledger.reach([key], seen):
                    if need in going:
                        going[need].kept = f"{entry.label} stays, and depends on it"
        return not seen.isdisjoint(going)

    def _spare_obstructed(self, going: list[RemovalDecision]) -> bool:
        places: set[Place] = {inverse_for(each.entry).place(each.provider) for each in going}
        for each in going:
            try:
                each.kept = inverse_for(each.entry).obstacle(each.provider, places, each.named)
            except (BunrakuError, OSError) as error:
                each.kept = f"it could not be examined: {describe(error)}"
        return any(each.kept for each in going)


def _owning_packages(decisions: Sequence[RemovalDecision]) -> dict[str, set[str]]:
    """By key, for the files that are to go. One that --remove names is the user's to decide on."""
    files = [each for each in decisions if each.goes and not each.named and inverse_for(each.entry).named_by_path]
    try:
        owners = packages_owning([each.entry.name or "" for each in files])
    except (BunrakuError, OSError) as error:
        for each in files:
            each.kept = f"it could not be examined: {describe(error)}"
        return {}
    return {each.key: owners.get(real_path(each.entry.name or ""), set()) for each in files}


def _spare_packaged(going: list[RemovalDecision], owners: dict[str, set[str]]) -> bool:
    """A package's file goes only together with its package."""
    leaving = {(each.entry.name or "").partition(":")[0] for each in going if each.entry.type == "package"}
    for each in going:
        if staying := owners.get(each.key, set()) - leaving:
            each.kept = f"it belongs to the package {min(staying)}"
    return any(each.kept for each in going)


class _Uses:
    """A catalog cannot state a dependency on what has left it, so the attributes of its resources are searched."""

    def __init__(self, resources: Sequence[Resource]) -> None:
        self._resources = resources

    @cached_property
    def _texts(self) -> list[tuple[Resource, str, str]]:
        texts = []
        for resource in self._resources:
            given = resource.attributes()
            if resource.type == "notify" or given.get("ensure") in ("absent", "purged"):
                continue
            for name in given.keys() - METAPARAMETERS:
                texts += [(resource, name, text) for text in texts_in(given[name])]
            if resource.type == "file":
                linked = [each for each in texts_in(given.get("ensure")) if each not in _FILE_ENSURES]
                linked += texts_in(given.get("target"))
                targets = (os.path.join(os.path.dirname(resource.name), each) for each in linked)
                texts += [(resource, "path", os.path.normpath(path)) for path in (resource.name, *targets)]
        return texts

    def first(self, decision: RemovalDecision) -> Resource | None:
        entry, name = decision.entry, decision.entry.name or ""
        kind = inverse_for(entry)
        if kind.named_by_path:
            mentions = _mentions(name)
            return next((user for user, _, text in self._texts if mentions(text)), None)
        if user := next((each for each in self._resources if kind.is_used_by(name, each)), None):
            return user
        if not kind.named_in:
            return None
        names = kind.names(decision.provider)
        return next((user for user, key, text in self._texts if key in kind.named_in and text in names), None)


def _mentions(path: str) -> Callable[[str], bool]:
    """Tells whether a text holds the path, as it is or by way of a link, such as /lib for /usr/lib."""
    last, real = os.path.basename(path), real_path(path)
    # Augeas puts /files before a path, and a URL its scheme.
    start, end = r"(?:(?<![\w./-])|(?<=/files)|(?<=://))", r"(?![\w.-])"
    same = re.compile(f"{start}{re.escape(path)}{end}")
    alike = re.compile(rf"{start}(?=(/(?:[\w.@-]*/)*{re.escape(last)}){end})")

    def mentions(text: str) -> bool:
        return f"/{last}" in text and bool(same.search(text) or real in map(real_path, set(alike.findall(text))))

    return mentions
