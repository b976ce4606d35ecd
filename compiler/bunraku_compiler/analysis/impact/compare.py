"""What a change to the code does to each node."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from bunraku_catalog.changes import Change, changes
from bunraku_catalog.diff import Difference
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.notifications import refreshed_by
from bunraku_catalog.schemas import METAPARAMETERS
from bunraku_compiler.analysis.fleet.exports import Exported, SealedExport
from bunraku_compiler.analysis.fleet.outcome import Contents, Failure, Outcome
from bunraku_compiler.analysis.fleet.run import Fleet, Population, Settled
from bunraku_compiler.analysis.fleet.served_files import Fetch, served_differences
from bunraku_compiler.analysis.fleet.snapshot import SnapshotCompiler
from bunraku_compiler.analysis.impact.cache import OutcomeCache
from bunraku_compiler.analysis.impact.destruction import Destruction
from bunraku_compiler.analysis.impact.order import Move, moves
from bunraku_compiler.analysis.impact.plugins import PluginChanges, files_below
from bunraku_compiler.environment_conf import EnvironmentConf
from bunraku_compiler.layout import LIVE
from bunraku_compiler.request import Node

# They name the branch, so they differ between any two.
_DEPLOY_MARKS = {"/.r10k-deploy.json", "/.g10k-deploy.json"}


@dataclass
class NodeImpact:
    """How one node's catalog changes."""

    changes: list[Change] = field(default_factory=list)
    refreshed: list[str] = field(default_factory=list)
    exports: list[str] = field(default_factory=list)  # those that are added, removed or changed
    failure: Failure | None = None
    failed_before: bool = False
    new_cycles: list[Sequence[str]] = field(default_factory=list)
    old_cycles: list[Sequence[str]] = field(default_factory=list)
    volatile: list[str] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)  # why the catalogs may not show all that changes
    pinned_to: str | None = None  # another environment, so that it was not compiled

    @property
    def status(self) -> Literal["unchanged", "changed", "failed", "unknown", "pinned"]:
        if self.pinned_to:
            return "pinned"
        if self.failure or self.new_cycles:
            return "failed"
        if self.changes or self.moves or self.failed_before:
            return "changed"
        return "unknown" if self.unknown else "unchanged"


@dataclass
class Impact:
    """How every node's catalog changes."""

    labels: tuple[str, str]
    nodes: dict[str, NodeImpact]
    compiled: tuple[set[str], set[str]]  # under each version
    commits: tuple[str | None, str | None] = (None, None)
    collects: bool = False  # whether a node asks for other nodes' exports

    @property
    def exit_status(self) -> int:
        statuses = {node.status for node in self.nodes.values()}
        if "failed" in statuses:
            return 1
        return 2 if statuses & {"changed", "unknown"} else 0


class Reclassified(NamedTuple):
    """The fleet under the second version, if that has other node groups."""

    population: Population
    unknown: Mapping[str, str]  # by certname: what changes for it in an environment that is not compared


class CodeMoved(BunrakuError):
    """A deploy came while the fleet was compiled."""


