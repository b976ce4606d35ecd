"""stdlib's functions on arrays."""

import random
import re
from collections.abc import Iterable
from itertools import islice, zip_longest

from bunraku_catalog.values import Value, from_key, identity, to_key
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.numbers import fqdn, seeded
from bunraku_compiler.functions.stdlib.native import BUILT_IN, Unhandled, plain, stdlib, text_of
from bunraku_compiler.functions.stdlib.numbers import str2bool
from bunraku_compiler.values.basic import MISSING, as_array, flatten, hash_of, is_true, pairs_of
from bunraku_compiler.values.comparison import ruby_equal, ruby_includes, sorted_by_rank, unique
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.ruby_strings import character_set, string_range
from bunraku_compiler.values.text import leading_integer, ruby_join

_TEXT_OR_ARRAY = "Variant[String, Array]"
_INDEX = r"Variant[Integer, Pattern[/\A\d+\z/]]"
_AFFIX = "Variant[String, Boolean[false]]"
_MAX_RANGE = 1_000_000


def _like(original: object, items: Iterable[Value]) -> Value:
    return "".join(items) if type(original) is str else list(items)


def _keep(collection: Value, keeps: Value) -> Value:
    """The items of an array, or the entries of a hash, whose item or key passes a test."""
    if type(collection) is dict:
        return {key: value for key, value in collection.items() if keeps(from_key(key))}
    return [item for item in collection if keeps(item)]


@stdlib("any2array", repeated="Any", legacy=True)
def any2array(call: Call, *values: object) -> list[Value]:
    if len(values) != 1:
        return list(values)
    if type(values[0]) is dict:
        return [part for pair in pairs_of(values[0]) for part in pair]
    return [] if values[0] == "" else as_array(values[0])


@stdlib("concat", "Array", "Any", repeated="Any", legacy=True)
def concat(call: Call, *parts: object) -> list[Value]:
    return [item for part in parts for item in (part if type(part) is list else [part])]


@stdlib("union", "Array", "Array", repeated="Array", legacy=True)
def union(call: Call, *arrays: list[object]) -> list[Value]:
    return unique(item for array in arrays for item in array)


@stdlib("intersection", "Array", "Array", legacy=True)
def intersection(call: Call, first: list[object], second: list[object]) -> list[Value]:
    wanted = set(map(identity, second))
    return unique(item for item in first if identity(item) in wanted)


@stdlib("difference", "Array", "Array", legacy=True)
def difference(call: Call, first: list[object], second: list[object]) -> list[Value]:
    unwanted = set(map(identity, second))
    return [item for item in first if identity(item) not in unwanted]


@stdlib("member", "Array", "Variant[String, Integer, Array[Any, 1]]", legacy=True, lenient=True)
def member(call: Call, items: list[object], wanted: str | int | list[object]) -> bool:
    return not difference(call, as_array(wanted), items)


@stdlib("count", "String", "String", legacy=True)
def count_characters(call: Call, text: str, wanted: str) -> int:
    listed, negated = character_set(wanted)
    return sum((each in listed) != negated for each in text)


@stdlib("count", "Collection", optional=["Any"], legacy=True)
def count(call: Call, collection: object, wanted: object = None) -> int:
    if is_true(wanted):
        return sum(ruby_equal(item, wanted) for item in as_array(collection))
    return sum(item is not None and item != "" for item in as_array(collection))


@stdlib("delete", "Variant[Collection, String]", "Any", legacy=True)
def delete(call: Call, collection: object, unwanted: object) -> object:
    if type(collection) is not str:
        return _keep(collection, lambda item: not ruby_includes(as_array(unwanted), item))
    for text in as_array(unwanted):
        if type(text) is not str:
            raise Unhandled("delete(): only text can be deleted from text")
        collection = collection.replace(text, "")
    return collection


@stdlib("delete_at", "Array", _INDEX, legacy=True, lenient=True)
def delete_at(call: Call, items: list[object], index: int | str) -> list[Value]:
    position = leading_integer(str(index))
    if position >= len(items):
        raise CompileError(f"delete_at(): there is no index {index} in an array of {len(items)}")
    return [item for place, item in enumerate(items) if position not in (place, place - len(items))]


