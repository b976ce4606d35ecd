"""Nodes that compute a value: literals, variables, operators and access."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar, cast, dataclass_transform

from bunraku_catalog.values import Value
from bunraku_compiler.errors import Position

_Class = TypeVar("_Class")


@dataclass_transform(eq_default=False)
def node(cls: type[_Class]) -> type[_Class]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or dataclass would work one out, which takes most of its time.
    made: Any = dataclass(slots=True, eq=False, repr=False, match_args=False)(cls)
    names = [each.name for each in fields(made)]
    # Unpickling by a call is quicker than by setting each slot.
    made.__reduce__ = lambda self: (type(self), tuple(getattr(self, name) for name in names))
    return cast(type[_Class], made)


@node
class Expression:
    """Any node of a syntax tree."""

    position: Position

    # Whether the value is all there is to it, which makes it a mistake as a statement.
    pure: ClassVar[bool] = True

    def is_inert(self) -> bool:
        return self.pure


@node
class Literal(Expression):
    value: Value


@node
class Name(Literal):
    """A bare word."""


@node
class FlatLiteral(Literal):
    """An array or hash of constants that holds no other. Each evaluation gives a new one."""


@node
class NestedLiteral(Literal):
    """An array or hash of constants that holds others."""


def collection_literal(position: Position, value: list[Value] | dict[Value, Value]) -> Literal:
    items = value.values() if isinstance(value, dict) else value
    if any(type(item) in (list, dict) for item in items):
        return NestedLiteral(position, value)
    return FlatLiteral(position, value)


@node
class Interpolation(Expression):
    parts: tuple[str | Expression, ...]


@node
class CheckedText(Expression):
    """A heredoc that states its syntax."""

    text: Expression
    syntax: str


@node
class Splat(Expression):
    """`*value`."""

    operand: Expression


@node
class ArrayLiteral(Expression):
    items: tuple[Expression, ...]


@node
class HashLiteral(Expression):
    entries: tuple[tuple[Expression, Expression], ...]


@node
class Variable(Expression):
    name: str


@node
class QualifiedVariable(Variable):
    """`$a::b` or `$::b`."""


@node
class MatchVariable(Expression):
    """`$0`, `$1` and so on."""

    index: int


@node
class Access(Expression):
    """`target[keys]`."""

    target: Expression
    keys: tuple[Expression, ...]


@node
class VariableAccess(Expression):
    """`$a[b][c]`, as one node, so that a read of facts is recorded with its whole path."""

    variable: Variable
    keys: tuple[Expression, ...]


@node
class TypeName(Expression):
    name: str


@node
class ConstantType(Expression):
    """A type with literal parameters, worked out once for an environment."""

    expression: Access
    spelling: str


@node
class Refused(Expression):
    """Code that Puppet parses and cannot evaluate. It is an error only if it is reached."""

    message: str

    pure = False


@node
class Not(Expression):
    operand: Expression


@node
class Negation(Expression):
    """`-value`."""

    operand: Expression


@node
class Operation(Expression):
    """A binary operator."""

    operator: str
    left: Expression
    right: Expression

    def is_inert(self) -> bool:
        return self.operator not in ("=~", "!~")


@node
class Logical(Operation):
    """`and` or `or`, whose right side is evaluated only if it matters."""
