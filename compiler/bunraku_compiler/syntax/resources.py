"""Nodes that make and change resources."""

from typing import Literal, TypeAlias

from bunraku_compiler.errors import Position
from bunraku_compiler.syntax.expressions import Expression, TypeName, node

Form: TypeAlias = Literal["", "@", "@@"]

QUERY_RULE = "A collector's query can use only ==, !=, and, or"


@node
class AttributeOperation:
    """`name => value`, or `name +> value`."""

    position: Position
    name: str  # "*" takes a hash of attributes
    value: Expression
    append: bool


@node
class Body:
    """`title: attributes`, of which a declaration has one or more."""

    title: Expression
    operations: tuple[AttributeOperation, ...]


@node
class Declaration(Expression):
    """`type { title: attributes }`."""

    type: Expression
    bodies: tuple[Body, ...]
    form: Form = ""

    pure = False


@node
class Defaults(Expression):
    """`Type { attributes }`."""

    type: Expression
    operations: tuple[AttributeOperation, ...]

    pure = False


@node
class Override(Expression):
    """`Type[title] { attributes }`."""

    target: Expression
    operations: tuple[AttributeOperation, ...]

    pure = False


@node
class Collection(Expression):
    """`Type <| query |>`."""

    type: TypeName
    exported: bool
    query: Expression | None
    operations: tuple[AttributeOperation, ...]

    pure = False


@node
class Relationship(Expression):
    """`left -> right`, or another arrow."""

    arrow: str
    left: Expression
    right: Expression

    pure = False
