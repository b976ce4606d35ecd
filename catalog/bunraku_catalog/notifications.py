"""What is refreshed when some resources change."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from bunraku_catalog.graph import Graph
from bunraku_catalog.resources import Catalog
from bunraku_catalog.steps import End, Step
from bunraku_catalog.types import known_schema


def _is_refreshable(type_name: str) -> bool:
    schema = known_schema(type_name)
    return schema is not None and schema.refreshable


def step_name(step: Step) -> str:
    return f"end of {step.of}" if isinstance(step, End) else str(step)


def listeners_of(catalog: Catalog, graph: Graph[Step]) -> dict[str, list[str]]:
    """For each step, those that hear of its change and pass it on, by name."""
    listeners = {
        step_name(step): [step_name(each) for each in graph.listeners(step) if _reacts(each)] for step in graph.after
    }
    wholes = defaultdict(list)
    for whole in catalog.by_type["concat_file"]:
        for name in {whole.reference.title, whole.name, str(whole.parameters.get("tag", whole.name))}:
            wholes[name].append(str(whole))
    for part in catalog.by_type["concat_fragment"]:
        for name in ("target", "tag"):
            listeners[str(part)] += wholes.get(str(part.parameters.get(name)), ())
    return listeners


def _reacts(step: Step) -> bool:
    if isinstance(step, End) or step.is_container:
        return True
    stopped = step.type == "service" and step.parameters.get("ensure") in ("stopped", "false", False)
    return _is_refreshable(step.type) and not stopped


def refreshed_by(changed: Iterable[str], listeners: Mapping[str, Sequence[str]]) -> list[str]:
    waiting, reached = list(changed), set[str]()
    for name in waiting:
        fresh = set(listeners.get(name, ())) - reached
        reached |= fresh
        waiting += fresh
    return sorted(name for name in reached if _is_refreshable(name.partition("[")[0].lower()))
