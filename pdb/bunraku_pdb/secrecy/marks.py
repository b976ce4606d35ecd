"""What is known of a node's secrets, and how the names in its reports are looked up in that."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import msgspec

from bunraku_catalog.paths import clean_path
from bunraku_pdb.sealing import Sealer
from bunraku_pdb.secrecy.holders import FILE_WITH_SECRET, SECRET_FILE, TAG, CatalogSecrets, Holder

_Value = TypeVar("_Value")

# Of the holders that have left a node's catalog, and as many of the names.
_MOST_FORMER = 2000
# Puppet's steps at the two ends of a container, and the refreshes of `listen`, add a prefix to a name.
_REFERENCE = re.compile(r"(?<![\w:])(?:(?:Admissible|Completed)_)?([\w:]++)\[(listener_)?")


class HiddenName(msgspec.Struct, frozen=True, array_like=True):
    """A `Name` without its text."""

    kind: str
    length: int
    shown: str


class Marks(msgspec.Struct):
    """The holders and names of all the catalogs that a node was given, the newest last.

    None is dropped when it leaves the catalog: the old secret is still on the node, and a late report may yet come.
    """

    key: str  # tells the key of the digests from another
    holders: dict[str, Holder] = {}
    names: dict[str, HiddenName] = {}  # by digest

    def merged(self, found: CatalogSecrets, sealer: Sealer) -> "Marks":
        names = {
            _digest(sealer, each.kind, each.text): HiddenName(each.kind, len(each.text), each.shown)
            for each in found.names
        }
        now_secret = {f"{each.kind}[{each.text}]".lower() for each in found.names}
        former = {name: each for name, each in self.holders.items() if name.lower() not in now_secret}
        holders = {name: each | self.holders.get(name, each) for name, each in found.holders.items()}
        former_names = self.names if self.key == key_of(sealer) else {}
        return Marks(key_of(sealer), _after(former, holders), _after(former_names, names))


def key_of(sealer: Sealer) -> str:
    return _digest(sealer, "", "")


def _digest(sealer: Sealer, kind: str, text: str) -> str:
    return sealer.digest(f"name\0{kind}\0{text}".encode(errors="replace"))[:32]


def _after(former: dict[str, _Value], present: dict[str, _Value]) -> dict[str, _Value]:
    gone = [pair for pair in former.items() if pair[0] not in present]
    return dict(gone[-_MOST_FORMER:]) | present


class _Found(NamedTuple):
    """Where a text has a secret title or path, and what is shown in its place."""

    start: int
    end: int
    shown: str


class NodeSecrets:
    """Answers what the names in one node's report stand for."""

    def __init__(self, marks: Marks, sealer: Sealer) -> None:
        self._marks, self._sealer = marks, sealer
        self._is_key_lost = marks.key != key_of(sealer)
        lengths = defaultdict(set)
        for name in marks.names.values():
            lengths[name.kind].add(name.length)
        self._lengths = {kind: sorted(each, reverse=True) for kind, each in lengths.items()}
        self.has_secret_names = bool(lengths.keys() - {SECRET_FILE})

    def renamed(self, text: str) -> str:
        """With a stand-in for each secret title that it has in a reference."""
        parts, done = [], 0
        for found in self._secret_titles(text):
            parts += [text[done : found.start], found.shown]
            done = found.end
        return "".join([*parts, text[done:]])

    def renamed_title(self, text: str) -> str:
        """For a text that may be a title without its type."""
        stand_ins = (self._shown(kind, text) for kind in self._lengths if kind not in (TAG, SECRET_FILE))
        return next(filter(None, stand_ins), text)

    def is_secret_tag(self, tag: str) -> bool:
        return self._shown(TAG, tag) is not None

    def is_secret_file(self, path: str) -> bool:
        return self._shown(SECRET_FILE, clean_path(path)) is not None

    def holder(self, reference: str) -> Holder | None:
        """None for a resource that has nothing to do with a secret."""
        start = _REFERENCE.match(reference)
        if start is None:
            return None
        found = self._secret_title_at(start)
        if found and (found.end == len(reference) - 1 or start[1] == "File"):
            return Holder()
        holder = self._marks.holders.get(reference) or self._marks.holders.get(reference.replace("[listener_", "[", 1))
        if start[1] != "File":
            return holder
        holder = holder or next((each for folder, each in self._folders if reference.startswith(folder)), None)
        if self.is_secret_file(reference[len("File[") : -1]):
            return FILE_WITH_SECRET | (holder or Holder())
        return holder

    def holders_in(self, text: str) -> list[str]:
        """The references, as they may be shown, of the holders that a text names."""
        public = [reference for reference in self._marks.holders if reference in text] if "[" in text else []
        secret = [
            f"{start[0]}{found.shown}]"
            for start in _REFERENCE.finditer(text)
            if (found := self._secret_title_at(start))
        ]
        return list(dict.fromkeys([*public, *secret]))

    @cached_property
    def _folders(self) -> list[tuple[str, Holder]]:
        return [(f"{name[:-1].rstrip('/')}/", each) for name, each in self._marks.holders.items() if each.recurses]

    def _secret_titles(self, text: str) -> Iterator[_Found]:
        done = 0
        for start in _REFERENCE.finditer(text) if self.has_secret_names else ():
            if start.start() >= done and (found := self._secret_title_at(start)):
                done = found.end
                yield found

    def _secret_title_at(self, start: re.Match[str]) -> _Found | None:
        """A title may have brackets of its own, so it is its length that says where it ends."""
        kind, text = start[1].lower(), start.string
        endings = ("]", "/") if kind == "file" else ("]",)
        for first in {start.end(1) + 1, start.end()}:
            for length in self._lengths.get(kind, ()):
                end = first + length
                if text.startswith(endings, end) and (shown := self._shown(kind, text[first:end])) is not None:
                    return _Found(first, end, shown)
        return None

    def _shown(self, kind: str, text: str) -> str | None:
        if len(text) not in self._lengths.get(kind, ()):
            return None
        if self._is_key_lost:  # The CA was replaced. Until the node's next catalog, any name of that length may be it.
            return "redacted"
        name = self._marks.names.get(_digest(self._sealer, kind, text))
        return name.shown if name else None
