"""Ruby's `format`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import is_number
from bunraku_compiler.values.text import brief, inspect, ruby_text

_DIRECTIVE = re.compile(r"%((?:[-+ #*.$0-9]|<[^>]*>)*)(\{[^}]*\}|.?)", re.DOTALL)
_PART = re.compile(r"<([^>]*)>|([1-9][0-9]*)\$|(\.?)\*(?:([0-9]+)\$)?|\.([0-9]*)|([1-9][0-9]*)|(.)")
_INTEGER = re.compile(r"([-+]?)(0[xbod]?)?_?([0-9a-f]+(?:_[0-9a-f]+)*)")
_FLOAT = re.compile(r"[-+]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_PLAIN_PERCENT = ("%%", "%\n", "%\0")
_PREFIXES = {"x": "0x", "X": "0X", "o": "0", "b": "0b", "B": "0B"}
_BITS = {"x": 4, "o": 3, "b": 1}
_MAX_WIDTH = 2**24


@dataclass(slots=True)
class _Spec:
    """One directive of a format, such as `%05d`."""

    letter: str
    flags: str = ""
    width: int = 0
    precision: int | None = None

    def pad(self, text: str) -> str:
        return text.ljust(self.width) if "-" in self.flags else text.rjust(self.width)

    def sign(self, negative: bool) -> str:
        return "-" if negative else "+" if "+" in self.flags else " " if " " in self.flags else ""


def sprintf(template: str, arguments: Sequence[Value]) -> str:
    unused = iter(range(len(arguments) + 1))

    def argument(number: str | None) -> Value:
        index = int(number[:9]) - 1 if number else next(unused)
        if not 0 <= index < len(arguments):
            raise CompileError(f"The format {brief(template)} has too few arguments")
        return arguments[index]

    def named(name: str) -> Value:
        if len(arguments) != 1 or type(arguments[0]) is not dict or name not in arguments[0]:
            raise CompileError(f"The format {brief(template)} needs one hash with the key '{name}'")
        return arguments[0][name]

    def render(directive: re.Match[str]) -> str:
        if directive[0] in _PLAIN_PERCENT:
            return directive[0].replace("%%", "%")
        spec, name, number = _Spec(directive[2]), None, None
        for key, position, dot, source, precision, width, flag in (p.groups() for p in _PART.finditer(directive[1])):
            name, number = key or name, position or number
            if dot is not None:
                given = strict_integer(argument(source))
                if dot:
                    spec.precision = given if given >= 0 else None
                else:
                    spec.width, spec.flags = abs(given), spec.flags + "-" * (given < 0)
            elif precision is not None:
                spec.precision = int(precision[:12] or 0)
            spec.width, spec.flags = int(width[:12]) if width else spec.width, spec.flags + (flag or "")
        if spec.letter.startswith("{") and spec.letter.endswith("}"):
            name, spec.letter = spec.letter[1:-1], "s"
        if not spec.letter or spec.letter not in "diuxXobBeEfgGaAspc":
            raise CompileError(f"'{directive[0]}' in the format {brief(template)} means nothing. For a %, write %%")
        if max(spec.width, spec.precision or 0) > _MAX_WIDTH:
            raise CompileError(f"'{directive[0]}' asks for more than {_MAX_WIDTH} characters")
        return _convert(spec, named(name) if name else argument(number))

    return _DIRECTIVE.sub(render, template)


def strict_integer(value: object) -> int:
    """Ruby's `Integer()`."""
    if is_number(value) and math.isfinite(value):
        return int(value)
    if type(value) is str and len(value) < 400 and (found := _INTEGER.fullmatch(value.strip().lower())):
        base = {"0x": 16, "0b": 2, "0o": 8, "0": 8}.get(found[2], 10)
        if all(digit == "_" or int(digit, 16) < base for digit in found[3]):
            return int(found[1] + found[3], base)
    raise CompileError(f"{brief(value)} is not an integer")


def strict_float(value: object) -> float:
    """Ruby's `Float()`."""
    if is_number(value) or (type(value) is str and _FLOAT.fullmatch(value.strip())):
        return float(value)
    if type(value) is str and re.fullmatch(r"\s*[-+]?0[xX][0-9a-fA-F]{1,99}\s*", value):
        return float(int(value, 16))
    raise CompileError(f"{brief(value)} is not a number")


def _convert(spec: _Spec, value: object) -> str:
    if spec.letter in "sp":
        return spec.pad((ruby_text if spec.letter == "s" else inspect)(value)[: spec.precision])
    if spec.letter == "c":
        return spec.pad(value[:1] if type(value) is str else character(strict_integer(value)))
    if spec.letter in "eEfgGaA":
        return _float(spec, strict_float(value))
    return _integer(spec, strict_integer(value))


def character(code: int) -> str:
    if not 0 <= code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise CompileError(f"{code} is not the code of a character")
    return chr(code)


def _integer(spec: _Spec, number: int) -> str:
    base = spec.letter.lower() if spec.letter in _PREFIXES else "d"
    prefix = _PREFIXES.get(spec.letter, "") if "#" in spec.flags and number else ""
    if number < 0 and base != "d" and not spec.sign(False):
        # Without a sign, Ruby shows two's complement: dots, then the digit that repeats for ever.
        fill = format(2 ** _BITS[base] - 1, base)
        digits = fill + format(number % 2 ** (_BITS[base] * (number.bit_length() + 1)), base).lstrip(fill)
        prefix, precision = prefix * (base != "o") + "..", (spec.precision or 0) - 2
    else:
        fill, digits = "0", format(abs(number), base)
        prefix, precision = spec.sign(number < 0) + prefix, spec.precision or 0
    if spec.precision is None and "0" in spec.flags and "-" not in spec.flags:
        precision = spec.width - len(prefix)
    digits = digits.rjust(precision, fill)
    return spec.pad(prefix + (digits.upper() if spec.letter == "X" else digits))


def _float(spec: _Spec, number: float) -> str:
    if not math.isfinite(number):
        return spec.pad(spec.sign(number < 0) + ("NaN" if math.isnan(number) else "Inf"))
    if spec.letter in "aA":
        text = spec.sign(number < 0) + re.sub(r"\.?0*p", "p", abs(number).hex(), count=int(number != 0))
        text = text.replace("0x0.0p", "0x0p")
        return spec.pad(text.upper() if spec.letter == "A" else text)
    flags = "".join(flag for flag in "-+ #0" if flag in spec.flags)
    precision = 6 if spec.precision is None else spec.precision
    return f"%{flags}{spec.width or ''}.{precision}{spec.letter}" % _rounded(number, spec.letter.lower(), precision)


def _rounded(number: float, letter: str, precision: int) -> float:
    """Up to 14 digits, Ruby rounds the number as it is written, ties to even: 2.55 is 2.6, though it is a bit less."""
    from decimal import ROUND_HALF_EVEN, Context, Decimal

    written = Decimal(repr(number))
    digits = {"f": written.adjusted() + 1 + precision, "e": precision + 1, "g": precision or 1}[letter]
    return float(Context(digits, ROUND_HALF_EVEN).create_decimal(written)) if 0 < digits <= 14 else number
