"""A dependency graph in Graphviz's language."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

from bunraku_catalog.graph import Graph
from bunraku_catalog.notifications import step_name
from bunraku_catalog.secrets import StandIns
from bunraku_catalog.steps import End, Step

_Edge: TypeAlias = tuple[Step, Step]


def to_dot(graph: Graph[Step], name: str, stand_ins: StandIns | None = None) -> str:
    """An edge that others imply is left out, unless it carries a refresh. A cycle is drawn in red."""
    refreshing = _refresh_edges(graph)
    cyclic = {edge for cycle in graph.cycles() for edge in pairwise(cycle)}
    kept = refreshing.union(cyclic, _reduction(graph))
    lines = [f"digraph {_quoted(name)} {{", "  rankdir=LR;", "  node [shape=box];"]
    labels = {
        step: _quoted(stand_ins.reference(step_name(step)) if stand_ins else step_name(step)) for step in graph.after
    }
    for step in graph.after:
        rounded = isinstance(step, End) or step.is_container
        lines.append(f"  {labels[step]}{' [style=rounded]' * rounded};")
    for first, thens in graph.after.items():
        for then in thens:
            if (first, then) in kept:
                style = ' [label="refresh", style=dashed]' * ((first, then) in refreshing)
                style += " [color=red]" * ((first, then) in cyclic)
                lines.append(f"  {labels[first]} -> {labels[then]}{style};")
    return "\n".join([*lines, "}", ""])


def _reduction(graph: Graph[Step]) -> Iterator[_Edge]:
    # A step comes after all that follow it, but for the edges that close cycles, which are all kept.
    place = {step: number for number, step in enumerate(graph.postorder(graph.after))}
    reach = dict.fromkeys(place, 0)  # a bit for each step that follows
    for first in place:
        for then in sorted(graph.after[first], key=place.__getitem__, reverse=True):
            if place[then] >= place[first]:
                yield first, then
            elif not reach[first] >> place[then] & 1:
                reach[first] |= reach[then] | 1 << place[then]
                yield first, then


def _refresh_edges(graph: Graph[Step]) -> set[_Edge]:
    """Those of notify and subscribe, and the containment edges that lead a refresh to or from them."""
    declared = [(first, then) for first in graph.after for then in graph.listeners(first) if not _contains(first, then)]
    edges, waiting = set(declared), list(declared)
    for first, then in waiting:
        inward: list[_Edge] = [] if isinstance(then, End) else [(then, held) for held in graph.after[then]]
        outward = [(held, first) for held in graph.before[first]] if isinstance(first, End) else []
        more = [edge for edge in inward if not isinstance(edge[1], End) and _contains(*edge)]
        more += [edge for edge in outward if graph.after[edge[0]][first]]
        waiting += set(more) - edges
        edges.update(more)
    return edges


def _contains(first: Step, then: Step) -> bool:
    return isinstance(then, End) or first in then.containers


def _quoted(text: str) -> str:
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    # Graphviz reads entities, such as &lt;, in any label.
    return '"' + shown.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
