"""Sets in users' files. Python's own have another order in each process, so a catalog would change by chance."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

# No file can spell this name, so none can hide it.
_CONVERTER = "<sorted set>"
_OPERATORS = (ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
_MAKE_SETS = """copy union intersection difference symmetric_difference
__or__ __and__ __xor__ __sub__ __ror__ __rand__ __rxor__ __rsub__""".split()


def _rank(item: object) -> tuple[str, Any]:
    """Orders anything that a set can hold."""
    if isinstance(item, str):
        return "text", str.__str__(item)
    if isinstance(item, int | float):
        return "number", item
    if isinstance(item, tuple):
        return "tuple", [_rank(part) for part in item]
    if isinstance(item, frozenset):
        return "set", sorted(map(_rank, item))
    # The usual repr holds an address.
    is_anonymous = type(item).__repr__ is object.__repr__
    return f"object {type(item).__name__}", repr(getattr(item, "__dict__", None) if is_anonymous else item)


class _StandIn(type):
    """Lets `isinstance(value, set)` in a user's file hold for a library's sets too."""

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.__bases__) if cls in _SORTED.values() else super().__instancecheck__(value)


class SortedSet(set[Any], metaclass=_StandIn):
    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(super().__iter__(), key=_rank))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}" if self else "set()"

    def pop(self) -> Any:
        if not self:
            raise KeyError("pop from an empty set")
        self.remove(first := min(super().__iter__(), key=_rank))
        return first


class SortedFrozenSet(frozenset[Any], metaclass=_StandIn):
    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(super().__iter__(), key=_rank))

    def __repr__(self) -> str:
        return f"frozenset({SortedSet(self) or ''})"


_SORTED: dict[type, type] = {set: SortedSet, frozenset: SortedFrozenSet}


def _converted(value: object) -> object:
    return _SORTED[type(value)](value) if type(value) in _SORTED else value


def _converting(method: Callable[..., object]) -> Callable[..., object]:
    return lambda *arguments: _converted(method(*arguments))


for _plain, _sorted in _SORTED.items():
    _sorted.__name__ = _plain.__name__
    for _name in _MAKE_SETS:
        setattr(_sorted, _name, _converting(getattr(_plain, _name)))

BUILTINS = {"set": SortedSet, "frozenset": SortedFrozenSet, _CONVERTER: _converted}


def with_sorted_sets(tree: ast.Module) -> ast.Module:
    """Changes the tree so that the sets which its syntax makes are sorted too, such as `a.keys() - b`."""
    _Converting().visit(tree)
    return ast.fix_missing_locations(tree)


class _Converting(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern):
            return node
        # An annotation may be kept as text, and is then read again.
        annotations = {name: getattr(node, name) for name in ("annotation", "returns") if hasattr(node, name)}
        vars(node).update(dict.fromkeys(annotations))
        self.generic_visit(node)
        vars(node).update(annotations)
        if isinstance(node, ast.Set | ast.SetComp) or (isinstance(node, ast.BinOp) and isinstance(node.op, _OPERATORS)):
            return ast.copy_location(ast.Call(ast.Name(_CONVERTER, ast.Load()), [node], []), node)
        return node
