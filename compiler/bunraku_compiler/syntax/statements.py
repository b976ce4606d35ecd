"""Nodes that decide what runs: blocks, conditionals, assignments, calls and a template's output."""

from typing import TYPE_CHECKING

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.values import Deferred, Sensitive, Value
from bunraku_compiler.datatypes.objects import Instance, LookupContextBase
from bunraku_compiler.datatypes.references import ClassType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.closures import Closure
from bunraku_compiler.evaluator.operators import OPERATORS, matches
from bunraku_compiler.hiera.keys import split_key
from bunraku_compiler.syntax.expressions import (
    ArrayLiteral,
    Expression,
    Splat,
    Variable,
    evaluate_all,
    interpolated,
    node,
)
from bunraku_compiler.values.basic import MISSING, grafted
from bunraku_compiler.values.text import brief
from bunraku_compiler.values.uri import Uri

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.scope import Scope
    from bunraku_compiler.syntax.definitions import Lambda


@node
class Block(Expression):
    statements: tuple[Expression, ...]

    def evaluate(self, scope: "Scope") -> Value:
        value = None
        for statement in self.statements:
            value = statement.evaluate(scope)
        return value

    def is_inert(self) -> bool:
        return all(statement.is_inert() for statement in self.statements)


@node
class If(Expression):
    branches: tuple[tuple[Expression, Block], ...]
    otherwise: Block | None

    def evaluate(self, scope: "Scope") -> Value:
        groups = scope.groups
        try:
            for test, body in self.branches:
                value = test.evaluate(scope)
                if value is not None and value is not False:
                    return body.evaluate(scope)
            return self.otherwise and self.otherwise.evaluate(scope)
        finally:
            scope.groups = groups

    def is_inert(self) -> bool:
        parts = [part for branch in self.branches for part in branch]
        return all(part is None or part.is_inert() for part in (*parts, self.otherwise))


@node
class Case(Expression):
    subject: Expression
    options: tuple[tuple[Expression, Expression], ...]
    default: Expression | None

    def evaluate(self, scope: "Scope") -> Value:
        groups = scope.groups
        try:
            subject = self.subject.evaluate(scope)
            for pattern, result in self.options:
                wanted = pattern.evaluate(scope)
                for each in wanted if type(pattern) is Splat else (wanted,):
                    if matches(subject, each, scope):
                        return result.evaluate(scope)
            return self.default.evaluate(scope) if self.default else self.unmatched(subject)
        except CompileError as error:
            raise error.at(self.position) from None
        finally:
            scope.groups = groups

    def unmatched(self, subject: Value) -> None:
        return None

    def is_inert(self) -> bool:
        parts = [part for option in self.options for part in option]
        return all(part is None or part.is_inert() for part in (self.subject, *parts, self.default))


@node
class Selector(Case):
    def unmatched(self, subject: Value) -> None:
        raise CompileError(f"No option of this selector matches {brief(subject)}, and it has no default")

    def is_inert(self) -> bool:
        return True


@node
class Assignment(Expression):
    target: Variable | ArrayLiteral
    value: Expression

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        value = self.value.evaluate(scope)
        try:
            _assign(self.target, value, scope)
        except CompileError as error:
            raise error.at(self.position) from None
        return value


def _assign(target: Expression, value: Value, scope: "Scope") -> None:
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


@node
class Append(Expression):
    """`$a += b`, where the setting allow_append permits it."""

    target: Variable
    value: Expression

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        outer, addition = self.target.evaluate(scope), self.value.evaluate(scope)
        try:
            if type(outer) not in (list, dict):
                raise CompileError(f"+= needs ${self.target.name} to be an array or a hash in an outer scope")
            value = OPERATORS["+"](outer, addition, scope)
            scope.assign(self.target.name, value)
        except CompileError as error:
            raise error.at(self.position) from None
        return value


@node
class FunctionCall(Expression):
    name: str
    arguments: tuple[Expression, ...]
    block: "Lambda | None"

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        return self.invoke(evaluate_all(self.arguments, scope), scope)

    def invoke(self, arguments: list[Value], scope: "Scope") -> Value:
        try:
            return scope.call(self.name, arguments, self.position, Closure(self.block, scope) if self.block else None)
        except CompileError as error:
            raise error.at(self.position) from None
        except BunrakuError as error:
            raise CompileError(str(error), self.position) from None
        except RecursionError:
            raise CompileError("This call nests too deeply. Does a recursion never end?", self.position) from None


@node
class MethodCall(FunctionCall):
    """The receiver is the first argument, unless it is an object with a member of this name."""

    def evaluate(self, scope: "Scope") -> Value:
        arguments = evaluate_all(self.arguments, scope)
        if arguments and isinstance(context := arguments[0], LookupContextBase):
            return context.call_method(self.name, arguments[1:], Closure(self.block, scope) if self.block else None)
        if len(arguments) == 1 and type(receiver := arguments[0]) in (Instance, Deferred, Uri):
            if type(receiver) is Instance:
                name = "msg" if self.name == "message" and receiver.type.name == "Error" else self.name
                if name in receiver.values:
                    return receiver.values[name]
            elif self.name in receiver.__slots__:
                return getattr(receiver, self.name)
        return self.invoke(arguments, scope)


@node
class Navigation(FunctionCall):
    """`dig` or `get` on a variable. It passes just the part that they reach, so only that is recorded as read."""

    variable: Variable

    def evaluate(self, scope: "Scope") -> Value:
        arguments = evaluate_all(self.arguments, scope)
        try:
            dotted = self.name == "get" and arguments and arguments[0] and type(arguments[0]) is str
            keys = arguments if self.name == "dig" else split_key(arguments[0]) if dotted else []
            value, used = scope.lookup_path(self.variable.name, keys)
        except CompileError as error:
            raise error.at(self.position) from None
        root = self.variable.evaluate(scope) if value is MISSING else grafted(None, keys[:used], value)
        return self.invoke([root, *arguments], scope)


@node
class Render(Expression):
    """Text or `<%= %>` in an EPP template."""

    value: Expression

    pure = False

    def evaluate(self, scope: "Scope") -> None:
        value = self.value.evaluate(scope)
        scope.output.append(value if type(value) in (str, Sensitive) else interpolated(value))
