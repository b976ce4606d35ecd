"""Evaluates blocks, conditionals, assignments and a template's output."""

from bunraku_catalog.values import Sensitive
from bunraku_compiler.datatypes.references import ClassType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.dispatch import EVALUATORS, evaluate, evaluates
from bunraku_compiler.evaluator.expressions import written
from bunraku_compiler.evaluator.operators import OPERATORS, matches
from bunraku_compiler.evaluator.state import Scope
from bunraku_compiler.syntax.definitions import (
    AliasDefinition,
    ClassDefinition,
    DefineDefinition,
    Definition,
    FunctionDefinition,
    NodeDefinition,
)
from bunraku_compiler.syntax.expressions import ArrayLiteral, Expression, Literal, Splat, Variable
from bunraku_compiler.syntax.statements import Append, Assignment, Block, Case, If, Render, Selector
from bunraku_compiler.values.basic import MISSING
from bunraku_compiler.values.text import brief


@evaluates(Block)
def _block(node: Block, scope: Scope) -> object:
    value = None
    for statement in node.statements:
        value = EVALUATORS[type(statement)](statement, scope)
    return value


@evaluates(AliasDefinition, ClassDefinition, DefineDefinition, FunctionDefinition, NodeDefinition)
def _definition(node: Definition, scope: Scope) -> None:
    """Definitions are known before anything runs."""


@evaluates(If)
def _if(node: If, scope: Scope) -> object:
    groups = scope.groups
    try:
        for test, body in node.branches:
            value = EVALUATORS[type(test)](test, scope)
            if value is not None and value is not False:
                return _block(body, scope)
        return node.otherwise and _block(node.otherwise, scope)
    finally:
        scope.groups = groups


@evaluates(Case, Selector)
def _case(node: Case, scope: Scope) -> object:
    groups = scope.groups
    try:
        subject = evaluate(node.subject, scope)
        for pattern, result in node.options:
            wanted = EVALUATORS[type(pattern)](pattern, scope)
            for each in wanted if type(pattern) is Splat else (wanted,):
                if matches(subject, each, scope):
                    return evaluate(result, scope)
        if node.default:
            return evaluate(node.default, scope)
        if type(node) is Selector:
            raise CompileError(f"No option of this selector matches {brief(subject)}, and it has no default")
        return None
    except CompileError as error:
        raise error.at(node.position) from None
    finally:
        scope.groups = groups


@evaluates(Assignment)
def _assignment(node: Assignment, scope: Scope) -> object:
    value = EVALUATORS[type(node.value)](node.value, scope)
    try:
        _assign(node.target, value, scope)
    except CompileError as error:
        raise error.at(node.position) from None
    return value


def _assign(target: Expression, value: object, scope: Scope) -> None:
    if isinstance(target, Variable):
        return scope.assign(target.name, value)
    assert isinstance(target, ArrayLiteral)
    if type(value) is dict or isinstance(value, ClassType):
        names = [item.name if isinstance(item, Variable) else "" for item in target.items]
        by_name = {n: scope.lookup(f"{value.title}::{n}") for n in names} if isinstance(value, ClassType) else value
        if absent := [name for name in names if by_name.get(name, MISSING) is MISSING]:
            raise CompileError(f"There is no value for '{absent[0]}' on the right of this assignment")
        value = [by_name[name] for name in names]
    values = value if type(value) is list else [value]
    if len(values) != len(target.items):
        raise CompileError(f"This assigns {len(values)} values to {len(target.items)} variables")
    for item, each in zip(target.items, values, strict=True):
        _assign(item, each, scope)
    return None


@evaluates(Append)
def _append(node: Append, scope: Scope) -> object:
    outer, addition = evaluate(node.target, scope), evaluate(node.value, scope)
    try:
        if type(outer) not in (list, dict):
            raise CompileError(f"+= needs ${node.target.name} to be an array or a hash in an outer scope")
        value = OPERATORS["+"](outer, addition, scope)
        scope.assign(node.target.name, value)
    except CompileError as error:
        raise error.at(node.position) from None
    return value


@evaluates(Render)
def _render(node: Render, scope: Scope) -> None:
    part = node.value
    value = part.value if type(part) is Literal else EVALUATORS[type(part)](part, scope)
    scope.output.append(value if type(value) is str or type(value) is Sensitive else written(value, scope))
