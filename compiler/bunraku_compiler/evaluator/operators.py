"""The binary operators, and matching in case statements and selectors."""

import math
import operator
from collections.abc import Callable
from typing import Any

from bunraku_catalog.values import Binary, Value, to_key
from bunraku_compiler.datatypes.base import DataType, assignable, equivalent
from bunraku_compiler.datatypes.inference import described, type_name
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Scope
from bunraku_compiler.values.basic import (
    DEFAULT,
    MAX_INTEGER,
    MIN_INTEGER,
    as_array,
    hash_of,
    is_number,
    keys_of,
    parse_number,
    to_bytes,
)
from bunraku_compiler.values.comparison import equal, order, ruby_includes
from bunraku_compiler.values.regexp import Regexp, groups_of
from bunraku_compiler.values.text import ascii_lower, brief
from bunraku_compiler.values.times import SECOND, Timespan, Timestamp, nanoseconds
from bunraku_compiler.values.uri import Uri
from bunraku_compiler.values.versions import SemVer, SemVerRange

_Operator = Callable[[Value, Value, "Scope"], Value]


def to_number(value: object, scope: Scope) -> Any:
    if is_number(value):
        return value
    if type(value) is not str or (number := parse_number(value)) is None:
        hint = ' To join strings, write "${a}${b}".' if type(value) is str else ""
        raise CompileError(f"A number is needed here, got {described(value)}.{hint}")
    if scope.compilation.settings.strict:
        raise CompileError(f"The string {brief(value)} is used as a number. Convert it with Integer() or Float()")
    return number


def negate(value: object, scope: Scope) -> Value:
    return Timespan(-value.nanoseconds) if type(value) is Timespan else -to_number(value, scope)


def _shift(left: int, right: int) -> int:
    return left << min(right, 65) if right >= 0 else left >> -right


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left // right if type(left) is type(right) is int else left / right,
    "%": operator.mod,
    "<<": _shift,
    ">>": lambda left, right: _shift(left, -right),
}


def _arithmetic(symbol: str) -> _Operator:
    def operate(left: object, right: object, scope: Scope) -> Value:
        result = calculate(left, right, scope)
        return result if type(result) in (list, dict) else scope.compilation.secrets.derived(result, left, right)

    def calculate(left: object, right: object, scope: Scope) -> Value:
        if combine := _COMBINATIONS.get((type(left), symbol)):
            return combine(left, right)
        try:
            if isinstance(left, Timespan | Timestamp) or isinstance(right, Timespan | Timestamp):
                return _time_arithmetic(left, symbol, right)
            left, right = to_number(left, scope), to_number(right, scope)
            if symbol in ("%", "<<", ">>") and float in (type(left), type(right)):
                raise CompileError(f"Operator '{symbol}' is not applicable to a Float")
            result = _ARITHMETIC[symbol](left, right)
        except ZeroDivisionError:
            raise CompileError("Division by 0") from None
        except OverflowError:
            result = math.inf
        if not (MIN_INTEGER <= result <= MAX_INTEGER if type(result) is int else math.isfinite(result)):
            raise CompileError(f"The result of '{symbol}' does not fit in 64 bits")
        return result

    return operate


