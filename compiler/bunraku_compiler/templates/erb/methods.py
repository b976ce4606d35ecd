"""The Ruby methods and operators that templates can use natively. None changes a value in place."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from types import NoneType
from typing import Any, NamedTuple

from bunraku_catalog.values import Sensitive, Value, from_key, identity, to_key
from bunraku_compiler.errors import CompileError
from bunraku_compiler.templates.erb.runtime import CLASSES, NeedsRuby, RubyClass
from bunraku_compiler.values.basic import Symbol, flatten, is_true, keys_of, pairs_of
from bunraku_compiler.values.comparison import order, ruby_equal, ruby_includes, ruby_sorted, sorted_by_rank, unique
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.ruby_strings import TEXT_CHANGES
from bunraku_compiler.values.sprintf import sprintf
from bunraku_compiler.values.text import inspect, leading_float, leading_integer, ruby_join, ruby_text

Kinds = tuple[type, ...]

TEXT, ARRAY, HASH, INTEGER, NUMBER = (str,), (list,), (dict,), (int,), (int, float)
COLLECTION, SIZED, ITEMS = (list, dict), (str, list, dict), (list, dict, range)
# The values whose every method here behaves in Ruby as in Python. Anything else is left to Ruby.
PLAIN = (str, int, float, bool, NoneType, list, dict, Symbol)


class Method(NamedTuple):
    """A Ruby method's native version, and the receivers and arguments that it takes."""

    kinds: tuple[Kinds, ...]  # of the receiver, then of each argument
    takes_block: bool
    run: Callable[..., Value]


METHODS: dict[str, list[Method]] = {}


def _define(names: str, *kinds: Kinds, run: Callable[..., Value], block: bool = False) -> None:
    for name in names.split():
        METHODS.setdefault(name, []).append(Method(kinds, block, run))


def send(name: str, values: list[Value], block: Callable[..., Value] | None = None) -> Value:
    """`values` are the receiver and the arguments."""
    for kinds, takes_block, run in METHODS.get(name, ()):
        if (
            len(kinds) == len(values)
            and takes_block is (block is not None)
            and all(map(operator.contains, kinds, map(type, values)))
        ):
            try:
                return run(*values, block) if block else run(*values)
            except CompileError as error:
                if block:
                    raise
                raise NeedsRuby(f"{error.message}.") from None
    given = ", ".join(_class_name(value) for value in values[1:])
    raise NeedsRuby(f"'{name}' is not known for {_class_name(values[0])}{f' with {given}' if given else ''}.")


def _class_of(value: object) -> RubyClass | None:
    return next((each for each in CLASSES.values() if each.holds(value)), None)


def _class_name(value: object) -> str:
    return str(_class_of(value) or type(value).__name__)


def _items(value: Value) -> list[Value]:
    return pairs_of(value) if type(value) is dict else list(value)


def _at(sequence: Any, index: int) -> Value:
    return sequence[index] if -len(sequence) <= index < len(sequence) else None


def _refuse(reason: str) -> Value:
    raise NeedsRuby(reason)


def _each(value: object, block: Callable[..., Value], items: Iterable[Value]) -> Value:
    for item in items:
        block(item)
    return value


def _each_with_index(value: object, block: Callable[..., Value]) -> Value:
    for index, item in enumerate(_items(value)):
        block(item, index)
    return value


def _filter(value: Value, block: Callable[..., Value], keep: bool) -> Value:
    if type(value) is dict:
        return {key: item for key, item in value.items() if is_true(block(from_key(key), item)) is keep}
    return [item for item in value if is_true(block(item)) is keep]


def _sort_by(value: object, block: Callable[..., Value]) -> list[Value]:
    ranked = [(block(item), item) for item in _items(value)]
    ranks = [rank for rank, _ in ranked]
    # Ruby's sort is not stable, so the order of ties is its own secret.
    if any(order(rank, ranks[0]) is None for rank in ranks) or len(unique(ranks)) < len(ranks):
        raise NeedsRuby("sort_by has ties, or keys that cannot be compared.")
    return sorted_by_rank(ranked)


