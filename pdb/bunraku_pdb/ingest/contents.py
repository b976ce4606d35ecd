"""A catalog's resources and edges. They stay JSON text as far as they can, since most of it is already stored."""

import hashlib
from typing import Literal, NamedTuple

import msgspec

from bunraku_catalog.rich_text import readable
from bunraku_catalog.wire import Json
from bunraku_pdb.errors import CommandError, brief
from bunraku_pdb.ingest import payloads
from bunraku_pdb.jsontext import check_depth, digest, dumps, loads
from bunraku_pdb.tables import RELATIONSHIPS

LISTS = ("resources", "edges")
_UNREADABLE = (msgspec.MsgspecError, RecursionError, UnicodeDecodeError)
_Places = dict[tuple[str, str], int]


class _Resource(msgspec.Struct, gc=False):
    type: str
    title: str
    exported: bool


class _End(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    type: str
    title: str


class _Edge(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    source: _End
    target: _End
    relationship: Literal["contains", "before", "required-by", "notifies", "subscription-of"]


class Rows(NamedTuple):
    """Numbers are places in `resources` and in `digests`."""

    resources: list[msgspec.Raw]
    digests: list[str]
    edges: list[tuple[int, int, int]]
    exports: dict[int, Json]


class Contents(NamedTuple):
    resources: bytes
    edges: bytes
    # The exported resources with their secrets, if `resources` does not have them so.
    exports: bytes | None = None

    def fingerprint(self) -> bytes:
        summary = hashlib.sha256(self.resources)
        summary.update(self.edges)
        return summary.digest()

    def storable(self, max_depth: int) -> "Contents":
        """Without rich values and NULs, which are rare enough to pay for a second reading."""
        if b"__ptype" not in self.resources and b"\\u" not in self.resources and b"\\u" not in self.edges:
            return self
        listed = parse(self.resources)
        check_depth(listed, max_depth + 3)
        exported = [each for each in listed if type(each) is dict and each.get("exported") is True]
        return Contents(dumps(readable(listed)), dumps(parse(self.edges)), dumps(exported))

    def rows(self) -> Rows:
        try:
            texts = msgspec.json.decode(self.resources, type=list[msgspec.Raw])
            kept_at, exported_at = _places(msgspec.json.decode(self.resources, type=list[_Resource]))
            links = _links(msgspec.json.decode(self.edges, type=list[_Edge]), exported_at | kept_at)
        except _UNREADABLE as error:
            # Checking every shape takes longer than storing does, so it is done only to name a fault.
            whole = {"resources": parse(self.resources), "edges": parse(self.edges)}
            payloads.validated(payloads.Contents, whole, "the catalog")
            raise CommandError(f"the catalog cannot be stored: {error}") from None
        if self.exports is None:
            exports = {place: parse(bytes(texts[place])) for place in exported_at.values()}
        else:
            exported = parse(self.exports)
            pairs = zip(exported, exported_at, strict=False)
            if len(exported) != len(exported_at) or any(
                (each.get("type"), each.get("title")) != address and "secrets" not in each for each, address in pairs
            ):
                raise CommandError("the catalog cannot be stored: an export's type and title must be plain strings")
            exports = dict(zip(exported_at.values(), exported, strict=True))
        return Rows(texts, list(map(digest, texts)), links, exports)


def parse(text: bytes) -> Json:
    try:
        return loads(text)
    except ValueError as error:
        raise CommandError(f"the body is not JSON in UTF-8: {error}") from None


def parse_catalog(body: bytes) -> Json:
    """The payload of `replace catalog`, with its two lists left unparsed."""
    try:
        parts = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    except _UNREADABLE:
        return parse(body)
    return {
        key: text if key in LISTS and memoryview(text)[0] == ord("[") else parse(bytes(text))
        for key, text in parts.items()
    }


def _places(listed: list[_Resource]) -> tuple[_Places, _Places]:
    """Where the catalog's own resources are, and where its exported ones."""
    kept: _Places = {}
    exported: _Places = {}
    for place, resource in enumerate(listed):
        address = resource.type, resource.title
        if (exported if resource.exported else kept).setdefault(address, place) != place:
            raise CommandError(f"the catalog cannot be stored: it has {brief(address)} twice")
    return kept, exported


def _links(listed: list[_Edge], places: _Places) -> list[tuple[int, int, int]]:
    try:
        return [
            (
                places[edge.source.type, edge.source.title],
                places[edge.target.type, edge.target.title],
                RELATIONSHIPS.index(edge.relationship),
            )
            for edge in listed
        ]
    except KeyError as error:
        missing = brief(error.args[0])
        raise CommandError(f"the catalog cannot be stored: an edge names {missing}, which it lacks") from None
