"""The nodes that a server knows, for compiles outside it. Nothing here writes."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.analysis.exports import Exported
from bunraku_compiler.analysis.facts_files import node_with
from bunraku_compiler.analysis.fleet import Population
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.store import PuppetDB
from bunraku_server.data_dir import DataDir
from bunraku_server.outages import worded_failures
from bunraku_server.pool.jobs import server_facts_of
from bunraku_server.settings import DataSettings


def stored_population(data: DataSettings, compiler: CompilerSettings, environment: str, only: str | None) -> Population:
    """Every active node that has facts, or only the one that is named."""
    server_facts, exports = server_facts_of(compiler), defaultdict(list)
    with worded_failures(), DataDir(data) as opened:
        pdb = opened.pdb
        names = [only] if only else sorted(row["certname"] for row in pdb.query_all("nodes[certname] {}"))
        nodes = [
            replace(node_with(name, environment, facts), server_facts=server_facts)
            for name in names
            if (facts := pdb.latest_facts(name)) is not None
        ]
        for certname, resource in pdb.exports(["=", "exported", True]):
            exports[certname].append(Exported.of(resource))
    if not nodes:
        raise BunrakuError(f"the server in {data.data_dir} has no facts of {only or 'any active node'}")
    return Population(nodes, dict(exports), _StoredQuery(data))


@dataclass(frozen=True)
class _StoredQuery:
    data: DataSettings

    def __call__(self, query: Json) -> Json:
        with worded_failures():
            return _store(self.data, os.getpid()).query_all(query)


@cache
def _store(data: DataSettings, _process: int) -> PuppetDB:
    """One for each process, as connections do not survive a fork."""
    return DataDir(data).pdb
