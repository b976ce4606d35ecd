"""The fleet as a table: nodes chosen by name, health, environment, fact or failure, in an order, with their facts."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from bunraku_server.data.folder import DataDir
from bunraku_server.errors import BadRequest
from bunraku_server.fleet.fact_names import Condition, as_text, dotted, parse_name
from bunraku_server.fleet.facts import values_by_node
from bunraku_server.fleet.health.failures import nodes_with
from bunraku_server.fleet.health.rules import WORST_FIRST, Evidence, Health
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.pins import Pins

_RANKS = {health: rank for rank, health in enumerate((*WORST_FIRST, None))}
_DIGITS = re.compile(r"[0-9]+")


class Selection(BaseModel):
    """A node must meet every condition that is given."""

    model_config = ConfigDict(extra="forbid")
    q: str = ""  # words that its certname has
    health: list[Health] = []
    environment: str = ""
    fact: list[str] = Field(default=[], max_length=10)
    cause: str = ""  # the id of a cause of failure, or of a resource that drifts
    retired: bool = False  # also those that have no health, such as the deactivated


class Entry(NamedTuple):
    """One node's row."""

    certname: str
    health: Health | None
    reason: str
    environment: str | None
    last_run: int | None
    pinned_to: str | None
    is_revoked: bool
    facts: list[str | None]


class Inventory:
    """The nodes of one selection, by certname."""

    def __init__(self, data: DataDir, selection: Selection) -> None:
        self._data = data
        self._survey = survey = Survey(data)
        self.environments = sorted({node.environment for node in survey.evidence.values() if node.environment})
        self.unknown_facts: list[str] = []  # those of the conditions that no node has
        self._verdicts = {name: survey.verdict(name) for name in self._matching(selection)}
        # What each health would select, with the other conditions as they are.
        self.counts = Counter(verdict.health for verdict in self._verdicts.values())
        wanted: set[Health | None] = {*(selection.health or WORST_FIRST)}
        if selection.retired and not selection.health:
            wanted.add(None)
        self.names = [name for name, verdict in self._verdicts.items() if verdict.health in wanted]

    def ordered(self, sort: str, columns: Sequence[str]) -> list[str]:
        """`sort` is a field or one of the fact columns, with a `-` before it to descend."""
        return sorted(self.names, key=self._key(sort.removeprefix("-"), columns), reverse=sort.startswith("-"))

    def entries(self, names: Sequence[str], columns: Sequence[str]) -> list[Entry]:
        chosen, pins = list(map(self._node, names)), Pins(self._data.engine).all()
        ids = [node.node_id for node in chosen if node.node_id]
        facts = [values_by_node(self._data, parse_name(column), ids) for column in columns]
        return [
            Entry(
                node.certname,
                *self._verdicts[node.certname],
                environment=node.environment,
                last_run=node.arrived,
                pinned_to=pin.environment if (pin := pins.get(node.certname)) else None,
                is_revoked=self._survey.certificates.get(node.certname) == "revoked",
                facts=[as_text(stored) if (stored := values.get(node.node_id or 0)) else None for values in facts],
            )
            for node in chosen
        ]

    def _matching(self, selection: Selection) -> list[str]:
        names = self._survey.names
        for word in selection.q.lower().split():
            names = [name for name in names if word in name.lower()]
        if selection.environment:
            names = [name for name in names if self._node(name).environment == selection.environment]
        for condition in map(Condition.parse, selection.fact):
            values = values_by_node(self._data, condition.path)
            if not values:
                self.unknown_facts.append(dotted(condition.path))
            passing = set(filter(condition.holds, {None, *values.values()}))
            names = [name for name in names if values.get(self._node(name).node_id or 0) in passing]
        if selection.cause:
            affected = nodes_with(self._data, self._survey, selection.cause)
            names = [name for name in names if name in affected]
        return names

    def _key(self, field: str, columns: Sequence[str]) -> Callable[[str], str | int]:
        match field:
            case "name":
                return str
            case "health":
                return lambda name: _RANKS[self._verdicts[name].health]
            case "environment":
                return lambda name: self._node(name).environment or ""
            case "last_run":
                return lambda name: self._node(name).arrived or 0
        if (column := field.removeprefix("facts.")) == field or column not in columns:
            raise BadRequest("sort takes name, health, environment, last_run, or facts.NAME for one of the columns")
        values = values_by_node(self._data, parse_name(column))
        keys = {value: _naturally(as_text(value)) for value in set(values.values())}
        return lambda name: keys[value] if (value := values.get(self._node(name).node_id or 0)) else ""

    def _node(self, name: str) -> Evidence:
        return self._survey.evidence.get(name) or Evidence(name)


def count_by_environment(data: DataDir) -> Counter[str | None]:
    """The nodes that have a health, by the environment of their last run."""
    survey = Survey(data)
    return Counter(node.environment for name, node in survey.evidence.items() if survey.verdict(name).health)


def _naturally(text: str) -> str:
    """So that 9 comes before 12, and 10.0.0.9 before 10.0.0.12."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), text[:200])
