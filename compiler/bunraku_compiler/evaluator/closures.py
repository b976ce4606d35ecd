"""Calling lambdas and functions written in Puppet, and filling parameters."""

import math
from collections.abc import Iterable, Sequence
from typing import NoReturn

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import ANY, Bounds, DataType, unaliased
from bunraku_compiler.datatypes.collections import ArrayType
from bunraku_compiler.datatypes.inference import described, mismatch
from bunraku_compiler.datatypes.signatures import count_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.jumps import Next, Return
from bunraku_compiler.evaluator.state import Call, Function, Scope
from bunraku_compiler.syntax.definitions import FunctionDefinition, Lambda, Parameter
from bunraku_compiler.syntax.expressions import Expression, Literal


class NotYet(dict[str, Value]):
    """Stands behind a scope while its defaults are worked out, so that no parameter falls through to an outer one."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(dict.fromkeys(names))

    def __getitem__(self, name: str) -> NoReturn:
        raise CompileError(f"A default can use only the parameters before it, and ${name} has no value yet")


def evaluate_default(parameter: Parameter, guard: NotYet, scope: Scope) -> Value:
    assert parameter.default is not None
    if isinstance(parameter.default, Literal):
        return evaluate(parameter.default, scope)
    outer, groups = scope.outer, scope.groups
    assert outer is not None
    scope.outer = outer.child(guard)
    try:
        return evaluate(parameter.default, scope)
    finally:
        scope.outer, scope.groups = outer, groups


def declared_type(expression: Expression | None, scope: Scope) -> DataType:
    if expression is None:
        return ANY
    kind = evaluate(expression, scope)
    if not isinstance(kind, DataType):
        raise CompileError(f"A data type is needed here, got {described(kind)}", expression.position)
    return kind


def _bind(parameters: Sequence[Parameter], arguments: Sequence[Value], scope: Scope, label: str) -> None:
    takes_rest = bool(parameters) and parameters[-1].takes_rest
    if len(arguments) != len(parameters):
        required = sum(not (each.default or each.takes_rest) for each in parameters)
        if not (size := Bounds(required, math.inf if takes_rest else len(parameters))).holds(len(arguments)):
            raise CompileError(f"{label} expects {count_of(size)}, got {len(arguments)}", code="type_mismatch")
    for index, parameter in enumerate(parameters):
        if parameter.takes_rest:
            value = list(arguments[index:])
            if parameter.default and value in ([], [None]):
                value = evaluate_default(parameter, _guard(parameters), scope)
                value = value if type(value) is list else [value]
        elif index < len(arguments):
            value = arguments[index]
        else:
            value = evaluate_default(parameter, _guard(parameters), scope)
        if parameter.type:
            kind = declared_type(parameter.type, scope)
            kind = ArrayType(kind) if parameter.takes_rest and not isinstance(kind, ArrayType) else kind
            if not kind.accepts(value):
                raise CompileError(
                    f"{label} parameter '{parameter.name}' {mismatch(kind, value)}", code="type_mismatch"
                )
        scope.variables[parameter.name] = value


def _guard(parameters: Iterable[Parameter]) -> NotYet:
    return NotYet(parameter.name for parameter in parameters)


def _checked(result: object, code: Lambda, scope: Scope, label: str) -> Value:
    if code.returns and not (kind := declared_type(code.returns, scope)).accepts(result):
        raise CompileError(
            f"The value returned from {label} has the wrong type: it {mismatch(kind, result)}", code="type_mismatch"
        )
    return result


class Closure:
    """A lambda, with the scope that it was written in."""

    __slots__ = ("code", "scope")

    def __init__(self, code: Lambda, scope: Scope) -> None:
        self.code = code
        self.scope = scope

    @property
    def arity(self) -> int:
        return len(self.code.parameters)

    def takes(self, count: int) -> bool:
        return self.arity >= count or any(parameter.takes_rest for parameter in self.code.parameters)

    def needs(self, count: int) -> bool:
        return sum(not (each.default or each.takes_rest) for each in self.code.parameters) >= count

    def __call__(self, *arguments: object) -> Value:
        scope = self.scope.child({})
        _bind(self.code.parameters, arguments, scope, "The block")
        try:
            result = evaluate(self.code.body, scope)
        except Next as jump:
            result = jump.value
        return _checked(result, self.code, scope, "the block")


class UserFunction(Function):
    """A function that is written in Puppet's language."""

    def __init__(self, definition: FunctionDefinition) -> None:
        self.name = definition.name
        self._code = definition.code

    def return_type(self, scope: Scope) -> DataType | None:
        return unaliased(declared_type(self._code.returns, scope)) if self._code.returns else None

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        if call.block:
            raise CompileError(f"'{self.name}' takes no block")
        scope = call.compilation.top.child({})
        scope.groups = ()
        _bind(self._code.parameters, arguments, scope, f"'{self.name}'")
        with call.compilation.deeper(f"in {self.name}(), called", call.position):
            try:
                result = evaluate(self._code.body, scope)
            except (Next, Return) as jump:
                result = jump.value
        return _checked(result, self._code, scope, f"'{self.name}'")
