"""An impact as people read it: each distinct thing once, with the nodes that get it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from bunraku_catalog.changes import Change
from bunraku_catalog.diff import Difference
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import counted, printable, some_of
from bunraku_compiler.analysis.impact.compare import Impact, NodeImpact
from bunraku_compiler.analysis.impact.destruction import is_container
from bunraku_compiler.analysis.impact.order import Move

_SECTIONS = {
    "destroys": "Destroyed or stopped",
    "fails": "Newly failing",
    "cycle": "New dependency cycles",
    "failed": "Already failing",
    "fixed": "No longer failing",
    "added": "Added",
    "removed": "No longer managed",
    "changed": "Changed",
    "moved": "Applied in another order",
    "refreshed": "Refreshed",
    "container": "Classes and defined types",
    "unknown": "Unknown",
    "pinned": "Pinned elsewhere",
}


@dataclass
class ReportEntry:
    """Its text is printable. Each line starts with a diff's mark, a space, or `!` for a value that destroys."""

    title: str
    place: str = ""
    lines: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)


def headline(impact: Impact) -> str:
    counts = Counter(node.status for node in impact.nodes.values())
    tally = ", ".join(f"{counts[status]} {status}" for status in ("changed", "failed", "unchanged"))
    if counts["unknown"]:
        tally += f", {counts['unknown']} unknown"
    if counts["pinned"]:
        tally += f", {counts['pinned']} pinned elsewhere"
    return f"{counted(len(impact.nodes), 'node')}: {tally}"


def footnotes(impact: Impact) -> list[str]:
    (before, after), (old, new) = impact.labels, impact.compiled
    notes = [f"Compiled {counted(len(old), 'node')} under {before} and {len(new)} under {after}."]
    if any(impact.commits):
        notes.append(f"Compared {' with '.join(map(_version, impact.labels, impact.commits))}.")
    if harmed := sum(any(change.destroys for change in node.changes) for node in impact.nodes.values()):
        notes.append(f"Something is destroyed or stopped on {counted(harmed, 'node')}.")
    if knotted := sum(bool(node.old_cycles) for node in impact.nodes.values()):
        notes.append(f"On {counted(knotted, 'node')} a dependency cycle remains, which `bunraku validate` shows.")
    if reasons := Counter(reason for node in impact.nodes.values() for reason in node.volatile):
        count = counted(sum(bool(node.volatile) for node in impact.nodes.values()), "node")
        causes = some_of([reason for reason, _ in reasons.most_common()], 3)
        notes.append(f"{count} must always be compiled, and can differ by chance, because of: {causes}.")
    return list(map(printable, notes))


def _version(label: str, commit: str | None) -> str:
    return f"{label} at {commit or 'an unknown commit'}"


def sections(impact: Impact) -> dict[str, list[ReportEntry]]:
    """By heading. In each, what reaches most nodes comes first."""
    found: dict[str, dict[Hashable, ReportEntry]] = defaultdict(dict)
    for name, node in impact.nodes.items():
        for section, key, entry in _besides_changes(node):
            found[section].setdefault(key, entry).nodes.append(printable(name))
        for change in node.changes:
            entries = found[_section(change)]
            if (key := change.essence) not in entries:
                entries[key] = _entry(change)
            entries[key].nodes.append(printable(name))
    return {
        heading: sorted(found[section].values(), key=lambda entry: (-len(entry.nodes), entry.title))
        for section, heading in _SECTIONS.items()
        if section in found
    }


def _section(change: Change) -> str:
    if change.destroys:
        return "destroys"
    if is_container(change.resource):
        return "container"
    # A fragment's text does not stay behind: its file is written anew.
    return "changed" if change.action == "removed" and change.resource.startswith("Concat_fragment[") else change.action


