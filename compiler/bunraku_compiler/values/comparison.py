"""Equality and order: Puppet's, which ignore case, and Ruby's, which functions and templates use."""

from collections.abc import Iterable
from functools import cmp_to_key

from bunraku_catalog.values import Value, identity
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import is_number
from bunraku_compiler.values.text import ascii_lower, brief
from bunraku_compiler.values.times import SECOND, Timespan, Timestamp
from bunraku_compiler.values.versions import SemVer

_AMOUNTS = frozenset({int, float, Timespan, Timestamp})


def equal(left: Value, right: Value) -> bool:
    """Puppet's `==`."""
    kind = type(left)
    if kind is not type(right):
        return _equal_amounts(left, right)
    if kind is str:
        return left == right or (len(left) == len(right) and ascii_lower(left) == ascii_lower(right))
    if kind is list:
        return len(left) == len(right) and all(map(equal, left, right))
    if kind is dict:
        return len(left) == len(right) and all(equal(value, right.get(key)) for key, value in left.items())
    return bool(left == right)


def _equal_amounts(left: object, right: object) -> bool:
    """For values of two kinds. A time equals its number of seconds."""
    return type(left) in _AMOUNTS and type(right) in _AMOUNTS and order(left, right) == 0


def ruby_equal(left: Value, right: Value) -> bool:
    """Ruby's `==`: case counts, and 1 equals 1.0 but not true."""
    kind = type(left)
    if kind is not type(right):
        return _equal_amounts(left, right)
    if kind is list:
        return len(left) == len(right) and all(map(ruby_equal, left, right))
    if kind is dict:
        return left.keys() == right.keys() and all(ruby_equal(value, right[key]) for key, value in left.items())
    return bool(left == right)


def ruby_includes(items: list[Value], wanted: object) -> bool:
    return wanted in items if type(wanted) is str else any(ruby_equal(item, wanted) for item in items)


def order(left: Value, right: Value) -> int | None:
    """Ruby's `<=>`: None for values that have no order."""
    kinds = {type(left), type(right)}
    if kinds == {list}:
        return next((sign for sign in map(order, left, right) if sign != 0), order(len(left), len(right)))
    if kinds == {SemVer}:
        left, right = left.rank(), right.rank()
    elif kinds <= {int, float, Timespan} or kinds <= {int, float, Timestamp}:
        if not kinds <= {int, float}:
            left, right = (each * SECOND if is_number(each) else each.nanoseconds for each in (left, right))
    elif kinds != {str}:
        return 0 if len(kinds) == 1 and ruby_equal(left, right) else None
    return int(left > right) - int(left < right)


def strict_order(left: object, right: object) -> int:
    if (sign := order(left, right)) is None:
        raise CompileError(f"{brief(left)} and {brief(right)} cannot be put in order")
    return sign


def ruby_sorted(items: Iterable[Value]) -> list[Value]:
    items = list(items)
    if all(type(item) is str for item in items):
        return sorted(items)
    return sorted(items, key=cmp_to_key(strict_order))


def sorted_by_rank(ranked: Iterable[tuple[Value, Value]]) -> list[Value]:
    """The second of each pair, in the order of the first."""
    rank = cmp_to_key(strict_order)
    return [item for _, item in sorted(ranked, key=lambda pair: rank(pair[0]))]


def unique(items: Iterable[Value]) -> list[Value]:
    firsts: dict[object, Value] = {}
    for item in items:
        firsts.setdefault(identity(item), item)
    return list(firsts.values())
