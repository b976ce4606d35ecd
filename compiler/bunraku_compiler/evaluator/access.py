"""The `[]` operator."""

from typing import TypeVar

from bunraku_catalog.values import Binary, Value, to_key
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.builtin import parameterize
from bunraku_compiler.datatypes.inference import described, type_name
from bunraku_compiler.datatypes.references import EntryType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.operators import to_number
from bunraku_compiler.evaluator.state import Scope, step
from bunraku_compiler.values.basic import flatten, parse_number
from bunraku_compiler.values.text import brief

_Sequence = TypeVar("_Sequence", str, bytes, list[Value])


def access(target: Value, keys: list[Value], scope: Scope) -> Value:
    kind = type(target)
    if kind is dict:
        values = [target.get(to_key(key)) for key in keys]
        return values[0] if len(values) == 1 else [value for value in values if value is not None]
    if kind is list:
        start, *count = _indexes(target, keys, scope)
        return (
            _slice(target, start, *count) if count else target[start] if -len(target) <= start < len(target) else None
        )
    if kind is str:
        return scope.compilation.secrets.derived(_slice(target, *_indexes(target, keys, scope)), target)
    if kind is Binary:
        return scope.compilation.secrets.derived(Binary(_slice(target.data, *_indexes(target, keys, scope))), target)
    if isinstance(target, EntryType) and target.title is not None:
        return _parameters(scope, target, keys)
    if isinstance(target, DataType):
        return parameterize(target, keys)
    raise CompileError(
        f"Operator '[]' is not applicable to {'an' if target is None else 'this'} {type_name(target)} value"
    )


def _indexes(target: object, keys: list[Value], scope: Scope) -> list[int]:
    indexes = []
    for key in flatten(keys):
        number = parse_number(key) if type(key) is str else key
        if type(number) is not int:
            raise CompileError(f"This is {described(target)}, so its index must be an Integer, got {described(key)}")
        indexes.append(to_number(key, scope) if type(target) is list else number)
    if not 1 <= len(indexes) <= 2:
        raise CompileError(f"{type_name(target)}[] takes an index, or an index and a count, got {len(indexes)} values")
    return indexes


def _slice(sequence: _Sequence, start: int, count: int = 1) -> _Sequence:
    """A negative count is the index of the last item."""
    start += len(sequence) * (start < 0)
    end = len(sequence) + count + 1 if count < 0 else start + count
    return sequence[max(start, 0) : max(end, 0)]


@step
def _parameters(scope: Scope, entry: EntryType, keys: list[Value]) -> Value:
    resource = scope.compilation.catalog.find(entry.reference)
    if resource is None:
        raise CompileError(f"{entry.reference} has not been declared, so it has no parameters to read")
    values = []
    for name in flatten(keys):
        if type(name) is not str or not resource.accepts(name):
            raise CompileError(f"{entry.reference} has no parameter named {brief(name)}", code="unknown_parameter")
        defaults = (layer[name].value for layer in resource.container.default_layers(resource.type) if name in layer)
        values.append(next(defaults, None) if resource.get(name) is None else resource.get(name))
    return values if len(keys) > 1 or type(keys[0]) is list else values[0]
