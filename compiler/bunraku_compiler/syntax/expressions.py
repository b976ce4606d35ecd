"""Nodes that compute a value: literals, variables, operators and access."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast, dataclass_transform

from bunraku_catalog.values import Value, to_key
from bunraku_compiler.datatypes.base import Alias
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.access import access
from bunraku_compiler.evaluator.operators import OPERATORS, negate
from bunraku_compiler.values.basic import MISSING, Iterator, copied
from bunraku_compiler.values.text import to_text

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.scope import Scope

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
    position: Position

    # Whether the value is all there is to it, which makes it a mistake as a statement.
    pure: ClassVar[bool] = True

    def evaluate(self, scope: "Scope") -> Value:
        raise NotImplementedError

    def is_inert(self) -> bool:
        return self.pure


@node
class Literal(Expression):
    value: Value

    def evaluate(self, scope: "Scope") -> Value:
        return self.value


@node
class Name(Literal):
    """A bare word."""


@node
class FlatLiteral(Literal):
    """An array or hash of constants that holds no other. Each evaluation gives a new one."""

    def evaluate(self, scope: "Scope") -> Value:
        return self.value.copy()


@node
class NestedLiteral(Literal):
    """An array or hash of constants that holds others."""

    def evaluate(self, scope: "Scope") -> Value:
        return copied(self.value)


def collection_literal(position: Position, value: list[Value] | dict[Value, Value]) -> Literal:
    items = value.values() if isinstance(value, dict) else value
    if any(type(item) in (list, dict) for item in items):
        return NestedLiteral(position, value)
    return FlatLiteral(position, value)


@node
class Interpolation(Expression):
    parts: tuple[str | Expression, ...]

    def evaluate(self, scope: "Scope") -> Value:
        texts = []
        for part in self.parts:
            value = part if isinstance(part, str) else part.evaluate(scope)
            texts.append(value if type(value) is str else interpolated(value))
        binary_strings = scope.compilation.binary_strings
        if binary_strings.by_identity and texts:
            return binary_strings.joined(texts)
        return "".join(texts)


def interpolated(value: Value) -> str:
    return value.expanded() if type(value) is Alias else to_text(value)


@node
class CheckedText(Expression):
    """A heredoc that states its syntax."""

    text: Expression
    syntax: str

    def evaluate(self, scope: "Scope") -> Value:
        from bunraku_compiler.syntax.checks import check_syntax

        text = self.text.evaluate(scope)
        check_syntax(text, self.syntax, self.position)
        return text


@node
class Splat(Expression):
    operand: Expression

    def evaluate(self, scope: "Scope") -> Value:
        value = self.operand.evaluate(scope)
        if type(value) is list:
            return value
        if type(value) in (dict, Iterator):
            return list(items_of(value) or ())
        return [] if value is None else [value]


def evaluate_all(expressions: Iterable[Expression], scope: "Scope") -> list[Value]:
    values: list[Value] = []
    for expression in expressions:
        if type(expression) is Splat:
            values += expression.evaluate(scope)
        else:
            values.append(expression.evaluate(scope))
    return values


@node
class ArrayLiteral(Expression):
    items: tuple[Expression, ...]

    def evaluate(self, scope: "Scope") -> Value:
        return evaluate_all(self.items, scope)


@node
class HashLiteral(Expression):
    entries: tuple[tuple[Expression, Expression], ...]

    def evaluate(self, scope: "Scope") -> Value:
        return {to_key(key.evaluate(scope)): value.evaluate(scope) for key, value in self.entries}


@node
class Variable(Expression):
    name: str

    def evaluate(self, scope: "Scope") -> Value:
        name = self.name
        try:
            holder: Scope | None = scope
            while holder is not None:
                if name in holder.variables:
                    return holder.variables[name]
                holder = holder.outer
            return scope.required(name, self.position)
        except CompileError as error:
            raise error.at(self.position) from None


@node
class QualifiedVariable(Variable):
    def evaluate(self, scope: "Scope") -> Value:
        return scope.required(self.name, self.position)


@node
class MatchVariable(Expression):
    index: int

    def evaluate(self, scope: "Scope") -> Value:
        return scope.group(self.index)


@node
class Access(Expression):
    target: Expression
    keys: tuple[Expression, ...]

    def evaluate(self, scope: "Scope") -> Value:
        target = self.target.evaluate(scope)
        keys = [key.evaluate(scope) for key in self.keys]
        try:
            return access(target, keys, scope)
        except CompileError as error:
            raise error.at(self.position) from None


@node
class VariableAccess(Expression):
    """`$a[b][c]`, as one node, so that a read of facts is recorded with its whole path."""

    variable: Variable
    keys: tuple[Expression, ...]

    def evaluate(self, scope: "Scope") -> Value:
        keys = [key.evaluate(scope) for key in self.keys]
        try:
            value, used = scope.lookup_path(self.variable.name, keys)
            if value is MISSING:
                value = self.variable.evaluate(scope)
            for index in range(used, len(keys)):
                key = keys[index]
                if type(value) is dict and type(key) is str:
                    value = value.get(key)
                elif value is None:
                    path = f"${self.variable.name}" + "".join(f"[{each!r}]" for each in keys[:index])
                    raise CompileError(f"Operator '[]' is not applicable to an Undef value: {path} is undef")
                else:
                    value = access(value, [key], scope)
        except CompileError as error:
            raise error.at(self.position) from None
        return value


@node
class TypeName(Expression):
    name: str

    def evaluate(self, scope: "Scope") -> Value:
        try:
            return scope.compilation.data_type(self.name)
        except CompileError as error:
            raise error.at(self.position) from None


@node
class ConstantType(Expression):
    """A type with literal parameters, worked out once for an environment."""

    expression: Access
    spelling: str

    def evaluate(self, scope: "Scope") -> Value:
        return scope.compilation.inputs.memo(self.spelling, self.expression.evaluate, scope)


@node
class Refused(Expression):
    """Code that Puppet parses and cannot evaluate. It is an error only if it is reached."""

    message: str

    pure = False

    def evaluate(self, scope: "Scope") -> Value:
        raise CompileError(self.message, self.position)


@node
class Not(Expression):
    operand: Expression

    def evaluate(self, scope: "Scope") -> Value:
        value = self.operand.evaluate(scope)
        return value is None or value is False


@node
class Negation(Expression):
    operand: Expression

    def evaluate(self, scope: "Scope") -> Value:
        try:
            return negate(self.operand.evaluate(scope), scope)
        except CompileError as error:
            raise error.at(self.position) from None


@node
class Operation(Expression):
    operator: str
    left: Expression
    right: Expression

    def evaluate(self, scope: "Scope") -> Value:
        left, right = self.left.evaluate(scope), self.right.evaluate(scope)
        try:
            return OPERATORS[self.operator](left, right, scope)
        except CompileError as error:
            raise error.at(self.position) from None

    def is_inert(self) -> bool:
        return self.operator not in ("=~", "!~")


@node
class Logical(Operation):
    def evaluate(self, scope: "Scope") -> Value:
        value = self.left.evaluate(scope)
        truth = value is not None and value is not False
        if truth is (self.operator == "and"):
            value = self.right.evaluate(scope)
            return value is not None and value is not False
        return truth