def _besides_changes(node: NodeImpact) -> Iterator[tuple[str, Hashable, ReportEntry]]:
    if node.failure:
        title, *rest = map(printable, node.failure.text.split("\n"))
        entry = ReportEntry(title, lines=[f" {line}" for line in rest])
        yield "failed" if node.failed_before else "fails", node.failure.cause, entry
    elif node.failed_before:
        yield "fixed", None, ReportEntry("There is a catalog again, and no earlier one to compare it with")
    for cycle in node.new_cycles:
        yield "cycle", frozenset(cycle), ReportEntry(printable(" => ".join(cycle)))
    for resource in node.refreshed:
        yield "refreshed", resource, ReportEntry(printable(resource))
    for move in node.moves:
        yield "moved", move, _moved(move)
    for reason in node.unknown:
        yield "unknown", reason, ReportEntry(printable(reason))
    if node.pinned_to:
        yield "pinned", node.pinned_to, ReportEntry(f"The classifier chooses the environment {node.pinned_to}")


def _moved(move: Move) -> ReportEntry:
    first, *rest = move.resources
    title = f"{first} now comes {'before' if move.earlier else 'after'} {move.passed}"
    return ReportEntry(printable(title), lines=[printable(f" with {resource}") for resource in rest])


def _entry(change: Change) -> ReportEntry:
    lines = [printable(line) for each in change.differences for line in _lines(each)]
    place = printable(change.place or "")
    if change.destroys:
        lines = [f"!{line[1:]}" if line.startswith("+") else line for line in lines]
        return ReportEntry(printable(f"! {change.resource} {change.destroys}"), place, lines)
    mark = {"added": "+", "removed": "-", "changed": "~"}[change.action]
    return ReportEntry(printable(f"{mark} {change.resource}"), place, lines)


def _lines(difference: Difference) -> list[str]:
    name, before, after, diff, summary = difference
    if summary:
        return [f" {name}: {summary}"]
    if diff:
        return [f" {name}:", *diff]
    return [f"{mark}{name} => {value}" for mark, value in (("-", before), ("+", after)) if value is not None]


def as_outline(impact: Impact) -> Json:
    """What the text says, for a program that lays it out itself."""
    return {
        "headline": headline(impact),
        "sections": {heading: list(map(vars, entries)) for heading, entries in sections(impact).items()},
        "footnotes": footnotes(impact),
    }


def as_json(impact: Impact) -> Json:
    changes: dict[Hashable, Json] = {}
    for name, node in impact.nodes.items():
        for change in node.changes:
            if (key := change.essence) not in changes:
                changes[key] = change._asdict() | {"differences": list(map(_stated, change.differences)), "nodes": []}
            changes[key]["nodes"].append(name)
    return {
        "from": impact.labels[0],
        "to": impact.labels[1],
        "commits": {"from": impact.commits[0], "to": impact.commits[1]},
        "nodes": {name: _node_json(node) for name, node in impact.nodes.items()},
        "changes": sorted(changes.values(), key=lambda change: not change["destroys"]),
        "compiled": {"from": sorted(impact.compiled[0]), "to": sorted(impact.compiled[1])},
    }


def _stated(difference: Difference) -> Json:
    stated = difference._asdict() | {"diff": "\n".join(difference.diff)}
    return {name: value for name, value in stated.items() if value}


def _node_json(node: NodeImpact) -> Json:
    return {
        "status": node.status,
        "destroyed": [change.resource for change in node.changes if change.destroys],
        "unmanaged": [change.resource for change in node.changes if _section(change) == "removed"],
        **{
            action: [change.resource for change in node.changes if change.action == action]
            for action in ("added", "removed", "changed")
        },
        "moved": [resource for move in node.moves for resource in move.resources],
        "unknown": node.unknown,
        "pinned_to": node.pinned_to,
        "refreshed": node.refreshed,
        "exports": node.exports,
        "error": node.failure and node.failure.text,
        "error_code": node.failure and node.failure.code,
        "failed_before": node.failed_before,
        "new_cycles": node.new_cycles,
        "old_cycles": node.old_cycles,
        "volatile": node.volatile,
    }