def _split(text: str, separator: str | Regexp = " ", limit: int = 0) -> list[str]:
    if separator == " " and limit != 1:
        return Regexp(r"[\s\0]+").split(text.lstrip(" \t\n\v\f\r\0"), limit)
    return (separator if isinstance(separator, Regexp) else _literally(separator)).split(text, limit)


def _literally(text: str) -> Regexp:
    return Regexp("".join(each if each.isalnum() else f"\\u{{{ord(each):x}}}" for each in text))


def _divide(left: float, right: float) -> float:
    return (
        _refuse("Division by 0.") if right == 0 else left // right if type(left) is type(right) is int else left / right
    )


def _dig(value: object, *keys: object) -> Value:
    for key in keys:
        if value is None:
            break
        value = send("[]", [value, key]) if type(value) in COLLECTION else _refuse("dig needs collections.")
    return value


def _among(items: list[Value], others: list[Value], wanted: bool) -> list[Value]:
    known = set(map(identity, others))
    return [item for item in items if (identity(item) in known) is wanted]


_ANYTHING = (*PLAIN, Sensitive, Regexp, RubyClass)
_define("nil?", _ANYTHING, run=lambda value: value is None)
_define("to_s", (*PLAIN, Sensitive, RubyClass), run=ruby_text)
_define("inspect", PLAIN, run=inspect)
_define("==", _ANYTHING, _ANYTHING, run=ruby_equal)
_define("!=", _ANYTHING, _ANYTHING, run=lambda left, right: not ruby_equal(left, right))
_define("eql?", PLAIN, PLAIN, run=lambda left, right: identity(left) == identity(right))
_define("is_a? kind_of?", _ANYTHING, (RubyClass,), run=lambda value, kind: kind.holds(value))
_define("class", PLAIN[:-1], run=_class_of)
_define("dup clone freeze", PLAIN, run=lambda value: value)
_define("unwrap", (Sensitive,), run=lambda secret: secret.value)
_define("<=>", PLAIN[:-1], PLAIN[:-1], run=order)
for _symbol, _compare in {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}.items():
    _define(_symbol, NUMBER, NUMBER, run=_compare)
    _define(_symbol, TEXT, TEXT, run=_compare)

for _symbol, _calculate in {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide}.items():
    _define(_symbol, NUMBER, NUMBER, run=_calculate)
_define("%", INTEGER, INTEGER, run=lambda left, right: left - right * _divide(left, right))
_define("-@", NUMBER, run=operator.neg)
_define("abs", NUMBER, run=abs)
_define(
    "to_i", NUMBER, run=lambda number: int(number) if math.isfinite(number) else _refuse("The number is not finite.")
)
_define("to_i", (str, NoneType), run=lambda text: leading_integer(text or ""))
_define("to_f", (str, int, float), run=lambda value: leading_float(value) if type(value) is str else float(value))
_define("zero?", NUMBER, run=lambda number: number == 0)
_define("times", INTEGER, block=True, run=lambda count, block: _each(count, block, range(count)))

_define("empty?", SIZED, run=operator.not_)
_define("length size", SIZED, run=len)
for _name in ("upcase", "downcase", "capitalize", "strip", "lstrip", "rstrip", "chomp"):
    _define(_name, TEXT, run=TEXT_CHANGES[_name])
_define("+", TEXT, TEXT, run=operator.add)
_define(
    "*",
    TEXT,
    INTEGER,
    run=lambda text, count: text * count if 0 <= count < 2**24 else _refuse("The count is out of range."),
)
_define("%", TEXT, PLAIN[:-2], run=lambda text, values: sprintf(text, values if type(values) is list else [values]))
_define("include?", TEXT, TEXT, run=operator.contains)
_define("start_with?", TEXT, TEXT, run=str.startswith)
_define("end_with?", TEXT, TEXT, run=str.endswith)
_define("ljust", TEXT, INTEGER, run=lambda text, width: text.ljust(min(width, 2**24)))
_define("rjust", TEXT, INTEGER, run=lambda text, width: text.rjust(min(width, 2**24)))
_define("chars", TEXT, run=list)
_define("lines", TEXT, run=lambda text: re.findall(r"[^\n]*\n|[^\n]+", text))
_define("split", TEXT, run=_split)
_define("split", TEXT, (str, Regexp), run=_split)
_define("split", TEXT, (str, Regexp), INTEGER, run=_split)
_define("match?", TEXT, (Regexp,), run=lambda text, pattern: bool(pattern.search(text)))
for _name, _every in {"sub": False, "gsub": True}.items():
    _define(_name, TEXT, (Regexp,), TEXT, run=lambda text, old, new, every=_every: old.replace(text, new, every))
    _define(_name, TEXT, TEXT, TEXT, run=lambda text, old, new, every=_every: _literally(old).replace(text, new, every))
