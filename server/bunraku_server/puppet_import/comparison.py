"""Sets this compiler's catalogs beside those that a PuppetDB holds. Both are compared in PuppetDB's form."""

import os
from collections.abc import Hashable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import orjson

from bunraku_catalog.changes import Change
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json, unmarked
from bunraku_compiler.analysis.fleet.facts_files import node_with
from bunraku_compiler.analysis.fleet.outcome import Failure
from bunraku_compiler.analysis.fleet.run import Progress
from bunraku_compiler.analysis.impact.compare import NodeImpact
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.run import compile_catalog
from bunraku_compiler.questions import about
from bunraku_compiler.request import Node
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.prepare import prepare_catalog
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.store import PuppetDB
from bunraku_server.puppet_import.catalog_changes import catalog_changes
from bunraku_server.settings import ServerSettings
from bunraku_server.stored_nodes import ExportedNodes
from bunraku_server.worker.classifier import Classifier
from bunraku_server.worker.server_facts import server_facts_of


class Compared(NamedTuple):
    """How each node's catalog differs, and which nodes were left out."""

    nodes: dict[str, NodeImpact]
    # Nodes of which the archive has only the facts, or only the catalog.
    left_out: list[str]
    # PuppetDB keeps no Sensitive parameter, so there is nothing to compare these with.
    secrets: int


@dataclass(frozen=True)
class Comparison:
    """Compiles the nodes of a PuppetDB export, and compares their catalogs with the exported ones."""

    compiler: CompilerSettings
    server: ServerSettings
    store: StoreSettings
    scratch: Path  # a private folder, for a store that holds the archive
    environment: str | None  # None is that of each node's old catalog

    def run(self, archive: Path, progress: Progress) -> Compared:
        Classifier(self.server, self.compiler).check()
        old = ExportedNodes.load(archive, self.scratch, self.store, progress)
        listed = old.query("nodes[certname, facts_environment, catalog_environment] { order by certname }")
        whole = {row["certname"]: row["catalog_environment"] for row in listed if all(row.values())}
        if not whole:
            raise BunrakuError(f"{archive} has no node with both facts and a catalog")
        nodes, hidden, shared = {}, 0, dict[Hashable, Change]()
        try:
            with ProcessPoolExecutor(min(len(whole), os.cpu_count() or 1)) as pool:
                for name, (node, count) in zip(
                    whole, pool.map(partial(self._compare, old), whole, whole.values()), strict=True
                ):
                    node.changes = [shared.setdefault(change.essence, change) for change in node.changes]
                    nodes[name], hidden = node, hidden + count
                    progress("catalogs", len(nodes), len(whole))
        except BrokenExecutor:
            raise BunrakuError("a compiling process was killed. Did the host run out of memory?") from None
        return Compared(nodes, [row["certname"] for row in listed if row["certname"] not in whole], hidden)

    def _compare(self, old: ExportedNodes, certname: str, environment: str) -> tuple[NodeImpact, int]:
        pdb = old.pdb
        if not _COMPILER:
            _COMPILER.append(Compiler(self.compiler))
        try:
            (catalog, secrets), reads = _COMPILER[0].examine(
                self._node(pdb, certname, environment), lambda each: (compile_catalog(each), each.secrets.texts), old
            )
        except BunrakuError as error:
            location = error.location if isinstance(error, CompileError) else None
            return NodeImpact(failure=Failure(str(location or error), str(error))), 0
        prepared = prepare_catalog(catalog | {"resources": list(map(unmarked, catalog["resources"]))})
        new = {"resources": orjson.loads(prepared.resources), "edges": orjson.loads(prepared.edges)}
        changes = list(catalog_changes(_old_contents(pdb, certname), new, catalog["resources"], secrets))
        volatile = [about(question) for question in reads if question[0] == "volatile"]
        hidden = sum(len(resource.get("sensitive_parameters", ())) for resource in catalog["resources"])
        return NodeImpact(changes=changes, volatile=volatile), hidden

    def _node(self, pdb: PuppetDB, certname: str, environment: str) -> Node:
        node = node_with(certname, environment, pdb.latest_facts(certname) or {})
        node = replace(node, server_facts=server_facts_of(self.compiler))
        classifier = Classifier(self.server, self.compiler)
        node = classifier.classify(classifier.with_trusted_data(node)).node
        return replace(node, environment=self.environment or node.environment)


_COMPILER: list[Compiler] = []  # of a worker


def _old_contents(pdb: PuppetDB, certname: str) -> dict[str, Json]:
    own = ["=", "certname", certname]
    edges = [
        {end: {part: row[f"{end}_{part}"] for part in ("type", "title")} for end in ("source", "target")} | row
        for row in pdb.query_all(["from", "edges", own])
    ]
    return {"resources": pdb.query_all(["from", "resources", own]), "edges": edges}
