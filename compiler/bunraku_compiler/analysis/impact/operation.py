"""A whole comparison, from nodes and two versions of the code to the impact. A command and a server both call it."""

import gc
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.analysis.fleet.run import Fleet, Population, Progress
from bunraku_compiler.analysis.fleet.snapshot import Code, Snapshot, SnapshotCompiler
from bunraku_compiler.analysis.impact.compare import CodeMoved, Comparison, Impact, Reclassified
from bunraku_compiler.analysis.impact.revisions import deployed_commit

_ATTEMPTS = 3
# Loaded code lives to the end, so frequent collections only cost time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000


@dataclass(frozen=True)
class Side:
    """One of the two versions."""

    label: str
    code: Code
    commit: str | None = None  # None: the one that its deploy noted, if there is one


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """How two versions are to be compared."""

    # It is given the folders of the two versions, as each may have node groups of its own.
    classify: Callable[[Population, tuple[str, str]], tuple[Population, Reclassified | None]]
    use_cache: bool
    progress: Progress
    warn: Callable[[str], None]

    def run(self, sides: Sequence[Side], population: Population, selected: Collection[str] | None) -> Impact:
        """The impact on the `selected` nodes. If they collect, the others are compiled too, for their exports."""
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        if selected is None:
            return self._steadily(sides, population)
        nodes = [node for node in population.nodes if node.name in selected]
        if not nodes:
            raise BunrakuError("the query selects no node that has facts")
        impact = self._steadily(sides, replace(population, nodes=nodes))
        if impact.collects and len(nodes) < len(population.nodes):
            impact = self._steadily(sides, population)
        return replace(impact, nodes={name: node for name, node in impact.nodes.items() if name in selected})

    def _steadily(self, sides: Sequence[Side], population: Population) -> Impact:
        for _ in range(_ATTEMPTS):
            try:
                return self._compare(sides, population)
            except CodeMoved as moved:
                self.warn(f"Warning: {moved}. Starting again.")
        raise BunrakuError(
            f"the code changed during each of {_ATTEMPTS} comparisons. Wait for the deploy, or use --repo"
        )

    def _compare(self, sides: Sequence[Side], population: Population) -> Impact:
        with ExitStack() as stack:
            snapshot, (old, new) = Snapshot(), sides
            before, after = (stack.enter_context(closing(SnapshotCompiler(each.code, snapshot))) for each in sides)
            commits = old.commit or deployed_commit(before.root), new.commit or deployed_commit(after.root)
            population, reclassified = self.classify(population, (before.root, after.root))
            fleet = stack.enter_context(Fleet(population, self.progress))
            impact = Comparison(before, after, (old.label, new.label)).run(fleet, self.use_cache, reclassified)
        return replace(impact, commits=commits)


def selected_by(rows: object) -> set[str]:
    """The certnames in a query's answer."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) and "certname" in row for row in rows):
        raise BunrakuError("the query must give the field certname, as in `inventory[certname] { ... }`")
    return {row["certname"] for row in rows}
