"""Nodes that call a function."""

from bunraku_compiler.syntax.definitions import Lambda
from bunraku_compiler.syntax.expressions import Expression, Variable, node


@node
class FunctionCall(Expression):
    name: str
    arguments: tuple[Expression, ...]
    block: Lambda | None

    pure = False


@node
class MethodCall(FunctionCall):
    """The receiver is the first argument, unless it is an object with a member of this name."""


@node
class Navigation(FunctionCall):
    """`dig` or `get` on a variable. It passes just the part that they reach, so only that is recorded as read."""

    variable: Variable
