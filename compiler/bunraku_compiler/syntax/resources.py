"""Nodes that make and change resources."""

from typing import TYPE_CHECKING

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.datatypes.references import ClassType, ResourceType
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.collectors import Collector, Query
from bunraku_compiler.evaluator.resource import Attribute, Form
from bunraku_compiler.syntax.expressions import Expression, Logical, Name, Operation, TypeName, node
from bunraku_compiler.values.basic import DEFAULT, copied, flatten

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.scope import Scope

QUERY_RULE = "A collector's query can use only ==, !=, and, or"


@node
class AttributeOperation:
    position: Position
    name: str  # "*" takes a hash of attributes
    value: Expression
    append: bool


def _attributes(
    operations: tuple[AttributeOperation, ...], scope: "Scope", origin: str = "declaration"
) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    owner = scope.container.recipe
    for operation in operations:
        value = operation.value.evaluate(scope)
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


@node
class Body:
    title: Expression
    operations: tuple[AttributeOperation, ...]

    def titles(self, scope: "Scope") -> list[Value]:
        value = self.title.evaluate(scope)
        titles = flatten(value) if type(value) is list else [value]
        for title in titles:
            if not title or (type(title) is not str and title is not DEFAULT):
                message = f"A title must be a String that is not empty, got {described(title)}"
                raise CompileError(message, self.title.position)
        return titles


@node
class Declaration(Expression):
    type: Expression
    bodies: tuple[Body, ...]
    form: Form = ""

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        try:
            type_name = self._type_name(scope)
            bodies = [(body.titles(scope), _attributes(body.operations, scope)) for body in self.bodies]
            shared = [attributes for titles, attributes in bodies if DEFAULT in titles]
            if len(shared) > 1:
                raise CompileError("Only one body may have the title default")
            declared = []
            for titles, attributes in bodies:
                if shared:
                    titles, attributes = [title for title in titles if title is not DEFAULT], shared[0] | attributes
                declared += scope.compilation.declare(type_name, titles, attributes, scope, self.position, self.form)
        except CompileError as error:
            raise error.at(self.position) from None
        return declared

    def _type_name(self, scope: "Scope") -> str:
        kind = self.type.evaluate(scope)
        if isinstance(self.type, Name):
            return str(kind)
        if isinstance(kind, ResourceType | ClassType) and kind.type_name and kind.title is None:
            return kind.type_name
        raise CompileError(f"Resources are declared with the name of a type, not with {described(kind)}")


@node
class Defaults(Expression):
    type: Expression
    operations: tuple[AttributeOperation, ...]

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        kind = self.type.evaluate(scope)
        if not (isinstance(kind, ResourceType) and kind.type_name and kind.title is None):
            raise CompileError(f"Defaults are set on a resource type, not on {described(kind)}", self.position)
        scope.container.set_defaults(kind.type_name, _attributes(self.operations, scope, "resource default"))
        return kind


@node
class Override(Expression):
    target: Expression
    operations: tuple[AttributeOperation, ...]

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        targets = self.target.evaluate(scope)
        attributes = _attributes(self.operations, scope, "override")
        for target in flatten([targets]):
            if not isinstance(target, ResourceType) or target.title is None:
                raise CompileError(f"Only a resource can be overridden, not {described(target)}", self.position)
            scope.compilation.overrides.add(target.reference, attributes, scope.container.recipe, self.position)
        return targets


@node
class Collection(Expression):
    type: TypeName
    exported: bool
    query: Expression | None
    operations: tuple[AttributeOperation, ...]

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        try:
            kind = scope.compilation.loader.required_resource_type(self.type.name)
        except CompileError as error:
            raise error.at(self.position) from None
        attributes = _attributes(self.operations, scope, "collector")
        query = _query(self.query, scope) if self.query else None
        collector = Collector(kind, self.exported, query, attributes, scope.container, self.position)
        scope.compilation.collectors.append(collector)
        return collector


def _query(expression: Expression, scope: "Scope") -> Query:
    if not isinstance(expression, Operation):
        raise CompileError(QUERY_RULE, expression.position)
    if isinstance(expression, Logical):
        return Query(expression.operator, _query(expression.left, scope), _query(expression.right, scope))
    name = expression.left.evaluate(scope)
    if type(name) is not str:
        raise CompileError(f"A query compares an attribute's name, not {described(name)}", expression.position)
    return Query(expression.operator, name, expression.right.evaluate(scope))


@node
class Relationship(Expression):
    arrow: str
    left: Expression
    right: Expression

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        left, right = self.left.evaluate(scope), self.right.evaluate(scope)
        try:
            return scope.compilation.relationships.chain(left, self.arrow, right, self.position)
        except CompileError as error:
            raise error.at(self.position) from None