@stdlib("delete_regex", "Collection", "Any", legacy=True)
def delete_regex(call: Call, collection: object, patterns: object) -> object:
    regexps = [Regexp(rf"\b{text_of(pattern)}\b") for pattern in as_array(patterns)]
    return _keep(collection, lambda item: not (type(item) is str and any(regexp.search(item) for regexp in regexps)))


def _regexp(pattern: Value) -> Regexp:
    regexp = pattern if type(pattern) is Regexp else Regexp(pattern)
    regexp.search("")  # A bad one is an error even where there is nothing to match.
    return regexp


@stdlib("grep", "Array", "Variant[String, Regexp]", legacy=True)
def grep(call: Call, items: list[object], pattern: str | Regexp) -> list[Value]:
    regexp = _regexp(pattern)
    return [item for item in items if type(item) is str and regexp.search(item)]


@stdlib("reject", "Collection", "Variant[String, Regexp]", before=(9, 0))
@stdlib("reject", "Array", "Variant[String, Regexp]", legacy=True, since=(9, 0))
def reject(call: Call, collection: object, pattern: str | Regexp) -> object:
    regexp = _regexp(pattern)
    return _keep(collection, lambda item: not (type(item) is str and regexp.search(item)))


@stdlib("reverse", _TEXT_OR_ARRAY, legacy=True, lenient=True)
def reverse(call: Call, value: str | list[object]) -> str | list[object]:
    return value[::-1]


@stdlib("shuffle", _TEXT_OR_ARRAY, legacy=True, lenient=True)
def shuffle(call: Call, value: str | list[object]) -> object:
    call.inputs.changing("shuffle()")
    return _like(value, random.sample(value, len(value)))


def _rotated(value: Value, name: object, seeds: tuple[Value, ...]) -> Value:
    offset = seeded(f"{text_of(name)}:{ruby_join(plain(list(seeds)), ':')}").below(len(value))
    return value[offset:] + value[:offset]


@stdlib("fqdn_rotate", _TEXT_OR_ARRAY, repeated="Any", before=(9, 0))
def rotate_by_legacy_fact(call: Call, value: str | list[object], *seeds: object) -> object:
    return value if len(value) < 2 else _rotated(value, call.scope.required("::fqdn", call.position), seeds)


# From 9.0 to 9.3 the seed is the text of all the facts, which is left to Ruby.
@stdlib("fqdn_rotate", _TEXT_OR_ARRAY, repeated="Variant[Integer, String]", since=(9, 4), before=BUILT_IN)
def fqdn_rotate(call: Call, value: str | list[object], *seeds: int | str) -> object:
    if len(value) < 2:
        return value
    if (name := fqdn(call)) is None:
        raise Unhandled("fqdn_rotate() needs the fact networking.fqdn")
    return _rotated(value, name, seeds)


@stdlib("fqdn_rotate", _TEXT_OR_ARRAY, repeated="Any", legacy=True, since=BUILT_IN)
def rotate_with_any_facts(call: Call, value: str | list[object], *seeds: object) -> object:
    return value if len(value) < 2 else _rotated(value, fqdn(call), seeds)


@stdlib("prefix", "Collection", optional=[_AFFIX], legacy=True, lenient=True)
def prefix(
    call: Call, collection: Value, before: Value = "", after: object = ""
) -> dict[object, object] | list[object]:
    before, after = before or "", after or ""
    if type(collection) is dict:
        return {before + text_of(from_key(key)) + after: value for key, value in collection.items()}
    return [before + text_of(item) + after for item in collection]


@stdlib("suffix", "Collection", optional=[_AFFIX], legacy=True, lenient=True)
def suffix(call: Call, collection: object, after: str | bool = "") -> object:
    return prefix(call, collection, "", after)


@stdlib("zip", "Array", "Array", optional=["Variant[Boolean, String]"], legacy=True, lenient=True)
def zip_(call: Call, first: list[object], second: list[object], flat: bool | str = False) -> list[Value]:
    pairs = [list(pair) for pair in zip_longest(first, second[: len(first)])]
    return flatten(pairs) if str2bool(call, flat) else pairs


