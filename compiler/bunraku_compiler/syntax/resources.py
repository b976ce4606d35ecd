"""Nodes that make and change resources."""

from typing import Literal, TypeAlias

from bunraku_compiler.errors import Position
from bunraku_compiler.syntax.expressions import Expression, TypeName, node

Form: TypeAlias = Literal["", "@", "@@"]

QUERY_RULE = "A collector's query can use only ==, !=, and, or"


@node
class AttributeOperation:
    position: Position
    name: str  # "*" takes a hash of attributes
    value: Expression
    append: bool


@node
class Body:
    title: Expression
    operations: tuple[AttributeOperation, ...]


@node
class Declaration(Expression):
    type: Expression
    bodies: tuple[Body, ...]
    form: Form = ""

    pure = False


@node
class Defaults(Expression):
    type: Expression
    operations: tuple[AttributeOperation, ...]

    pure = False


@node
class Override(Expression):
    target: Expression
    operations: tuple[AttributeOperation, ...]

    pure = False


@node
class Collection(Expression):
    type: TypeName
    exported: bool
    query: Expression | None
    operations: tuple[AttributeOperation, ...]

    pure = False


@node
class Relationship(Expression):
    arrow: str
    left: Expression
    right: Expression

    pure = False
