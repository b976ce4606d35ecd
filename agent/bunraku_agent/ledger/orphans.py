"""Which entries of the ledger are no longer wanted: those that left the catalog, or all that is to be destroyed."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from bunraku_agent.errors import Unfinished, describe
from bunraku_agent.ledger.digests import KeyedDigest
from bunraku_agent.ledger.file import PROTECTION_TAG, Ledger, LedgerEntry
from bunraku_agent.ledger.inverses import has_inverse, inverse_for, removing_provider
from bunraku_agent.ledger.recording import Sighting, marks_of
from bunraku_agent.ledger.removability import PROTECTED, Judge, RemovalDecision
from bunraku_agent.ledger.sources import described, still_exists
from bunraku_agent.providers.base import Context
from bunraku_agent.providers.inverse import Place
from bunraku_agent.transaction.selectors import Selector
from bunraku_catalog.errors import BunrakuError


def _is_wanted_by_another(entry: LedgerEntry, source: str | None) -> bool:
    """A manifest that no longer exists wants nothing."""
    others = (each for each in entry.claims if source not in (None, each))
    return any(map(still_exists, others))


def left_to_others(entries: Iterable[LedgerEntry], source: str | None) -> list[str]:
    """A line for each other source that has created things among `entries`."""
    created = (entry for entry in entries if entry.created and has_inverse(entry.type))
    counts = Counter(other for entry in created for other in entry.claims if source not in (None, other))
    return [f"Leaving alone what was created for {described(other)} ({count})" for other, count in counts.items()]


def follow_moves(
    ledger: Ledger, left: Iterable[str], sightings: Sequence[Sighting], keyed_digest: KeyedDigest, context: Context
) -> list[str]:
    """An entry whose thing the catalog still manages, by another spelling, hands on its history. Returns the rest."""
    entries = {key: ledger.entries[key] for key in left}
    types = {entry.type for entry in entries.values() if entry.created or entry.protected}
    heirs: dict[Place, str] = {}
    unknown: set[str] = set()
    for each in (each for each in sightings if each.provider.resource.type in types):
        try:
            place = each.kind.place(each.provider) if each.kind else _declaration(each, keyed_digest)
            heirs[place] = each.key
            if each.provider.in_ruby and has_inverse(each.provider.resource.type):
                unknown.add(each.provider.resource.type)  # It may manage what a native provider made.
        except (BunrakuError, OSError) as error:
            unknown.add(each.provider.resource.type)
            each.provider.say("warning", f"Orphans of this type are not looked for in this run: {describe(error)}")
    for key, entry in list(entries.items()):
        place = (entry.type, entry.marks.get("declaration", ""))
        with suppress(BunrakuError, OSError):  # The judge meets the same error, and keeps the thing.
            if entry.type in types and (provider := removing_provider(entry, context)):
                place = inverse_for(entry).place(provider)
        if heir := ledger.entries.get(heirs.get(place, "")):
            if not heir.created:
                heir = heir._replace(created=entry.created, marks=entry.marks)
            protected, secret = heir.protected or entry.protected, heir.secret or entry.secret
            ledger.put(
                heirs[place], heir._replace(protected=protected, secret=secret, claims=entry.claims | heir.claims)
            )
            ledger.forget(key)
        if place in heirs or entry.type in unknown:
            del entries[key]
    return list(entries)


def _declaration(sighting: Sighting, keyed_digest: KeyedDigest) -> Place:
    return sighting.provider.resource.type, marks_of(sighting.provider, None, keyed_digest)["declaration"]


def examine_orphans(
    ledger: Ledger, left: Iterable[str], judge: Judge, source: str, claim: str
) -> list[RemovalDecision]:
    """Lets go of what was never bunraku's, or is another source's too."""
    decisions = []
    for key in left:
        entry = ledger.entries[key]
        if _is_wanted_by_another(entry, source):
            ledger.put(key, entry._replace(claims={name: of for name, of in entry.claims.items() if name != source}))
        elif entry.created:
            moved = f"it was declared for {entry.claims[source]}, so it goes only if --remove names it"
            decisions.append(judge.examine(key, None if entry.claims[source] == claim else moved))
        elif not entry.protected:
            ledger.forget(key)
    return decisions


def to_destroy(ledger: Ledger, source: str | None, targets: Sequence[Selector]) -> list[str]:
    """The source's own entries. With targets, those that they cover and all that depends on these."""
    own = [
        key
        for key, entry in ledger.entries.items()
        if (source is None or source in entry.claims) and not _is_wanted_by_another(entry, source)
    ]
    if not targets:
        return own
    where = "the ledger" + (f" that belongs to {described(source)} alone" if source else "")
    chosen = set(ledger.covered(targets, own, where))
    dependents: dict[str, list[str]] = {}
    for node in (*ledger.entries, *ledger.joints):
        for need in ledger.needs_of(node):
            dependents.setdefault(need, []).append(node)
    waiting = list(chosen)
    while waiting:
        found = set(dependents.get(waiting.pop(), ())) - chosen
        chosen |= found
        waiting += found
    return [key for key in own if key in chosen]


def refuse_protected(decisions: Sequence[RemovalDecision], newly_tagged: Collection[str]) -> None:
    protected = [each for each in decisions if each.kept == PROTECTED]
    reasons = []
    if stored := ", ".join(each.entry.label for each in protected if each.key not in newly_tagged):
        reasons.append(f"the protection of {stored}. `bunraku ledger unprotect ADDRESS` lifts it")
    if new := ", ".join(each.entry.label for each in protected if each.key in newly_tagged):
        reasons.append(f"the new tag {PROTECTION_TAG} on {new}. Taking it out of the code lifts it")
    if reasons:
        why = ". Also because of ".join(reasons)
        raise Unfinished(f"Nothing was destroyed, because of {why}, and --target can leave it out.")
