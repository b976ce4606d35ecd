"""Finds the exports that a collector asks for. The database cannot see their secrets, so those are matched here."""

import threading
from typing import NamedTuple

import orjson
from sqlalchemy import Engine, select

from bunraku_catalog.secrets import has_secret_title
from bunraku_catalog.selection import selects
from bunraku_catalog.wire import Json, WireResource
from bunraku_pdb.errors import LostSecrets
from bunraku_pdb.jsontext import clean, dumps, loads
from bunraku_pdb.prepare import stored_form
from bunraku_pdb.query.reader import Reader
from bunraku_pdb.sealing import Sealer
from bunraku_pdb.sql.alone import read_value
from bunraku_pdb.tables import exports_version

_VERSION = select(exports_version.c.token)
_MOST_BYTES = 16 * 2**20
_BYTES_OF_AN_ENTRY = 200


class _Found(NamedTuple):
    """The exports that match a condition, whichever node asks."""

    pairs: list[tuple[str, bytes]]  # each exporter, and the JSON of it with its resource
    lost: set[str]  # the exporters of those that cannot be decrypted

    def as_json(self, asker: str | None) -> bytes:
        """Less the asker's own."""
        readable = b"[%s]" % b",".join([text for certname, text in self.pairs if certname != asker])
        if lost := [certname for certname in self.lost if certname != asker]:
            raise LostSecrets(sorted(lost), readable)
        return readable


class _Collector(NamedTuple):
    """A collector's query, taken apart."""

    asker: str
    condition: Json  # the same for all nodes that have this collector
    search: Json  # the part of that which the manifest wrote, or None


class Collecting:
    """Keeps what each collector has found for as long as the database's token says that no export has changed."""

    def __init__(self, reader: Reader, engine: Engine, sealer: Sealer) -> None:
        self._reader = reader
        self._engine = engine
        self._sealer = sealer
        self._keeping = threading.Lock()
        self._kept: dict[tuple[str, bytes], _Found] = {}  # by token and condition
        self._token: str | None = None
        self._bytes = 0

    def collect(self, query: Json) -> bytes:
        """As JSON: each exporter with its resource, by certname, type and title."""
        if (collector := _collector_in(query)) is None:
            return self._find(query, None, for_collector=False).as_json(None)
        token = read_value(self._engine, _VERSION)
        text = dumps(collector.condition)
        if (found := self._kept.get((token, text))) is None:
            found = self._find(collector.condition, collector.search, for_collector=True)
            # An older token comes back if the database is put back, so newer exports must not be kept under it.
            if token and not found.lost and token == read_value(self._engine, _VERSION):
                self._keep(token, text, found)
        return found.as_json(collector.asker)

    def recall(self, query: Json) -> bytes | None:
        """The same if that is kept, for one short read of the database."""
        if (collector := _collector_in(query)) is None:
            return None
        found = self._kept.get((read_value(self._engine, _VERSION), dumps(collector.condition)))
        return found.as_json(collector.asker) if found else None

    def _keep(self, token: str, condition: bytes, found: _Found) -> None:
        size = len(condition) + _BYTES_OF_AN_ENTRY + sum(len(text) + _BYTES_OF_AN_ENTRY for _, text in found.pairs)
        with self._keeping:
            if token != self._token:
                self._token = token
                self._kept = {}
                self._bytes = 0
            if self._bytes + size <= _MOST_BYTES:
                self._kept[token, condition] = found
                self._bytes += size

    def _find(self, condition: Json, search: Json, *, for_collector: bool) -> _Found:
        found = []
        lost = set()
        has_secret_titles = False
        for row in self._reader.exports(condition, for_collector=for_collector):
            title, data, is_wanted = row.title, row.data, row.matches
            if row.encrypted:
                # One that cannot be decrypted fails the compile even if it might not match, as nothing could tell.
                if (clear := self._sealer.unseal(data, row.certname)) is None:
                    lost.add(row.certname)
                    continue
                data = clear
                if b'"secrets":' in data and "secrets" in (resource := loads(data)):
                    # With a search, each of these also comes as a row that did not match.
                    is_wanted = search is None or (not row.matches and _is_selected(resource, search))
                    title = resource["title"]
                    has_secret_titles |= has_secret_title(resource)
            if is_wanted:
                found.append((row.certname, row.type, title, data))
        if has_secret_titles:
            found.sort()
        return _Found([(certname, b"[%s,%s]" % (orjson.dumps(certname), data)) for certname, _, _, data in found], lost)


def _collector_in(query: Json) -> _Collector | None:
    match query:
        case [
            "and",
            ["=", "type", _] as kind,
            ["=", "exported", _] as exported,
            ["not", ["=", "certname", str(name)]],
            *search,
        ] if len(search) <= 1 and all(map(_is_search, search)):
            return _Collector(clean(name), ["and", kind, exported, *search], search[0] if search else None)
    return None


def _is_search(condition: Json) -> bool:
    """Whether a collector could have it. It is then about the resource alone, which the token covers."""
    match condition:
        case ["and" | "or" | "not", *parts]:
            return all(map(_is_search, parts))
        case ["=", "title" | "tag" | ["parameter", _], _]:
            return True
    return False


def _is_selected(resource: WireResource, search: Json) -> bool:
    return selects(search, resource["title"], resource["tags"], stored_form(resource)["parameters"])
