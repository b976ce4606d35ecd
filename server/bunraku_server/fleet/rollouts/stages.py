"""Chooses which nodes go first."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

from bunraku_catalog.wire import Json


def distinct_changes(impact: Json, nodes: Collection[str]) -> dict[str, set[Hashable]]:
    """By node. `impact` is in the form of `impact --json`."""
    changes: dict[str, set[Hashable]] = {name: set() for name in nodes}
    for change in impact["changes"]:
        text = _essence(change)
        for name in changes.keys() & change["nodes"]:
            changes[name].add(_without_name(text, name))
    for name, own in changes.items():
        node = impact["nodes"][name]
        own |= {(kind, _without_name(each, name)) for kind in ("moved", "unknown") for each in node[kind]}
        if node["failed_before"]:
            own.add(("compiles again", name))
    return changes


def collected_exports(impact: Json) -> dict[str, set[Hashable]]:
    """By exporter, its changed exports that another node collects."""
    receivers = defaultdict(set)
    for change in impact["changes"]:
        receivers[change["resource"]].update(change["nodes"])
    exports: dict[str, set[Hashable]] = {
        name: {
            _without_name(each, name) for each in node["exports"] if len(receivers[each]) > (name in receivers[each])
        }
        for name, node in impact["nodes"].items()
    }
    return {name: own for name, own in exports.items() if own}


def _essence(change: Json) -> str:
    """Without the lines around an edit, which often differ from node to node."""
    parts = [change["action"], change["resource"]]
    for difference in change["differences"]:
        edits = [line for line in difference.get("diff", "").split("\n") if line.startswith(("+", "-"))]
        parts += [*(str(value) for key, value in difference.items() if key != "diff"), *edits]
    return "\n".join(parts)


def _without_name(text: str, certname: str) -> str:
    """Or a template that holds the host's name would make the whole fleet canaries."""
    host = certname.partition(".")[0]
    if host not in text:
        return text
    return re.sub(rf"(?<![^\W_])(?:{re.escape(certname)}|{re.escape(host)})(?![^\W_])", "\0", text)


def canaries(changes: Mapping[str, set[Hashable]]) -> list[str]:
    """Few nodes that between them have every change. Each is the one with the most that are still untried."""
    holders = defaultdict(list)
    for name, own in changes.items():
        for change in own:
            holders[change].append(name)
    untried = {name: len(changes[name]) for name in sorted(changes)}
    # A change that only one node gets leaves no choice.
    forced = sorted({names[0] for names in holders.values() if len(names) == 1}, reverse=True)
    chosen = []
    while holders:
        chosen.append(best := forced.pop() if forced else max(untried, key=untried.__getitem__))
        for change in changes[best]:
            for name in holders.pop(change, ()):
                untried[name] -= 1
    return chosen


def in_stages(changes: Mapping[str, set[Hashable]], sizes: str) -> list[list[str]]:
    """Each size counts all nodes up to its stage. The first stage grows to hold the canaries, and the last all."""
    first = canaries(changes)
    order = [*first, *sorted(changes.keys() - set(first))]
    stages, reached = [], 0
    for size in (*sizes.split(","), "100%"):
        count = math.ceil(len(order) * int(size[:-1]) / 100) if size.endswith("%") else int(size)
        if stage := order[reached : max(count, len(first))]:
            stages.append(stage)
            reached += len(stage)
    return stages