@stdlib("values_at", "Array", "Variant[String, Integer, Array[Any, 1]]", legacy=True, lenient=True)
def values_at(call: Call, items: list[object], indexes: str | int | list[object]) -> list[Value]:
    chosen: list[Value] = []
    for index in map(text_of, flatten([indexes])):
        found = re.fullmatch(r"([0-9]{1,18})(?:(\.\.\.?|-)([0-9]{1,18}))?", index)
        if not found or not int(found[1]) <= (last := int(found[3] or found[1])) < len(items):
            raise CompileError(f"values_at(): '{index}' is not an index or a range of an array of {len(items)}")
        chosen += items[int(found[1]) : last + (found[2] != "...")]
    return [item for item in chosen if item is not None]


def _can_count(first: str, last: str) -> bool:
    """Not where a carry would have to pass other characters than letters and digits, as Ruby has rules for that."""
    if re.fullmatch(r"-?[A-Za-z0-9]+", first):
        return True
    numbered = re.fullmatch(r"(.*[^0-9])([0-9]+)\n\1([0-9]+)", f"{first}\n{last}")
    return numbered is not None and len(numbered[2]) == len(numbered[3])


@stdlib("range", "String", legacy=True)
def range_from_text(call: Call, text: str) -> list[Value]:
    if not (found := re.fullmatch(r"(\w+)(\.\.\.?|-)(\w+)", text, re.ASCII)):
        raise Unhandled(f"range(): '{text}' is not a range such as 1..9 or a-f")
    return range_(call, found[1], found[3], 1, exclusive=found[2] == "...")


@stdlib("range", "Scalar", "Scalar", optional=["Scalar"], legacy=True)
def range_(call: Call, start: object, stop: object, step: object = 1, exclusive: bool = False) -> list[Value]:
    first, last, stride = text_of(start), text_of(stop), min(abs(leading_integer(text_of(step))), 2**62)
    if stride == 0:
        raise CompileError("range(): the step cannot be 0")
    if re.fullmatch(r"[0-9]+", first):
        return list(range(leading_integer(first), leading_integer(last) + (not exclusive), stride)[:_MAX_RANGE])
    if not _can_count(first, last):
        raise Unhandled(f"range(): cannot count from '{first}' to '{last}'")
    return list(islice(string_range(first, last, exclusive), 0, _MAX_RANGE, stride))


@stdlib("hash", "Array", legacy=True, lenient=True)
def hash_(call: Call, items: list[object]) -> dict[Value, Value]:
    if len(parts := flatten(items)) % 2:
        raise Unhandled("hash() needs keys and values in turn")
    return hash_of(parts)


@stdlib("pick", repeated="Any", legacy=True)
def pick(call: Call, *values: object) -> object:
    if (value := pick_default(call, *values, MISSING)) is MISSING:
        raise CompileError("pick(): every value is undef or empty")
    return value


@stdlib("pick_default", "Any", repeated="Any", legacy=True)
def pick_default(call: Call, *values: object) -> object:
    return next((value for value in values[:-1] if value != ""), values[-1])


@stdlib("stdlib::sort_by", "Variant[Array, Hash]", block="required", before=BUILT_IN)
def sort_by_item(call: Call, collection: list[object] | dict[object, object]) -> object:
    if call.closure.arity != 1 or call.closure.takes(2):
        raise Unhandled("stdlib::sort_by(): the block must have 1 parameter")
    return sort_by(call, collection)


@stdlib("stdlib::sort_by", "Variant[Array, Hash]", block="required", since=BUILT_IN)
def sort_by(call: Call, collection: list[object] | dict[object, object]) -> object:
    spread = type(collection) is dict and call.closure.takes(2)
    ranked = [(call.closure(*item) if spread else call.closure(item), item) for item in items_of(collection) or ()]
    items = sorted_by_rank(ranked)
    return {to_key(key): value for key, value in items} if type(collection) is dict else items
