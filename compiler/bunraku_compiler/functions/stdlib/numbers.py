"""stdlib's functions on numbers and booleans."""

import math
import re
import string

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.numbers import seeded
from bunraku_compiler.functions.stdlib.native import BUILT_IN, Unhandled, stdlib
from bunraku_compiler.values.basic import flatten, is_number
from bunraku_compiler.values.sprintf import strict_float
from bunraku_compiler.values.text import brief, leading_float, leading_integer
from bunraku_compiler.values.times import SECOND

_WHOLE = r"Variant[Integer, Pattern[/\A\d{1,99}\z/]]"
_TRUTHS = {
    **dict.fromkeys(["1", "t", "y", "true", "yes"], True),
    **dict.fromkeys(["", "0", "f", "n", "false", "no"], False),
}


@stdlib("str2bool", "Variant[String, Boolean]", legacy=True, lenient=True)
def str2bool(call: Call, value: str | bool) -> bool:
    if isinstance(value, bool) or value.removesuffix("\n") in ("undef", "undefined"):
        return value is True
    if "\n" in value[:-1]:
        raise Unhandled("str2bool(): the text has several lines")
    if (word := value.lower().removesuffix("\n")) not in _TRUTHS:
        raise CompileError(f"str2bool(): {brief(value)} is neither true nor false")
    return _TRUTHS[word]


@stdlib("num2bool", "Variant[Numeric, String]", legacy=True)
def num2bool(call: Call, value: float | str) -> bool:
    return strict_float(value) >= 1


@stdlib("num2bool", "Variant[Boolean, Collection]", legacy=True)
def other2bool(call: Call, value: object) -> bool:
    """It is read as text, which starts with no digit."""
    return False


@stdlib("any2bool", "Any", legacy=True, lenient=True)
def any2bool(call: Call, value: Value) -> bool:
    try:
        return num2bool(call, value)
    except CompileError:
        return str2bool(call, value) if type(value) in (str, bool) else True


@stdlib("bool2num", "Variant[String, Boolean]", legacy=True, lenient=True)
def bool2num(call: Call, value: str | bool) -> int:
    return int(str2bool(call, value))


@stdlib("bool2str", "Boolean", legacy=True)
@stdlib("bool2str", "Boolean", "String", "String", legacy=True)
def bool2str(call: Call, value: bool, if_true: str = "true", if_false: str = "false") -> str:
    return if_true if value else if_false


@stdlib("clamp", "Any", repeated="Any", legacy=True)
def clamp(call: Call, *values: object) -> int:
    if len(numbers := flatten(values)) != 3:
        raise CompileError(f"clamp() needs three numbers, got {len(numbers)}")
    if not all(is_number(each) or (type(each) is str and re.fullmatch("[0-9]{1,99}", each)) for each in numbers):
        raise Unhandled("clamp() takes numbers, and strings of digits")
    return sorted(map(int, numbers))[1]


@stdlib("convert_base", _WHOLE, _WHOLE, legacy=True)
def convert_base(call: Call, number: int | str, base: int | str) -> str:
    rest, radix, digits = abs(int(number)), int(base), ""
    if not 2 <= radix <= 36:
        raise CompileError("convert_base(): the base must be from 2 to 36")
    while rest:
        rest, digit = divmod(rest, radix)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return "-" * (int(number) < 0) + (digits or "0")


@stdlib("to_bytes", "Variant[Numeric, String]", legacy=True)
def to_bytes(call: Call, size: Value) -> object:
    if is_number(size):
        return size
    found = re.match(r"([0-9.e+-]*)\s*([^bB]?)", size)
    assert found is not None
    amount = leading_float(found[1]) * 1024 ** (" kMGTPE".find(found[2] or " "))
    if found[2] not in "kMGTPE" or not math.isfinite(amount):
        raise CompileError(f"to_bytes(): {brief(size)} is not a size such as 4 kB or 1.5G")
    return int(amount)


@stdlib("seeded_rand", r"Variant[Integer, Pattern[/\A[1-9]\d{0,99}\z/]]", "String", before=(9, 0))
@stdlib("seeded_rand", "Integer[1]", "String", since=(9, 0), before=BUILT_IN)
@stdlib("seeded_rand", _WHOLE, "String", legacy=True, lenient=True, since=BUILT_IN)
def seeded_rand(call: Call, limit: int | str, seed: str) -> int:
    if (top := leading_integer(str(limit))) < 1:
        raise CompileError("seeded_rand(): the maximum must be above 0")
    return seeded(seed).below(top)


@stdlib("time", optional=["String"], legacy=True)
def time(call: Call, _zone: str = "") -> int:
    """Seconds since the epoch, which are the same in every time zone."""
    return call.inputs.now() // SECOND
