"""Finds the function that evaluates a node of the syntax tree."""

from collections.abc import Callable
from typing import Any, TypeVar

from bunraku_catalog.values import Value
from bunraku_compiler.evaluator.state import Scope
from bunraku_compiler.syntax.expressions import Expression

_Evaluator = TypeVar("_Evaluator", bound=Callable[[Any, Scope], Value])

# By the node's exact class. The busiest evaluators index it themselves, which saves a call for each node.
EVALUATORS: dict[type[Expression], Callable[[Any, Scope], Value]] = {}


def evaluates(*kinds: type[Expression]) -> Callable[[_Evaluator], _Evaluator]:
    def register(evaluator: _Evaluator) -> _Evaluator:
        EVALUATORS.update(dict.fromkeys(kinds, evaluator))
        return evaluator

    return register


def evaluate(node: Expression, scope: Scope) -> Value:
    return EVALUATORS[type(node)](node, scope)
