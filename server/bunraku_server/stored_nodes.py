"""What a server's store or a PuppetDB export knows, for compiles outside the server. Nothing here writes to either."""

import os
import secrets
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol, Self

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json, WireResource
from bunraku_compiler.analysis.fleet.exports import Exported
from bunraku_compiler.analysis.fleet.facts_files import node_with
from bunraku_compiler.analysis.fleet.run import Population, Progress
from bunraku_compiler.request import Export, Node, Pin
from bunraku_compiler.settings import CompilerSettings
from bunraku_migrations.database import open_database, sqlite_url
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.store import PuppetDB
from bunraku_server.data.export_archive import COMMANDS, import_archive
from bunraku_server.data.folder import DataDir
from bunraku_server.data.outages import worded_failures
from bunraku_server.fleet.pins import Pins
from bunraku_server.settings import DataSettings
from bunraku_server.worker.request import with_trusted
from bunraku_server.worker.server_facts import server_facts_of


class StoreReads(Protocol):
    """What is read of a store to compile its nodes."""

    def query_all(self, query: Json) -> Json: ...
    def latest_facts(self, certname: str) -> dict[str, Json] | None: ...
    def exports(self, query: Json) -> list[tuple[str, WireResource]]: ...


class StoredNodes(ABC):
    """A compile's `Store`. It can be sent to another process."""

    @property
    def pdb(self) -> PuppetDB:
        return _opened(self, os.getpid())

    @abstractmethod
    def open(self) -> PuppetDB: ...

    @contextmanager
    def briefly(self) -> Iterator[PuppetDB]:
        yield self.pdb

    def pins(self) -> dict[str, Pin]:
        return {}

    def exports(self, query: object) -> Sequence[Export]:
        with worded_failures():
            return [Export(*row) for row in self.pdb.exports(query)]

    def query(self, query: object) -> Json:
        with worded_failures():
            return self.pdb.query_all(query)

    def population(self, compiler: CompilerSettings, environment: str, only: str | None) -> Population:
        """Every active node that has facts, or only the one that is named."""
        with worded_failures(), self.briefly() as pdb:
            population = population_of(pdb, self.pins(), compiler, environment, only)
        if not population.nodes:
            raise BunrakuError(f"{self} has no facts of {only or 'any active node'}")
        return replace(population, query=self.query)


def population_of(
    pdb: StoreReads, pins: Mapping[str, Pin], compiler: CompilerSettings, environment: str, only: str | None = None
) -> Population:
    server_facts, exports = server_facts_of(compiler), defaultdict(list)
    names = [only] if only else sorted(row["certname"] for row in pdb.query_all("nodes[certname] {}"))
    nodes = [
        replace(node_with(name, environment, facts), server_facts=server_facts, pin=pins.get(name))
        for name in names
        if (facts := pdb.latest_facts(name)) is not None
    ]
    for certname, resource in pdb.exports(["=", "exported", True]):
        exports[certname].append(Exported.of(resource))
    return Population(nodes, dict(exports))


def query_facts(nodes: Sequence[Node], query: str) -> Json:
    """The answer of a store that holds only these nodes' facts."""
    with TemporaryDirectory(prefix="bunraku-") as scratch, ExitStack() as stack, worded_failures():
        engine = open_database(sqlite_url(Path(scratch, "facts.db")))
        stack.callback(engine.dispose)
        pdb = PuppetDB(engine, StoreSettings(), secret_key=secrets.token_bytes(32), producer="files")
        for node in nodes:
            pdb.store_facts(node.name, node.environment, with_trusted(dict(node.facts), node), datetime.now(UTC))
        return pdb.query_all(query)


@cache
def _opened(nodes: StoredNodes, _process: int) -> PuppetDB:
    """One for each process, as connections do not survive a fork."""
    return nodes.open()


@dataclass(frozen=True)
class ServerNodes(StoredNodes):
    """The nodes in a server's store."""

    data: DataSettings

    def __str__(self) -> str:
        return f"the server in {self.data.data_dir}"

    def open(self) -> PuppetDB:
        return DataDir(self.data).pdb

    def pins(self) -> dict[str, Pin]:
        with DataDir(self.data) as opened:
            return Pins(opened.engine).all()

    @contextmanager
    def briefly(self) -> Iterator[PuppetDB]:
        """It is closed again, so that workers inherit no connection."""
        with DataDir(self.data) as opened:
            yield opened.pdb


@dataclass(frozen=True)
class ExportedNodes(StoredNodes):
    """The nodes in a PuppetDB export."""

    archive: Path
    scratch: Path  # a private folder, for a store that holds the archive
    settings: StoreSettings

    @classmethod
    def load(cls, archive: Path, scratch: Path, settings: StoreSettings, progress: Progress) -> Self:
        nodes = cls(archive, scratch, settings)
        imported = import_archive(archive, nodes.pdb, progress, COMMANDS.keys() - {"reports"})
        if imported.refused:
            name, reason = imported.refused[0]
            raise BunrakuError(f"{archive}: {name!r:.300}: {reason}")
        if settings.node_ttl:
            # An export does not say which nodes had expired, and nobody collected from those.
            ttl = settings.node_ttl + (datetime.now(UTC) - imported.taken)
            replace(nodes, settings=replace(settings, node_ttl=ttl)).pdb.prune()
        return nodes

    def __str__(self) -> str:
        return str(self.archive)

    def open(self) -> PuppetDB:
        """An archive holds nothing to encrypt."""
        engine = open_database(sqlite_url(self.scratch / "archive.db"))
        return PuppetDB(engine, self.settings, secret_key=secrets.token_bytes(32), producer="")
