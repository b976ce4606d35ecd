"""Finds the exports that a collector asks for. The database cannot see their secrets, so those are matched here."""

import orjson

from bunraku_catalog.secrets import has_secret_title
from bunraku_catalog.selection import selects
from bunraku_catalog.wire import Json, WireResource
from bunraku_pdb.errors import LostSecrets
from bunraku_pdb.jsontext import loads
from bunraku_pdb.prepare import stored_form
from bunraku_pdb.query.reader import Reader
from bunraku_pdb.sealing import Sealer


def collect(reader: Reader, sealer: Sealer, query: Json) -> bytes:
    """As JSON: each exporter with its resource, by certname, type and title."""
    match query:
        case ["and", _, _, ["not", ["=", "certname", str()]], own]:
            search = own
        case _:
            search = None
    found = []
    lost = set()
    has_secret_titles = False
    for row in reader.exports(query):
        title, data, is_wanted = row.title, row.data, row.matches
        if row.encrypted:
            # One that cannot be decrypted fails the compile even if it might not match, as nothing could tell.
            if (clear := sealer.unseal(data, row.certname)) is None:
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
    readable = orjson.dumps([(certname, orjson.Fragment(data)) for certname, _, _, data in found])
    if lost:
        raise LostSecrets(sorted(lost), readable)
    return readable


def _is_selected(resource: WireResource, search: Json) -> bool:
    return selects(search, resource["title"], resource["tags"], stored_form(resource)["parameters"])
