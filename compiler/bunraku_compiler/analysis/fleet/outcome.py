"""What is kept of one compile. Only its exports, queries and sources can hold a secret."""

import re
import sys
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, TypedDict

import orjson

from bunraku_catalog.changes import CONTAINERS
from bunraku_catalog.dependencies import CycleError, graph_with_cycles
from bunraku_catalog.errors import BunrakuError, Code
from bunraku_catalog.masking import masked_parameters, quiet_fragments
from bunraku_catalog.notifications import listeners_of
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.secrets import StandIns, reference_of, secret_parameters
from bunraku_catalog.steps import Step
from bunraku_catalog.wire import Json, WireCatalog, for_agent
from bunraku_compiler.analysis.fleet.exports import Exported
from bunraku_compiler.analysis.fleet.served_files import Served, served_files
from bunraku_compiler.errors import conceal
from bunraku_compiler.questions import Question, Subject, about

# A kind of question, a path, and the answer's digest. A path inside the environment is relative here, so that the
# question can be put to another version.
CodeRead: TypeAlias = tuple[Subject, str, str]

_DEFERRED = re.compile(rb'"__ptype":"Deferred","name":"(?:::)?([\w:]+)"')
_TEMPLATE_TAG = re.compile(rb"<%.*?%>")
_NAME = re.compile(rb"(?:\\[nrt])?(\w+(?:::\w+)*)")  # in JSON, where it may follow an escape
_INERT_TYPES = ("anchor", "concat_fragment", "filebucket", "schedule")


class Failure(NamedTuple):
    """Why a node has no catalog."""

    cause: str  # the same for all nodes that fail in one place
    text: str
    code: Code = "error"


class Contents(TypedDict):
    """A catalog, as it is compared. The keys are resources' references."""

    parameters: dict[str, dict[str, Json]]  # masked
    places: dict[str, str]
    listeners: dict[str, list[str]]
    order: list[str]  # in which an agent applies the resources that do something


@dataclass
class Outcome:
    """What a compile read, and what came of it."""

    code: Sequence[CodeRead] = ()
    reads: dict[Question, str] = field(default_factory=dict)  # of all but code
    node: str = ""  # the digest of its facts, and of all else that it came with
    failure: Failure | None = None
    exports: Sequence[Exported] = ()
    cycles: Sequence[Sequence[str]] = ()
    served: Sequence[Served] = ()
    types: Collection[str] = ()
    deferred: Collection[str] = ()  # the functions that the agent calls
    packed: bytes = b""
    asks_with_secret: bool = False  # whether a query among its reads has one

    @property
    def volatile(self) -> list[str]:
        return [about(question) for question in self.reads if question[0] == "volatile"]

    @property
    def unwatched(self) -> list[str]:
        return [about(question) for question in self.reads if question[0] == "unwatched"]

    def contents(self) -> Contents:
        contents: Contents = orjson.loads(zlib.decompress(self.packed))
        return contents


def summarise(compiled: WireCatalog, secrets: Collection[str]) -> Outcome:
    outcome = Outcome(exports=[Exported.of(each) for each in compiled["resources"] if each["exported"]])
    wire, contents = for_agent(compiled), Contents(parameters={}, places={}, listeners={}, order=[])
    quiet = quiet_fragments(wire["resources"])
    marked = [each for each in compiled["resources"] if "virtual" not in each]
    stand_ins = StandIns(marked)
    secret_sources = {reference_of(each) for each in marked if "source" in secret_parameters(each)}
    try:
        catalog = Catalog.from_wire(wire)
        outcome.served = list(served_files(catalog, quiet, secret_sources))
        graph = graph_with_cycles(catalog)
        contents["listeners"], outcome.cycles = listeners_of(catalog, graph), CycleError(graph.cycles()).paths
        contents["order"] = [str(step) for step in graph.in_order() if _does_something(step)]
    except BunrakuError as error:
        text = conceal(f"An agent would refuse this catalog: {error}", secrets)
        outcome.failure = Failure(text, text)
    for resource in marked:
        reference = reference_of(resource)
        contents["parameters"][reference] = masked_parameters(resource, reference in quiet)
        if "file" in resource:
            contents["places"][reference] = f"{resource['file']}:{resource.get('line')}"
    for edge in sorted(wire["edges"], key=lambda each: each["source"]):
        if edge["target"].startswith("Class[") and not edge["source"].startswith("Stage["):
            contents["parameters"][edge["target"]].setdefault(CONTAINERS, []).append(edge["source"])
    outcome.types = {sys.intern(resource["type"].lower()) for resource in wire["resources"]}
    outcome.deferred = _deferred_functions(wire["resources"])
    if stand_ins:
        _hide_titles(outcome, contents, stand_ins.reference)
    outcome.packed = zlib.compress(orjson.dumps(contents), 1)
    return outcome


def _deferred_functions(resources: Sequence[object]) -> set[str]:
    text = orjson.dumps(resources)
    names = _DEFERRED.findall(text)
    if b"inline_epp" in names:
        # The agent renders the template, which may call any function that it names.
        names += _NAME.findall(b" ".join(_TEMPLATE_TAG.findall(text)))
    return {name.decode() for name in names}


def _hide_titles(outcome: Outcome, contents: Contents, shown: Callable[[str], str]) -> None:
    outcome.served = [each._replace(resource=shown(each.resource)) for each in outcome.served]
    outcome.cycles = [list(map(shown, cycle)) for cycle in outcome.cycles]
    for parameters in contents["parameters"].values():
        if CONTAINERS in parameters:
            parameters[CONTAINERS] = list(map(shown, parameters[CONTAINERS]))
    contents["parameters"] = {shown(name): each for name, each in contents["parameters"].items()}
    contents["places"] = {shown(name): each for name, each in contents["places"].items()}
    contents["listeners"] = {shown(name): list(map(shown, each)) for name, each in contents["listeners"].items()}
    contents["order"] = list(map(shown, contents["order"]))


def _does_something(step: Step) -> bool:
    return isinstance(step, Resource) and not step.is_container and step.type not in _INERT_TYPES
