"""Nodes that decide what runs: blocks, conditionals, assignments and a template's output."""

from bunraku_compiler.syntax.expressions import ArrayLiteral, Expression, Variable, node


@node
class Block(Expression):
    statements: tuple[Expression, ...]

    def is_inert(self) -> bool:
        return all(statement.is_inert() for statement in self.statements)


@node
class If(Expression):
    branches: tuple[tuple[Expression, Block], ...]
    otherwise: Block | None

    def is_inert(self) -> bool:
        parts = [part for branch in self.branches for part in branch]
        return all(part is None or part.is_inert() for part in (*parts, self.otherwise))


@node
class Case(Expression):
    subject: Expression
    options: tuple[tuple[Expression, Expression], ...]
    default: Expression | None

    def is_inert(self) -> bool:
        parts = [part for option in self.options for part in option]
        return all(part is None or part.is_inert() for part in (self.subject, *parts, self.default))


@node
class Selector(Case):
    """Unlike a case, it must match."""

    def is_inert(self) -> bool:
        return True


@node
class Assignment(Expression):
    target: Variable | ArrayLiteral
    value: Expression

    pure = False


@node
class Append(Expression):
    """`$a += b`, where the setting allow_append permits it."""

    target: Variable
    value: Expression

    pure = False


@node
class Render(Expression):
    """Text or `<%= %>` in an EPP template."""

    value: Expression

    pure = False
