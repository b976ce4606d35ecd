"""Functions on numbers and times."""

import hashlib
import math
import re
from collections.abc import Callable
from functools import cmp_to_key

from bunraku_catalog.values import Value
from bunraku_catalog.versions import compare_versions
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.data import by_block
from bunraku_compiler.functions.registry import function
from bunraku_compiler.values.basic import is_number, to_bytes
from bunraku_compiler.values.comparison import order, strict_order
from bunraku_compiler.values.seeded import RubyRandom
from bunraku_compiler.values.sprintf import strict_float, strict_integer
from bunraku_compiler.values.text import ascii_lower, leading_float, leading_integer, ruby_join, ruby_text
from bunraku_compiler.values.times import Timespan, Timestamp, find_zone
from bunraku_compiler.values.versions import SemVer


def _finite(value: float | str) -> float:
    number = strict_float(value) if isinstance(value, str) else value
    if not math.isfinite(number):
        raise CompileError(f"{described(value)} has no whole part")
    return number


@function("abs", "Variant[Numeric, String]")
def absolute(call: Call, value: float | str) -> float:
    if isinstance(value, str):
        value = int(value) if value.removeprefix("-").isdecimal() and len(value) < 400 else strict_float(value)
    return abs(value)


@function("ceiling", "Variant[Numeric, String]")
def ceiling(call: Call, value: float | str) -> int:
    return math.ceil(_finite(value))


@function("floor", "Variant[Numeric, String]")
def floor(call: Call, value: float | str) -> int:
    return math.floor(_finite(value))


@function("round", "Numeric")
def round_(call: Call, value: float) -> int:
    whole = math.trunc(_finite(value))
    return whole + (abs(value - whole) >= 0.5) * (1 if value > 0 else -1)


def _loose_order(call: Call, left: object, right: object) -> int:
    """Numbers, and strings that both look like numbers, compare as numbers. All else compares as text."""
    if (
        type(left) is type(right)
        and isinstance(left, SemVer | Timespan | Timestamp)
        and call.compilation.settings.strict
    ):
        return strict_order(left, right)
    texts = ruby_text(left), ruby_text(right)
    if is_number(left) and is_number(right):
        return order(left, right) or 0
    numeric = all(re.fullmatch(r"-?[0-9]+(?:[._eE][0-9]+)?", text) for text in texts)
    return strict_order(*map(leading_float, texts)) if numeric else strict_order(*texts)


def _declare_extreme(name: str, pick: Callable[..., Value]) -> None:
    @function(name, "Any", repeated="Any", block="optional")
    def extreme(call: Call, *values: object) -> object:
        items = values[0] if len(values) == 1 and type(values[0]) is list else values
        ordering = by_block if call.block else _loose_order
        return pick(items, key=cmp_to_key(lambda left, right: ordering(call, left, right)), default=None)


_declare_extreme("max", max)
_declare_extreme("min", min)


@function("compare", "String", "String", optional=["Boolean"])
def compare_texts(call: Call, left: str, right: str, ignore_case: bool = True) -> int:
    return strict_order(ascii_lower(left), ascii_lower(right)) if ignore_case else strict_order(left, right)


@function("compare", *["Variant[Numeric, SemVer, Timespan, Timestamp]"] * 2)
def compare(call: Call, left: object, right: object) -> int:
    return strict_order(left, right)


@function("versioncmp", "String", "String", optional=["Boolean"])
def versioncmp(call: Call, a: str, b: str, ignore_trailing_zeroes: bool = False) -> int:
    return compare_versions(a, b, ignore_trailing_zeroes)


def fqdn(call: Call) -> Value:
    value, used = call.inputs.variable("facts", ["networking", "fqdn"])
    return value if used == 2 else None


def seeded(*parts: object) -> RubyRandom:
    return RubyRandom(int(hashlib.md5(to_bytes(ruby_join(list(parts), ":")), usedforsecurity=False).hexdigest(), 16))


@function("fqdn_rand", "Variant[Numeric, String]", repeated="Any", legacy=True)
def fqdn_rand(call: Call, limit: float | str, seed: object = None, downcase: object = False, *_: object) -> int:
    top = leading_integer(limit) if isinstance(limit, str) else strict_integer(limit)
    if top < 1:
        raise CompileError(f"fqdn_rand() needs a maximum above 0, got {described(limit)}")
    name = ruby_text(fqdn(call))
    return seeded(name if downcase is False else name.lower(), top, seed).below(top)


@function("strftime", "Timespan", "String")
def format_timespan(call: Call, span: Timespan, template: str) -> str:
    return span.format(template)


@function("strftime", "Timestamp", "String", optional=["String"])
def format_timestamp(call: Call, moment: Timestamp, template: str, zone: str = "default") -> str:
    if zone != "current":
        return moment.format(template, None if zone == "default" else find_zone(zone))
    from datetime import datetime

    call.inputs.changing("the local time zone")
    return moment.format(template, datetime.now().astimezone().tzinfo)


@function("strftime", "String", optional=["String"])
def format_now(call: Call, template: str, zone: str = "default") -> str:
    return format_timestamp(call, Timestamp(call.inputs.now()), template, zone)
