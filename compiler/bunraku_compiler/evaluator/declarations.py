"""Evaluates resource declarations, defaults, overrides, collectors and arrows."""

from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.datatypes.references import ClassType, EntryType, ResourceType
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.collectors import Collector, Query
from bunraku_compiler.evaluator.declaring import declare
from bunraku_compiler.evaluator.dispatch import EVALUATORS, evaluate, evaluates
from bunraku_compiler.evaluator.resource import Attribute
from bunraku_compiler.evaluator.state import Scope, step
from bunraku_compiler.syntax.definitions import ContainerDefinition
from bunraku_compiler.syntax.expressions import Expression, Logical, Name, Operation
from bunraku_compiler.syntax.resources import (
    QUERY_RULE,
    AttributeOperation,
    Body,
    Collection,
    Declaration,
    Defaults,
    Form,
    Override,
    Relationship,
)
from bunraku_compiler.values.basic import DEFAULT, copied, flatten


def _attributes(
    operations: tuple[AttributeOperation, ...], scope: Scope, origin: str = "declaration"
) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    owner = scope.container.definition
    for operation in operations:
        value = EVALUATORS[type(operation.value)](operation.value, scope)
        if type(value) is list or type(value) is dict:
            value = copied(value)
        if (name := operation.name) != "*" and name not in attributes:
            attributes[name] = Attribute(name, value, owner, operation.position, operation.append, origin)
            continue
        if operation.name == "*" and (type(value) is not dict or not all(type(key) is str for key in value)):
            raise CompileError(f"* => takes a Hash with String keys, got {described(value)}", operation.position)
        for name, each in value.items() if operation.name == "*" else ((operation.name, value),):
            if name in attributes:
                raise CompileError(f"The attribute '{name}' has already been set", operation.position)
            attributes[name] = Attribute(name, each, owner, operation.position, operation.append, origin)
    return attributes


def _titles(node: Body, scope: Scope) -> list[Value]:
    value = evaluate(node.title, scope)
    titles = flatten(value) if type(value) is list else [value]
    for title in titles:
        if not title or (type(title) is not str and title is not DEFAULT):
            message = f"A title must be a String that is not empty, got {described(title)}"
            raise CompileError(message, node.title.position)
    return titles


@evaluates(Declaration)
def _declaration(node: Declaration, scope: Scope) -> object:
    try:
        type_name = _type_name(node, scope)
        bodies = [(_titles(body, scope), _attributes(body.operations, scope)) for body in node.bodies]
        shared = [attributes for titles, attributes in bodies if DEFAULT in titles]
        if len(shared) > 1:
            raise CompileError("Only one body may have the title default")
        declared = []
        for titles, attributes in bodies:
            if shared:
                titles, attributes = [title for title in titles if title is not DEFAULT], shared[0] | attributes
            declared += _declare(scope, type_name, titles, attributes, node.position, node.form)
    except CompileError as error:
        raise error.at(node.position) from None
    return declared


@step
def _declare(
    scope: Scope, type_name: str, titles: list[Value], attributes: dict[str, Attribute], position: Position, form: Form
) -> list[EntryType]:
    return declare(type_name, titles, attributes, scope, position, form)


def _type_name(node: Declaration, scope: Scope) -> str:
    kind = evaluate(node.type, scope)
    if isinstance(node.type, Name):
        return str(kind)
    if isinstance(kind, ResourceType | ClassType) and kind.type_name and kind.title is None:
        return kind.type_name
    raise CompileError(f"Resources are declared with the name of a type, not with {described(kind)}")


@evaluates(Defaults)
def _defaults(node: Defaults, scope: Scope) -> object:
    kind = evaluate(node.type, scope)
    if not (isinstance(kind, ResourceType) and kind.type_name and kind.title is None):
        raise CompileError(f"Defaults are set on a resource type, not on {described(kind)}", node.position)
    _set_defaults(scope, kind.type_name, _attributes(node.operations, scope, "resource default"))
    return kind


@step
def _set_defaults(scope: Scope, type_name: str, attributes: dict[str, Attribute]) -> None:
    scope.container.set_defaults(type_name, attributes)


@evaluates(Override)
def _override(node: Override, scope: Scope) -> object:
    targets = evaluate(node.target, scope)
    attributes = _attributes(node.operations, scope, "override")
    for target in flatten([targets]):
        if not isinstance(target, ResourceType) or target.title is None:
            raise CompileError(f"Only a resource can be overridden, not {described(target)}", node.position)
        _add_override(scope, target, attributes, node.position)
    return targets


@step
def _add_override(scope: Scope, target: ResourceType, attributes: dict[str, Attribute], position: Position) -> None:
    scope.compilation.overrides.add(target.reference, attributes, scope.container.definition, position)


@evaluates(Collection)
def _collection(node: Collection, scope: Scope) -> object:
    try:
        kind = scope.compilation.loader.resource_types.required(node.type.name)
    except CompileError as error:
        raise error.at(node.position) from None
    attributes = _attributes(node.operations, scope, "collector")
    query = _query(node.query, scope) if node.query else None
    return _add_collector(scope, kind, node.exported, query, attributes, node.position)


@step
def _add_collector(
    scope: Scope,
    kind: TypeSchema | ContainerDefinition,
    exported: bool,
    query: Query | None,
    attributes: dict[str, Attribute],
    position: Position,
) -> Collector:
    collector = Collector(kind, exported, query, attributes, scope.container, position)
    scope.compilation.collectors.add(collector)
    return collector


def _query(expression: Expression, scope: Scope) -> Query:
    if not isinstance(expression, Operation):
        raise CompileError(QUERY_RULE, expression.position)
    if isinstance(expression, Logical):
        return Query(expression.operator, _query(expression.left, scope), _query(expression.right, scope))
    name = evaluate(expression.left, scope)
    if type(name) is not str:
        raise CompileError(f"A query compares an attribute's name, not {described(name)}", expression.position)
    return Query(expression.operator, name, evaluate(expression.right, scope))


@evaluates(Relationship)
def _relationship(node: Relationship, scope: Scope) -> object:
    left, right = evaluate(node.left, scope), evaluate(node.right, scope)
    try:
        return _chain(scope, left, node.arrow, right, node.position)
    except CompileError as error:
        raise error.at(node.position) from None


@step
def _chain(scope: Scope, left: object, arrow: str, right: object, position: Position) -> object:
    return scope.compilation.relationships.chain(left, arrow, right, position)