_define("reverse", (str, list), run=lambda value: value[::-1])
_define("[]", (str, list), INTEGER, run=_at)

_define("+", ARRAY, ARRAY, run=operator.add)
_define("-", ARRAY, ARRAY, run=lambda items, gone: _among(items, gone, False))
_define("&", ARRAY, ARRAY, run=lambda items, kept: unique(_among(items, kept, True)))
_define("|", ARRAY, ARRAY, run=lambda first, second: unique(first + second))
_define("join", ARRAY, run=ruby_join)
_define("join *", ARRAY, TEXT, run=ruby_join)
_define("include?", ARRAY, PLAIN, run=ruby_includes)
_define(
    "index",
    ARRAY,
    PLAIN,
    run=lambda items, wanted: next((i for i, item in enumerate(items) if ruby_equal(item, wanted)), None),
)
_define("first", COLLECTION, run=lambda value: _at(_items(value), 0))
_define("last", ARRAY, run=lambda items: _at(items, -1))
_define(
    "drop", ARRAY, INTEGER, run=lambda items, count: items[count:] if count >= 0 else _refuse("The count is negative.")
)
_define("flatten", ARRAY, run=flatten)
_define("compact", ARRAY, run=lambda items: [item for item in items if item is not None])
_define("uniq", ARRAY, run=unique)
_define("sort", COLLECTION, run=lambda value: ruby_sorted(_items(value)))
_define("max", ARRAY, run=lambda items: _at(ruby_sorted(items[::-1]), -1))
_define("min", ARRAY, run=lambda items: _at(ruby_sorted(items), 0))
_define("zip", ARRAY, ARRAY, run=lambda first, second: [[item, _at(second, index)] for index, item in enumerate(first)])
_define("count", COLLECTION, run=len)
_define("to_a", (*ITEMS, NoneType), run=lambda value: _items(value or []))
_define("any?", COLLECTION, run=lambda value: any(map(is_true, _items(value))))

_define("[]", HASH, PLAIN, run=lambda table, key: table.get(to_key(key)))
_define("has_key? key? include? member?", HASH, PLAIN, run=lambda table, key: to_key(key) in table)
_define("fetch", HASH, PLAIN, PLAIN, run=lambda table, key, default: table.get(to_key(key), default))
_define("keys", HASH, run=keys_of)
_define("values", HASH, run=lambda table: list(table.values()))
_define("merge", HASH, HASH, run=operator.or_)
for _count in range(1, 5):
    _define("dig", COLLECTION, *[PLAIN] * _count, run=_dig)

_define("each", ITEMS, block=True, run=lambda value, block: _each(value, block, _items(value)))
_define("each_pair", HASH, block=True, run=lambda table, block: _each(table, block, pairs_of(table)))
_define("each_key", HASH, block=True, run=lambda table, block: _each(table, block, keys_of(table)))
_define("each_value", HASH, block=True, run=lambda table, block: _each(table, block, table.values()))
_define("each_index", ARRAY, block=True, run=lambda items, block: _each(items, block, range(len(items))))
_define("each_with_index", ITEMS, block=True, run=_each_with_index)
_define("map collect", ITEMS, block=True, run=lambda value, block: [block(item) for item in _items(value)])
_define("select", COLLECTION, block=True, run=lambda value, block: _filter(value, block, True))
_define("reject", COLLECTION, block=True, run=lambda value, block: _filter(value, block, False))
_define("any?", COLLECTION, block=True, run=lambda value, block: any(is_true(block(item)) for item in _items(value)))
_define("all?", COLLECTION, block=True, run=lambda value, block: all(is_true(block(item)) for item in _items(value)))
_define("sort_by", COLLECTION, block=True, run=_sort_by)