class Comparison:
    """Compiles a fleet with two versions of the code, and compares the catalogs."""

    def __init__(self, before: SnapshotCompiler, after: SnapshotCompiler, labels: tuple[str, str]) -> None:
        self._before, self._after, self._labels = before, after, labels
        self._served = lru_cache(maxsize=None)(self._compare_served)
        self._shared: dict[Hashable, Change] = {}
        self._plugins = PluginChanges(before.layout, after.layout)
        self._version_command_differs = _version_command(after) not in (None, _version_command(before))

    def run(self, fleet: Fleet, use_cache: bool, reclassified: Reclassified | None = None) -> Impact:
        later, unknown = reclassified or Reclassified(fleet.population, {})
        names = [node.name for node in fleet.population.nodes]
        cache = OutcomeCache(self._before, names) if use_cache else None
        cached = cache.load() if cache else {}
        try:
            old, new = self._settle(fleet, later.nodes, cached, cache)
        except SealedExport:
            whole = {name: each for name, each in cached.items() if all(export.resource for export in each.exports)}
            old, new = self._settle(fleet, later.nodes, whole, cache)
        nodes = {name: self._node(old.outcomes[name], new.outcomes[name]) for name in names if name in new.outcomes}
        for name, node in nodes.items():
            node.exports = _changed_exports(old.exports.get(name, ()), new.exports.get(name, ()))
        for compiler, settled, label in zip((self._before, self._after), (old, new), self._labels, strict=True):
            if not compiler.is_as_read(settled.outcomes.values()):
                raise CodeMoved(f"the code of {label} changed while it was compared")
        nodes |= _left_out(fleet.population, later, new.outcomes)
        nodes |= {name: _beyond(reason, new.outcomes.get(name)) for name, reason in unknown.items()}
        outcomes = (*old.outcomes.values(), *new.outcomes.values())
        collects = any(question[0] == "exports" for outcome in outcomes for question in outcome.reads)
        return Impact(self._labels, nodes, (old.compiled, new.compiled), collects=collects)

    def _settle(
        self, fleet: Fleet, later: Sequence[Node], cached: Mapping[str, Outcome], cache: OutcomeCache | None
    ) -> tuple[Settled, Settled]:
        old = fleet.settle(self._before, self._labels[0], cached, fleet.population.stored_exports)
        if cache:
            cache.save(old.outcomes, old.compiled)
        reusable = old.outcomes if self._before.shape == self._after.shape else {}
        return old, fleet.settle(self._after, self._labels[1], reusable, old.exports, later)

    def _node(self, old: Outcome, new: Outcome) -> NodeImpact:
        node = NodeImpact(failure=new.failure, failed_before=old.failure is not None, volatile=new.volatile)
        if new.failure:
            return node
        # Cycles that share a resource are one knot, whichever way through it is the shortest now.
        knotted = {resource for cycle in old.cycles for resource in cycle}
        node.new_cycles = [cycle for cycle in new.cycles if knotted.isdisjoint(cycle)]
        node.old_cycles = [cycle for cycle in new.cycles if cycle not in node.new_cycles]
        fetched = {each.resource: each.fetch for each in old.served}
        served = {
            each.resource: found
            for each in new.served
            if (found := self._served(fetched.get(each.resource), each.fetch))
        }
        if not old.failure and (served or old.packed != new.packed):
            before, after = old.contents(), new.contents()
            node.changes = [self._share(change) for change in self._changes(before, after, served)]
            node.refreshed = _refreshed(node.changes, before, after)
            node.moves = moves(before["order"], after["order"])
        node.unknown = list(self._unknowns(new))
        return node

    def _unknowns(self, new: Outcome) -> Iterator[str]:
        for plugin, reach in self._plugins.reaches.items():
            if reach.includes(new.types, new.deferred):
                yield f"The plugin {plugin} differs, and runs on the node"
        if self._version_command_differs:
            yield "The config_version command differs, and every compile fails if it does"
        if new.unwatched and self._any_file_differs:
            yield from (f"What this reads cannot be seen: {cause}" for cause in new.unwatched)

    @cached_property
    def _any_file_differs(self) -> bool:
        roots = self._before.root, self._after.root
        olds, news = ({path[len(root) :] for path in files_below(root)} - _DEPLOY_MARKS for root in roots)
        return olds != news or any(LIVE.read(roots[0] + name) != LIVE.read(roots[1] + name) for name in olds)

    def _compare_served(self, old: Fetch | None, new: Fetch) -> list[Difference]:
        return served_differences(old, self._before.layout, new, self._after.layout)

    def _share(self, change: Change) -> Change:
        """A change that many nodes get is held once, as the first of them gets it."""
        return self._shared.setdefault(change.essence, change)

    def _changes(self, before: Contents, after: Contents, served: Mapping[str, list[Difference]]) -> Iterator[Change]:
        def place_of(resource: str) -> str | None:
            place = (after if resource in after["parameters"] else before)["places"].get(resource)
            return place and self._after.shortened(place)

        olds, news = before["parameters"], after["parameters"]
        destruction = Destruction(olds, news)
        for change in changes(olds, news, place_of, served):
            yield change._replace(destroys=destruction.of(change))


def _version_command(compiler: SnapshotCompiler) -> tuple[str, bytes | None, bool] | None:
    """As environment.conf has it, with its program's content and whether that can run."""
    if (command := compiler.layout.config_version) is None:
        return None
    # A staged branch is not on the environmentpath that its environment.conf names.
    usual = os.path.join(os.path.dirname(compiler.code.home), compiler.code.folder)
    program = command.split()[0].replace(f"{usual}/", f"{compiler.root}/", 1)
    conf = LIVE.read(f"{compiler.root}/environment.conf")
    written = EnvironmentConf("", "environment", conf, compiler.settings).config_version()
    return written or "", LIVE.read(program), os.access(program, os.X_OK)


def _left_out(before: Population, after: Population, outcomes: Mapping[str, Outcome]) -> dict[str, NodeImpact]:
    nodes = {name: NodeImpact(pinned_to=environment) for name, environment in after.elsewhere.items()}
    for name in before.unclassified:
        nodes[name] = NodeImpact(failure=outcomes[name].failure if name in outcomes else None, failed_before=True)
    for name, reason in after.unclassified.items():
        nodes[name] = NodeImpact(failure=Failure(reason, reason), failed_before=name in before.unclassified)
    return nodes


def _beyond(reason: str, outcome: Outcome | None) -> NodeImpact:
    """A node that has a catalog under one of the versions at most."""
    return NodeImpact(unknown=[reason], failure=outcome.failure if outcome else None)


def _refreshed(changed: Sequence[Change], before: Contents, after: Contents) -> list[str]:
    listeners, causes = after["listeners"], []
    for action, resource, _, found, _ in changed:
        if action == "removed":
            causes += [each for each in before["listeners"].get(resource, ()) if each.startswith("Concat_file[")]
        elif f"end of {resource}" in listeners or after["parameters"][resource].get("refreshonly") in (True, "true"):
            continue  # A container does nothing by itself, and such an exec waits to be told.
        elif action == "added" or any(each.name not in METAPARAMETERS for each in found):
            causes.append(resource)
    # A new service is started, and not then restarted.
    started = {each.resource for each in changed if each.action == "added" and each.resource.startswith("Service[")}
    return [resource for resource in refreshed_by(causes, listeners) if resource not in started]


def _changed_exports(old: Sequence[Exported], new: Sequence[Exported]) -> list[str]:
    before, after = ({(each.type, each.shown_title, each.digest) for each in side} for side in (old, new))
    return sorted({f"{kind}[{title}]" for kind, title, _ in before ^ after})
