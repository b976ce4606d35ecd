"""The file in which a node keeps what it manages, and what it created."""

import fcntl
import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bunraku_agent.errors import describe
from bunraku_agent.host.disk import save_private
from bunraku_agent.transaction.selectors import Selector
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json

FORMAT = 1
# Each turns a document of its format into one of the next.
UPGRADES: dict[int, Callable[[dict[str, Json]], dict[str, Json]]] = {}
PROTECTION_TAG = "prevent_destroy"


class UnreadableLedger(BunrakuError):
    pass


class LedgerEntry(NamedTuple):
    """One thing on the host. Its key comes from its real name, so that a new title or class changes nothing."""

    address: str
    type: str
    provider: str | None
    # For a type that has no inverse: whether it ever changed the host.
    created: bool
    protected: bool
    # Whether it ever held a Sensitive value, which the host may still have.
    secret: bool
    # Each source that declares it, with the node and environment that it did so for.
    claims: dict[str, str]
    # The attributes that find it again. None if its type has no inverse, or one of them is secret.
    locator: dict[str, Json] | None
    # A keyed digest of each part of its state, as a run last left that part.
    marks: dict[str, str]
    # Keys of entries and of joints.
    needs: list[str]
    # The classes and defined types around it. They select it, and are no part of its identity.
    within: list[str]
    # The key of the recursive file that it came with.
    part_of: str | None
    # Whether a person has lifted its protection since the last run. --destroy then passes over its tag.
    unprotected: bool = False

    @property
    def name(self) -> str | None:
        return str(self.locator.get("path" if self.type == "file" else "name")) if self.locator else None

    @property
    def label(self) -> str:
        """Its address by its real name, since its title may by now stand for something else."""
        return f"{self.type.capitalize()}[{self.name}]" if self.name else self.address


# The type of each field of an entry.
_SHAPE: tuple[Any, ...] = (
    str,
    str,
    str | None,
    bool,
    bool,
    bool,
    dict,
    dict | None,
    dict,
    list,
    list,
    str | None,
    bool,
)


class Ledger:
    """Raises UnreadableLedger. A missing file is an empty ledger."""

    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "ledger.json"
        self.lineage, self.serial = "", 0
        self.entries: dict[str, LedgerEntry] = {}
        # What passes dependencies on: a set of needs that several entries share, or those of a forgotten entry.
        self.joints: dict[str, list[str]] = {}
        # Each entry that was changed since it was read, as it was then.
        self._originals: dict[str, LedgerEntry | None] = {}
        self._older: tuple[int, bytes] | None = None
        try:
            self._read(self.path.read_bytes())
        except FileNotFoundError:
            pass
        except OSError as error:
            raise UnreadableLedger(f"the ledger cannot be read ({describe(error)})") from None
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise UnreadableLedger(f"the ledger {self.path} is damaged: restore it, or move it away") from None

    def _read(self, data: bytes) -> None:
        document = json.loads(data)
        if type(written := document["format"]) is not int:
            raise TypeError
        if written > FORMAT:
            raise UnreadableLedger(
                f"the ledger {self.path} has format {written}, and this bunraku knows only up to {FORMAT}: upgrade it"
            )
        for number in range(written, FORMAT):
            document, self._older = UPGRADES[number](document), (written, data)
        self.lineage, self.serial, self.joints = document["lineage"], document["serial"], document["joints"]
        self.entries = {key: LedgerEntry(**fields) for key, fields in document["entries"].items()}
        lists = [*self.joints.values(), *(entry.needs + entry.within for entry in self.entries.values())]
        if not (
            (type(self.lineage), type(self.serial)) == (str, int)
            and all(all(map(isinstance, entry, _SHAPE)) for entry in self.entries.values())
            and all(type(each) is list for each in lists)
            and {type(name) for each in lists for name in each} <= {str}
        ):
            raise TypeError

    def put(self, key: str, entry: LedgerEntry) -> None:
        if (known := self.entries.get(key)) != entry:
            self._originals.setdefault(key, known)
            self.entries[key] = entry

    def forget(self, key: str) -> None:
        if known := self.entries.pop(key, None):
            self._originals.setdefault(key, known)
            self.joints[key] = known.needs

    def joined(self, needs: Collection[str]) -> list[str]:
        """One name for several needs, so that an edge between two classes is not one for each pair of resources."""
        if len(needs) < 2:
            return list(needs)
        members = sorted(needs)
        name = f"#{hashlib.blake2b(ascii(members).encode(), digest_size=10).hexdigest()}"
        self.joints[name] = members
        return [name]

    def needs_of(self, node: str) -> list[str]:
        return self.entries[node].needs if node in self.entries else self.joints.get(node, [])

    def reach(self, roots: Iterable[str], seen: set[str]) -> Iterator[str]:
        """All that the roots need, however indirectly, less what is in `seen`, which grows."""
        waiting = list(roots)
        while waiting:
            for need in self.needs_of(waiting.pop()):
                if need not in seen:
                    seen.add(need)
                    waiting.append(need)
                    yield need

    def nearest(self, key: str) -> Iterator[str]:
        """The entries that one depends on with no other entry between."""
        nodes = list(self.needs_of(key))
        seen = set(nodes)
        for node in nodes:
            if node in self.entries:
                yield node
            else:
                nodes += set(self.needs_of(node)) - seen
                seen.update(self.needs_of(node))

    def covered(self, selectors: Sequence[Selector], among: Iterable[str], where: str) -> list[str]:
        """Raises BunrakuError for a selector that covers none of the keys."""
        entries = {key: self.entries[key] for key in among}
        names = {key: [entry.address, entry.label, *entry.within] for key, entry in entries.items()}
        for selector in selectors:
            if not any(map(selector.covers, names.values())):
                raise selector.unknown(where, (name for each in names.values() for name in each))
        return [key for key in names if any(selector.covers(names[key]) for selector in selectors)]

    def save(self, count_run: bool = False) -> None:
        """Writes only if an entry changed, or with `count_run`, which outdates every plan."""
        if not (self._originals or count_run):
            return
        with open(os.open(self.path.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o600)) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            stored = Ledger(self.path.parent)
            if (stored.lineage, stored.serial) != (self.lineage, self.serial):
                self._rebase(stored)
            if stored._older:
                save_private(self.path.with_name(f"ledger.format-{stored._older[0]}.json"), stored._older[1])
            self.lineage, self.serial = stored.lineage or os.urandom(16).hex(), stored.serial + 1
            used = set(self.reach(self.entries, set())) - self.entries.keys()
            document = {
                "format": FORMAT,
                "lineage": self.lineage,
                "serial": self.serial,
                "entries": {key: entry._asdict() for key, entry in self.entries.items()},
                "joints": {name: needs for name, needs in self.joints.items() if name in used},
            }
            save_private(self.path, json.dumps(document).encode())
        self._originals.clear()

    def _rebase(self, stored: "Ledger") -> None:
        """Runs of `apply` may overlap, as Puppet's may. Each keeps what the other wrote."""
        for key, original in self._originals.items():
            ours, theirs = self.entries.get(key), stored.entries.pop(key, None)
            if ours and theirs and original:
                parts = zip(original, ours, theirs, strict=True)
                stored.entries[key] = LedgerEntry._make(other if own == old else own for old, own, other in parts)
            elif ours and theirs:
                protected = ours.protected or theirs.protected
                stored.entries[key] = ours._replace(claims=theirs.claims | ours.claims, protected=protected)
            elif ours and not original:
                stored.entries[key] = ours
        self.entries, self.joints = stored.entries, stored.joints | self.joints
