"""Compiles a fleet until every node has collected what the others export."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.analysis.fleet.exports import Exported, ExportTable, FleetStore, Query
from bunraku_compiler.analysis.fleet.outcome import Outcome
from bunraku_compiler.analysis.fleet.snapshot import Code, SnapshotCompiler
from bunraku_compiler.questions import about
from bunraku_compiler.request import Node

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

Exports: TypeAlias = Mapping[str, Sequence[Exported]]
# Told of what is being compiled, how many nodes are done, and how many there are.
Progress: TypeAlias = Callable[[str, int, int], None]

_MAX_ROUNDS = 8
# A new process must load the code first, which takes as long as several compiles.
_FEW_NODES = 4
# Each batch carries all exports to its worker.
_BATCHES_A_WORKER = 20


@dataclass(frozen=True)
class Population:
    """The nodes to compile, and what the store knows besides."""

    nodes: Sequence[Node]
    stored_exports: Exports = field(default_factory=dict)
    query: Query | None = None  # It is sent to workers, so it must pickle.
    # The two below are not among `nodes`. The classifier puts these in another environment, which is named,
    elsewhere: Mapping[str, str] = field(default_factory=dict)
    # and it fails for these, with this message.
    unclassified: Mapping[str, str] = field(default_factory=dict)


class Settled(NamedTuple):
    """Each node's outcome and exports, once no further round changes them."""

    outcomes: dict[str, Outcome]
    exports: Exports
    compiled: set[str]


class Fleet:
    """Compiles many nodes, in several processes where that pays."""

    def __init__(self, population: Population, progress: Progress) -> None:
        self.population = population
        self._progress = progress
        self._pool: ProcessPoolExecutor | None = None
        self._workers = min(os.cpu_count() or 1, 8)
        self._shared: dict[Any, Any] = {}
        # The outcomes whose facts and classification are checked, which then holds for any version of the code.
        self._given: dict[str, tuple[Outcome, Node]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def settle(
        self,
        compiler: SnapshotCompiler,
        label: str,
        cached: Mapping[str, Outcome],
        earlier: Exports,
        nodes: Sequence[Node] | None = None,
    ) -> Settled:
        """Of `cached`, what still holds is kept. As in the store, a node that fails keeps its `earlier` exports."""
        nodes = self.population.nodes if nodes is None else nodes
        exports = {**earlier, **{name: outcome.exports for name, outcome in cached.items() if not outcome.failure}}
        table = ExportTable(exports)
        store = FleetStore(table, self.population.query)
        outcomes = {
            node.name: cached[node.name]
            for node in nodes
            if node.name in cached and self._holds(cached[node.name], compiler, node, store)
        }
        sound = {name for name, outcome in outcomes.items() if not outcome.failure}
        waiting, compiled = [node for node in nodes if node.name not in outcomes], set[str]()
        for _ in range(_MAX_ROUNDS):
            for done, (name, outcome) in enumerate(self._compile(compiler, waiting, table), 1):
                outcomes[name] = self._compact(outcome)
                compiled.add(name)
                if not outcome.failure:
                    exports[name] = outcome.exports
                    sound.add(name)
                elif name not in sound:
                    exports[name] = earlier.get(name, ())
                self._progress(label, done, len(waiting))
            table = ExportTable(exports)
            if not (waiting := [node for node in nodes if _collects_otherwise(outcomes[node.name], table)]):
                return Settled({node.name: outcomes[node.name] for node in nodes}, exports, compiled)
        raise BunrakuError(
            f"in {label}, what {waiting[0].name} collects still changes after {_MAX_ROUNDS} rounds of compiles. "
            "Does an exported resource depend on chance, or on what its own node collects?"
        )

    def _holds(self, outcome: Outcome, compiler: SnapshotCompiler, node: Node, store: FleetStore) -> bool:
        checked, checked_for = self._given.get(node.name, (None, None))
        if checked is not outcome or checked_for is not node:
            if not compiler.is_given(outcome, node, store):
                return False
            self._given[node.name] = outcome, node
        return compiler.has_code(outcome.code)

    def _compact(self, outcome: Outcome) -> Outcome:
        """Nodes read mostly the same things, so one copy of each serves them all, here and in the cache."""
        shared = self._shared.setdefault
        return replace(
            outcome,
            code=[shared(each, each) for each in outcome.code],
            reads={shared(each, each): summary for each, summary in outcome.reads.items()},
        )

    def _compile(
        self, compiler: SnapshotCompiler, nodes: list[Node], table: ExportTable
    ) -> Iterator[tuple[str, Outcome]]:
        query = self.population.query
        if self._workers == 1 or (self._pool is None and len(nodes) <= _FEW_NODES):
            yield from ((node.name, compiler.assess(node, FleetStore(table, query))) for node in nodes)
            return
        from concurrent.futures import BrokenExecutor, as_completed

        from bunraku_compiler.analysis.fleet.workers import worker_pool

        self._pool = self._pool or worker_pool(self._workers)
        size = len(nodes) // (self._workers * _BATCHES_A_WORKER) + 1
        try:
            for batch in as_completed(
                self._pool.submit(_assess, type(compiler), compiler.code, nodes[start : start + size], table, query)
                for start in range(0, len(nodes), size)
            ):
                yield from batch.result()
        except BrokenExecutor:
            raise BunrakuError("a compiling process was killed. Did the host run out of memory?") from None


def _collects_otherwise(outcome: Outcome, table: ExportTable) -> bool:
    return any(
        question[0] == "exports" and table.digest(json.loads(about(question))) != summary
        for question, summary in outcome.reads.items()
    )


_COMPILERS: dict[str, SnapshotCompiler] = {}  # of a worker


def _assess(
    kind: type[SnapshotCompiler], code: Code, nodes: list[Node], table: ExportTable, query: Query | None
) -> list[tuple[str, Outcome]]:
    if code.folder not in _COMPILERS:
        _COMPILERS[code.folder] = kind(code)
    return [(node.name, _COMPILERS[code.folder].assess(node, FleetStore(table, query))) for node in nodes]
