"""The rules by which a node belongs to a group."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.values.regexp import Regexp

COMPARISONS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}

_NUMBER = re.compile(r"-?[0-9]{1,40}(?:\.[0-9]{1,40})?")
# A node chooses the text that is searched.
_SECONDS_A_SEARCH = 1

# A node's `facts` and `trusted`.
NodeData: TypeAlias = Mapping[str, Json]


def number_in(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _texts(value: Json) -> Iterator[str]:
    """A single value as text, or each single value of a list."""
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, bool):
            yield str(each).lower()
        elif isinstance(each, str | int | float):
            yield str(each)


@dataclass(frozen=True)
class OneOf:
    """Values are compared as text: Facter gives the release 12 as a string, and YAML would read 22.10 as 22.1."""

    texts: frozenset[str]
    patterns: Sequence[Regexp]
    wording: str

    def accepts(self, value: Json) -> bool:
        return any(text in self.texts or any(_is_found(each, text) for each in self.patterns) for text in _texts(value))


def _is_found(pattern: Regexp, text: str) -> bool:
    try:
        return pattern.pattern.search(text, timeout=_SECONDS_A_SEARCH) is not None
    except TimeoutError:
        raise BunrakuError(f"the node groups' pattern {pattern} took over {_SECONDS_A_SEARCH} s") from None


@dataclass(frozen=True)
class Bound:
    """A number, or text that is one, on the right side of a limit."""

    comparison: str
    limit: Decimal

    @property
    def wording(self) -> str:
        return f"{self.comparison.replace('_', ' ')} {self.limit}"

    def accepts(self, value: Json) -> bool:
        numbers = map(number_in, _texts(value))
        return any(each is not None and COMPARISONS[self.comparison](each, self.limit) for each in numbers)


class Present:
    """Any value at all."""

    wording = "set"

    def accepts(self, value: Json) -> bool:
        return value is not None


@dataclass(frozen=True)
class Condition:
    """A test of one fact, or of one piece of trusted data."""

    path: str
    segments: Sequence[str | int]
    test: OneOf | Bound | Present

    @property
    def reads_facts(self) -> bool:
        return self.segments[0] == "facts"

    def holds(self, data: NodeData) -> bool:
        value: Json = data
        for segment in self.segments:
            if isinstance(value, Mapping):
                value = value.get(str(segment))
            elif isinstance(value, list) and isinstance(segment, int) and 0 <= segment < len(value):
                value = value[segment]
            else:
                return False
        return self.test.accepts(value)

    def reasons(self, data: NodeData) -> list[str]:
        """The node's own value is left out, as it may be a secret."""
        return [f"{self.path} {'is' if self.holds(data) else 'is not'} {self.test.wording}"]


@dataclass(frozen=True)
class Combination:
    """Holds if all of its rules do, if any does, or if none does."""

    kind: Literal["all", "any", "not"]
    rules: Sequence["Rule"]

    @property
    def reads_facts(self) -> bool:
        return any(rule.reads_facts for rule in self.rules)

    def holds(self, data: NodeData) -> bool:
        outcomes = (rule.holds(data) for rule in self.rules)
        if self.kind == "not":
            return not any(outcomes)
        return all(outcomes) if self.kind == "all" else any(outcomes)

    def reasons(self, data: NodeData) -> list[str]:
        """The conditions that decided whether it holds."""
        deciding = self.holds(data) != (self.kind == "not")
        return [reason for rule in self.rules if rule.holds(data) == deciding for reason in rule.reasons(data)]


Rule: TypeAlias = Condition | Combination
