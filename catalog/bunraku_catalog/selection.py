"""Answers a collector's query for an export that is at hand, as the store does in SQL."""

import json
from collections.abc import Mapping, Sequence

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.masking import fingerprint
from bunraku_catalog.wire import Json


def selects(query: Json, title: Json, tags: Sequence[Json], parameters: Mapping[str, Json]) -> bool:
    """The title, any tag and any parameter may be masked."""
    match query:
        case ["and", *parts]:
            return all(selects(part, title, tags, parameters) for part in parts)
        case ["or", *parts]:
            return any(selects(part, title, tags, parameters) for part in parts)
        case ["not", part]:
            return not selects(part, title, tags, parameters)
        case ["=", "title", str(wanted)]:
            return _is(title, wanted)
        case ["=", "tag", str(wanted)]:
            return any(_is(tag, wanted.lower()) for tag in tags)
        case ["=", ["parameter", str(name)], wanted]:
            return name in parameters and fingerprint(parameters[name]) == fingerprint(wanted)
    raise BunrakuError(f"exported resources cannot be selected by {json.dumps(query)}")


def _is(value: Json, text: str) -> bool:
    return value == text if type(value) is str else fingerprint(value) == fingerprint(text)
