"""What a group gives its nodes, and how the gifts of several are merged."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.node_groups.rules import Rule

# The name by which a group overrides the external classifier.
EXTERNAL = "external_nodes"
# How `impact` begins a reason for `unknown` that is about them.
REGROUPED = "The node groups"


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """What one group, or the external classifier, says of a node."""

    name: str
    environment: str | None = None
    classes: Mapping[str, Mapping[str, Json] | None] = field(default_factory=dict)
    parameters: Mapping[str, Json] = field(default_factory=dict)
    overrides: frozenset[str] = frozenset()  # those that it names, and all that they override

    def __str__(self) -> str:
        return "the external classifier" if self.name == EXTERNAL else f"the group '{self.name}'"


class Group(NamedTuple):
    rule: Rule
    assignment: Assignment
    line: int


class Subject(NamedTuple):
    """One thing that can be given a value: the environment, a top-scope parameter or a class's parameter."""

    parameter: str | None = None
    of_class: str | None = None

    def __str__(self) -> str:
        if self.parameter is None:
            return "the environment"
        return f"the parameter '{self.parameter}'" + (f" of the class {self.of_class}" if self.of_class else "")


ENVIRONMENT = Subject()


class Merged(NamedTuple):
    environment: str | None
    classes: Mapping[str, Mapping[str, Json] | None]
    parameters: Mapping[str, Json]
    origins: Mapping[Subject, str]  # the name of the assignment that each value comes from


class Conflict(BunrakuError):
    """Two assignments give one thing different values, and neither overrides the other."""

    def __init__(self, message: str, assignments: Sequence[Assignment]) -> None:
        super().__init__(message)
        self.assignments = assignments


def class_name(written: str) -> str:
    return written.lower().removeprefix("::")


def merge(assignments: Sequence[Assignment], *, with_environment: bool = True) -> Merged:
    offers: dict[Subject, list[tuple[Assignment, Json]]] = defaultdict(list)
    for assignment in assignments:
        for subject, value in _values(assignment):
            if with_environment or subject != ENVIRONMENT:
                offers[subject].append((assignment, value))
    winners = {subject: _winner(subject, rivals, assignments) for subject, rivals in offers.items()}
    # The groups are kept from one compile to the next, and code can change a value in place.
    values = copy.deepcopy({subject: value for subject, (_, value) in winners.items()})
    classes: dict[str, dict[str, Json]] = {class_name(name): {} for each in assignments for name in each.classes}
    parameters: dict[str, Json] = {}
    for (parameter, of_class), value in values.items():
        if parameter is not None:
            (parameters if of_class is None else classes[of_class])[parameter] = value
    return Merged(
        environment=values.get(ENVIRONMENT),
        classes={name: given or None for name, given in classes.items()},
        parameters=parameters,
        origins={subject: assignment.name for subject, (assignment, _) in winners.items()},
    )


def _values(assignment: Assignment) -> Iterator[tuple[Subject, Json]]:
    if assignment.environment:
        yield ENVIRONMENT, assignment.environment
    for name, given in assignment.classes.items():
        for parameter, value in (given or {}).items():
            yield Subject(parameter, class_name(name)), value
    for parameter, value in assignment.parameters.items():
        yield Subject(parameter), value


def _winner(
    subject: Subject, rivals: Sequence[tuple[Assignment, Json]], assignments: Sequence[Assignment]
) -> tuple[Assignment, Json]:
    overridden = {name for assignment, _ in rivals for name in assignment.overrides}
    (first, value), *others = (rival for rival in rivals if rival[0].name not in overridden)
    for other, other_value in others:
        if not _is_same(value, other_value):
            # A parameter's value may be a secret.
            shown = f" ({value} and {other_value})" if subject == ENVIRONMENT else ""
            message = f"{first} and {other} disagree on {subject}{shown}. Name one of them in the other's `overrides`"
            if other.name == EXTERNAL:
                message = f"{first} and {other} disagree on {subject}{shown}. `overrides: {EXTERNAL}` lets a group win"
            raise Conflict(message, assignments)
    return first, value


def _is_same(one: Json, other: Json) -> bool:
    """Python's own equality takes 1 for true."""
    if type(one) is not type(other):
        return False
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_is_same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_is_same, one, other))
    return bool(one == other)
