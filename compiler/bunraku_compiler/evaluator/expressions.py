"""Evaluates literals, variables, operators and access."""

from collections.abc import Iterable

from bunraku_catalog.values import Value, to_key
from bunraku_compiler.datatypes.base import Alias, DataType
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.access import access
from bunraku_compiler.evaluator.dispatch import EVALUATORS, evaluate, evaluates
from bunraku_compiler.evaluator.operators import OPERATORS, negate
from bunraku_compiler.evaluator.state import Scope
from bunraku_compiler.syntax.expressions import (
    Access,
    ArrayLiteral,
    CheckedText,
    ConstantType,
    Expression,
    FlatLiteral,
    HashLiteral,
    Interpolation,
    Literal,
    Logical,
    MatchVariable,
    Name,
    Negation,
    NestedLiteral,
    Not,
    Operation,
    QualifiedVariable,
    Refused,
    Splat,
    TypeName,
    Variable,
    VariableAccess,
)
from bunraku_compiler.values.basic import MISSING, Iterator, copied
from bunraku_compiler.values.text import to_text


@evaluates(Literal, Name)
def _literal(node: Literal, scope: Scope) -> object:
    return node.value


@evaluates(FlatLiteral)
def _flat_literal(node: FlatLiteral, scope: Scope) -> object:
    return node.value.copy()


@evaluates(NestedLiteral)
def _nested_literal(node: NestedLiteral, scope: Scope) -> object:
    return copied(node.value)


@evaluates(Interpolation)
def _interpolation(node: Interpolation, scope: Scope) -> str:
    texts = []
    for part in node.parts:
        value = part if isinstance(part, str) else EVALUATORS[type(part)](part, scope)
        texts.append(value if type(value) is str else written(value, scope))
    compilation = scope.compilation
    text = (
        compilation.binary_strings.joined(texts) if compilation.binary_strings.by_identity and texts else "".join(texts)
    )
    return compilation.secrets.joined(text, texts) if compilation.secrets.active else text


def written(value: object, scope: Scope) -> str:
    """The interpolated text, which is a secret if the value holds one."""
    text = value.expanded() if type(value) is Alias else to_text(value)
    secrets = scope.compilation.secrets
    return secrets.derived(text, value) if secrets.active else text


def interpolated(value: object) -> str:
    return value.expanded() if type(value) is Alias else to_text(value)


@evaluates(CheckedText)
def _checked_text(node: CheckedText, scope: Scope) -> object:
    from bunraku_compiler.syntax.heredocs import check_syntax

    text = evaluate(node.text, scope)
    check_syntax(text, node.syntax, node.position)
    return text


@evaluates(Splat)
def _splat(node: Splat, scope: Scope) -> list[object]:
    value = evaluate(node.operand, scope)
    if type(value) is list:
        return value
    if type(value) in (dict, Iterator):
        return list(items_of(value) or ())
    return [] if value is None else [value]


def evaluate_all(expressions: Iterable[Expression], scope: Scope) -> list[Value]:
    values: list[Value] = []
    for expression in expressions:
        if type(expression) is Splat:
            values += _splat(expression, scope)
        else:
            values.append(EVALUATORS[type(expression)](expression, scope))
    return values


@evaluates(ArrayLiteral)
def _array_literal(node: ArrayLiteral, scope: Scope) -> list[object]:
    return evaluate_all(node.items, scope)


@evaluates(HashLiteral)
def _hash_literal(node: HashLiteral, scope: Scope) -> object:
    return {to_key(evaluate(key, scope)): evaluate(value, scope) for key, value in node.entries}


@evaluates(Variable)
def _variable(node: Variable, scope: Scope) -> object:
    name = node.name
    try:
        holder: Scope | None = scope
        while holder is not None:
            if name in holder.variables:
                if holder.journal and holder.journal is not scope.compilation.journal:
                    break  # The journals must hear of it.
                return holder.variables[name]
            holder = holder.outer
        return scope.required(name, node.position)
    except CompileError as error:
        raise error.at(node.position) from None


@evaluates(QualifiedVariable)
def _qualified_variable(node: QualifiedVariable, scope: Scope) -> object:
    return scope.required(node.name, node.position)


@evaluates(MatchVariable)
def _match_variable(node: MatchVariable, scope: Scope) -> str | None:
    return scope.group(node.index)


@evaluates(Access)
def _access(node: Access, scope: Scope) -> object:
    target = evaluate(node.target, scope)
    keys = [evaluate(key, scope) for key in node.keys]
    try:
        return access(target, keys, scope)
    except CompileError as error:
        raise error.at(node.position) from None


@evaluates(VariableAccess)
def _variable_access(node: VariableAccess, scope: Scope) -> object:
    keys = [EVALUATORS[type(key)](key, scope) for key in node.keys]
    try:
        value, used = scope.lookup_path(node.variable.name, keys)
        if value is MISSING:
            value = evaluate(node.variable, scope)
        for index in range(used, len(keys)):
            key = keys[index]
            if type(value) is dict and type(key) is str:
                value = value.get(key)
            elif value is None:
                path = f"${node.variable.name}" + "".join(f"[{each!r}]" for each in keys[:index])
                raise CompileError(f"Operator '[]' is not applicable to an Undef value: {path} is undef")
            else:
                value = access(value, [key], scope)
    except CompileError as error:
        raise error.at(node.position) from None
    return value


@evaluates(TypeName)
def _type_name(node: TypeName, scope: Scope) -> DataType:
    try:
        return scope.compilation.data_type(node.name)
    except CompileError as error:
        raise error.at(node.position) from None


@evaluates(ConstantType)
def _constant_type(node: ConstantType, scope: Scope) -> object:
    return scope.compilation.inputs.memo(node.spelling, _access, node.expression, scope)


@evaluates(Refused)
def _refused(node: Refused, scope: Scope) -> object:
    raise CompileError(node.message, node.position)


@evaluates(Not)
def _not(node: Not, scope: Scope) -> bool:
    value = evaluate(node.operand, scope)
    return value is None or value is False


@evaluates(Negation)
def _negation(node: Negation, scope: Scope) -> object:
    try:
        operand = evaluate(node.operand, scope)
        return scope.compilation.secrets.derived(negate(operand, scope), operand)
    except CompileError as error:
        raise error.at(node.position) from None


@evaluates(Operation)
def _operation(node: Operation, scope: Scope) -> object:
    left = EVALUATORS[type(node.left)](node.left, scope)
    right = EVALUATORS[type(node.right)](node.right, scope)
    try:
        return OPERATORS[node.operator](left, right, scope)
    except CompileError as error:
        raise error.at(node.position) from None


@evaluates(Logical)
def _logical(node: Logical, scope: Scope) -> bool:
    value = evaluate(node.left, scope)
    truth = value is not None and value is not False
    if truth is (node.operator == "and"):
        value = evaluate(node.right, scope)
        return value is not None and value is not False
    return truth
