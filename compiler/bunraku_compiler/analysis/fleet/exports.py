"""A fleet's exported resources, held in memory in place of the store."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.masking import fingerprint, is_masked, masked, masked_parameters
from bunraku_catalog.secrets import has_secret_title
from bunraku_catalog.selection import selects
from bunraku_catalog.wire import Json, WireResource
from bunraku_compiler.errors import CompileError
from bunraku_compiler.request import NO_STORE, Export

Query: TypeAlias = Callable[[Json], Json]


class SealedExport(Exception):
    """A compile collects an export whose secrets the cache did not keep."""


class Exported(NamedTuple):
    """A resource that a node exports."""

    type: str
    shown_title: str
    # Each secret in the three below is masked.
    title: Json
    tags: Sequence[Json]
    parameters: dict[str, Json]
    digest: str  # of all that a collector receives
    resource: WireResource | None  # None once it is sealed

    @classmethod
    def of(cls, resource: WireResource) -> "Exported":
        secrets = resource.get("secrets", ())
        received = [resource["title"], resource.get("parameters"), resource.get("sensitive_parameters"), secrets]
        is_hidden = has_secret_title(resource)
        return cls(
            resource["type"],
            "redacted" if is_hidden else resource["title"],
            masked(resource["title"]) if is_hidden else resource["title"],
            [masked(tag) if tag in secrets else tag for tag in resource["tags"]],
            masked_parameters(resource),
            hashlib.blake2b(orjson.dumps(received), digest_size=20).hexdigest(),
            resource,
        )

    def sealed(self) -> "Exported":
        return self._replace(resource=None) if any(map(is_masked, [*self.tags, *self.parameters.values()])) else self


class _Selection(NamedTuple):
    rows: list[tuple[str, Exported]]
    # A number for each node's rows, and their sum: leaving a node out is then one subtraction.
    shares: dict[str, int]
    total: int


class ExportTable:
    """The exports of all nodes, which answers collectors' queries."""

    def __init__(self, by_node: Mapping[str, Sequence[Exported]]) -> None:
        self._by_type: dict[str, list[tuple[str, Exported]]] = defaultdict(list)
        for certname in sorted(by_node):
            for export in sorted(by_node[certname], key=lambda each: each.resource["title"] if each.resource else ""):
                self._by_type[export.type].append((certname, export))
        self._selections: dict[str, _Selection] = {}

    def matching(self, query: object) -> list[tuple[str, Exported]]:
        selection, collector = self._select(query)
        return [row for row in selection.rows if row[0] != collector]

    def digest(self, query: object) -> str:
        selection, collector = self._select(query)
        return f"{selection.total - selection.shares.get(collector, 0):x}"

    def _select(self, query: Json) -> tuple[_Selection, str]:
        """Many nodes ask the same but for leaving themselves out, so that clause is taken apart."""
        match query:
            case ["and", ["=", "type", kind], ["=", "exported", True], ["not", ["=", "certname", collector]], *rest]:
                key = json.dumps([kind, rest])
            case _:
                raise BunrakuError(f"exported resources cannot be selected by {json.dumps(query)}")
        if key not in self._selections:
            rows = [
                (certname, each)
                for certname, each in self._by_type[kind]
                if selects(["and", *rest], each.title, each.tags, each.parameters)
            ]
            shares: dict[str, int] = defaultdict(int)
            for certname, export in rows:
                shares[certname] += int(fingerprint([certname, export.digest]), 16)
            self._selections[key] = _Selection(rows, shares, sum(shares.values()))
        return self._selections[key], collector


class FleetStore:
    """What one compile sees of the other nodes."""

    def __init__(self, table: ExportTable, query: Query | None) -> None:
        self.table = table
        self._query = query

    def exports(self, query: object) -> Sequence[Export]:
        rows = []
        for certname, export in self.table.matching(query):
            if export.resource is None:
                raise SealedExport
            rows.append(Export(certname, export.resource))
        return rows

    def query(self, query: object) -> Json:
        if self._query is None:
            raise CompileError(NO_STORE, code="no_store")
        return self._query(query)