def _time_arithmetic(left: object, symbol: str, right: Value) -> Value:
    def amount(value: Value) -> int:
        return nanoseconds(value) if is_number(value) else int(value.nanoseconds)

    names = {Timestamp: "stamp", Timespan: "span", int: "number", float: "number"}
    match (names.get(type(left)), symbol, names.get(type(right))):
        case ("stamp", "+" | "-", "span" | "number") | ("span" | "number", "+", "stamp"):
            return Timestamp(_ARITHMETIC[symbol](amount(left), amount(right)))
        case ("stamp", "-", "stamp") | ("span" | "number", "+" | "-", "span") | ("span", "+" | "-", "number"):
            return Timespan(_ARITHMETIC[symbol](amount(left), amount(right)))
        case ("span", "%", "number"):
            return (amount(left) // SECOND if type(right) is int else amount(left) / SECOND) % right
        case ("span", "*", "number") | ("number", "*", "span"):
            return Timespan(amount(left) * amount(right) // SECOND)
        case ("span", "/", "number"):
            return Timespan(amount(left) * SECOND // amount(right))
        case ("span", "/", "span"):
            return amount(left) / amount(right)
    raise CompileError(f"Operator '{symbol}' is not applicable to a {type_name(left)} and a {type_name(right)}")


def _merge(left: dict[Value, Value], right: Value) -> dict[Value, Value]:
    if type(right) not in (list, dict):
        raise CompileError(f"Only a Hash or an Array can be added to a Hash, got {described(right)}")
    return left | (right if type(right) is dict else hash_of(right))


def _without_keys(left: dict[Value, Value], right: object) -> dict[Value, Value]:
    gone = right if type(right) is dict else set(map(to_key, as_array(right)))
    return {key: value for key, value in left.items() if key not in gone}


def _without_items(left: list[Value], right: object) -> list[Value]:
    gone = as_array(right)
    texts = {item for item in gone if type(item) is str}
    return [item for item in left if not (item in texts if type(item) is str else ruby_includes(gone, item))]


def _join_binaries(left: Binary, right: object) -> Binary:
    if type(right) is not Binary:
        raise CompileError(f"Only a Binary can be added to a Binary, got {described(right)}")
    return Binary(left.data + right.data)


def _join_uris(left: Uri, right: object) -> Uri:
    if type(right) not in (Uri, str):
        raise CompileError(f"Only a URI or a String can be added to a URI, got {described(right)}")
    return left + Uri.parse(str(right))


_COMBINATIONS: dict[tuple[type, str], Callable[[Any, Value], Value]] = {
    (list, "+"): lambda left, right: left + as_array(right),
    (list, "-"): _without_items,
    (list, "<<"): lambda left, right: [*left, right],
    (dict, "+"): _merge,
    (dict, "-"): _without_keys,
    (Binary, "+"): _join_binaries,
    (Uri, "+"): _join_uris,
}


def _equals(left: object, right: object, _scope: Scope) -> bool:
    return equivalent(left, right) if isinstance(left, DataType) else equal(left, right)


def _comparison(symbol: str, holds: Callable[[int, int], bool]) -> _Operator:
    def compare(left: object, right: object, _scope: Scope) -> bool:
        if isinstance(left, DataType):
            if not isinstance(right, DataType):
                return False
            narrower, wider = assignable(right, left), assignable(left, right)
            return (narrower or wider) and holds(wider - narrower, 0)
        if type(left) is type(right) is str:
            left, right = ascii_lower(left), ascii_lower(right)
        orderable = type(left) in (str, int, float, SemVer, Timespan, Timestamp)
        if not orderable or (sign := order(left, right)) is None:
            hint = (
                " Convert the string with Integer(), or use versioncmp()." if str in (type(left), type(right)) else ""
            )
            raise CompileError(f"{described(left)} {symbol} {described(right)} cannot be compared.{hint}")
        return holds(sign, 0)

    return compare


def _search(pattern: Regexp, text: object, scope: Scope) -> bool:
    """A match sets $0, $1 and so on. A miss leaves them."""
    if type(text) is str and (found := pattern.search(text)):
        scope.groups = scope.compilation.secrets.derived(list(groups_of(found)), text)
        return True
    return False


def _match(left: object, right: Value, scope: Scope) -> bool:
    if isinstance(right, DataType | SemVerRange):
        return matches(left, right, scope)
    if type(right) not in (Regexp, str):
        raise CompileError(f"The right side of a match must be a Regexp, a String or a type, got {described(right)}")
    if type(left) is not str:
        raise CompileError(f"Only a String can be matched with a regular expression, got {described(left)}")
    return _search(Regexp(right) if type(right) is str else right, left, scope)


def matches(value: object, pattern: Value, scope: Scope) -> bool:
    """Whether an option of a case statement or selector applies."""
    kind = type(pattern)
    if kind is str:
        return equal(value, pattern)
    if kind is Regexp:
        return _search(pattern, value, scope)
    if kind is list:
        return (
            type(value) is list
            and len(value) == len(pattern)
            and all(map(matches, value, pattern, [scope] * len(value)))
        )
    if kind is dict:
        return type(value) is dict and all(matches(value.get(key), each, scope) for key, each in pattern.items())
    if kind is SemVerRange:
        return value in pattern
    if kind is SemVer and type(value) is str:
        value = SemVer.parse(value)
    return pattern.accepts(value) if isinstance(pattern, DataType) else pattern is DEFAULT or equal(value, pattern)


def contained(wanted: object, within: Value, scope: Scope) -> bool:
    if type(within) in (list, dict):
        if type(wanted) is str and wanted in within:
            return True
        items = within if type(within) is list else keys_of(within)
        if isinstance(wanted, Regexp | DataType):
            return any(matches(item, wanted, scope) for item in items)
        return any(
            matches(wanted, item, scope) if type(wanted) in (str, SemVer) else equal(item, wanted) for item in items
        )
    if type(within) is str:
        return (
            wanted.lower() in within.lower()
            if type(wanted) is str
            else type(wanted) is Regexp and _search(wanted, within, scope)
        )
    if type(within) is Binary:
        part = wanted.data if type(wanted) is Binary else to_bytes(wanted) if type(wanted) is str else wanted
        return (type(part) is bytes or (type(part) is int and 0 <= part < 256)) and part in within.data
    return type(within) is SemVerRange and wanted in within


OPERATORS: dict[str, _Operator] = {
    **{symbol: _arithmetic(symbol) for symbol in _ARITHMETIC},
    "==": _equals,
    "!=": lambda left, right, scope: not _equals(left, right, scope),
    "<": _comparison("<", operator.lt),
    "<=": _comparison("<=", operator.le),
    ">": _comparison(">", operator.gt),
    ">=": _comparison(">=", operator.ge),
    "=~": _match,
    "!~": lambda left, right, scope: not _match(left, right, scope),
    "in": contained,
}
