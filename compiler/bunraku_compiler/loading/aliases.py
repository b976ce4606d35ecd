"""Works out what a type alias stands for."""

from collections.abc import Callable

from bunraku_catalog.values import Value, to_key
from bunraku_compiler.datatypes.base import Alias, DataType, Unresolved
from bunraku_compiler.datatypes.builtin import parameterize
from bunraku_compiler.datatypes.objects import ObjectType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.syntax import expressions as e
from bunraku_compiler.syntax.definitions import AliasDefinition


def resolve_alias(definition: AliasDefinition, inputs: Inputs, find: Callable[[str], DataType | None]) -> Alias:
    alias = Alias(definition.name)
    inputs.offer_early(alias)
    try:
        target = _value(definition.type, find)
        if not isinstance(target, DataType):
            raise CompileError(f"The alias {definition.name} must stand for one type")
        if isinstance(target, ObjectType) and target.members:
            target.name = definition.name
        alias.resolve(target)
    except CompileError as error:
        raise error.at(definition.position) from None
    return alias


def _value(expression: e.Expression, find: Callable[[str], DataType | None]) -> Value:
    """Unlike other code, an alias has no variables, and may name a type that is missing until a value needs it."""
    match expression:
        case e.Literal():
            return expression.value
        case e.TypeName():
            return find(expression.name) or Unresolved(expression.name)
        case e.ConstantType():
            return _value(expression.expression, find)
        case e.ArrayLiteral():
            return [_value(item, find) for item in expression.items]
        case e.HashLiteral():
            return {to_key(_value(key, find)): _value(item, find) for key, item in expression.entries}
        case e.Operation(left=e.HashLiteral(), right=e.HashLiteral() | e.Literal(value=dict())):
            return _value(expression.left, find) | _value(expression.right, find)
        case e.Access(target=e.TypeName()):
            return parameterize(_value(expression.target, find), [_value(key, find) for key in expression.keys])
    raise CompileError("A type alias can hold only types and literal values", expression.position)
