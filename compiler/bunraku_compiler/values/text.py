"""The ways a value prints: Puppet's interpolation, Puppet's quoting, and Ruby's `to_s` and `inspect`."""

import base64
import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from bunraku_catalog.values import REDACTED, Binary, Deferred, Sensitive, Value, from_key
from bunraku_compiler.values.basic import DEFAULT, Symbol
from bunraku_compiler.values.regexp import Regexp

_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_ESCAPES = {"\n": "n", "\t": "t", "\r": "r", '"': '"', "\\": "\\"}
_RUBY_ESCAPES = _ESCAPES | {"\f": "f", "\v": "v", "\a": "a", "\b": "b", "\x1b": "e", "#": "#"}

# What Ruby's `strip` removes.
BLANKS = " \t\n\v\f\r\0"


def ascii_lower(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_ASCII_LOWER)


def float_text(number: float) -> str:
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    text = repr(number)
    if 1e15 <= abs(number) < 1e16 and number.is_integer():
        digits = str(abs(int(number))).rstrip("0")
        text = f"{'-' * (number < 0)}{digits[0]}.{digits[1:] or 0}e+15"
    return text.replace("e", ".0e") if "e" in text and "." not in text else text


def to_text(value: Value) -> str:
    """As `"${value}"` gives it."""
    kind = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    return _TEXT.get(kind, str)(value)


_TEXT: dict[type, Callable[[Any], str]] = {
    type(None): lambda _: "",
    bool: lambda value: "true" if value else "false",
    float: float_text,
    list: lambda items: f"[{', '.join(map(to_text, items))}]",
    dict: lambda table: "{" + ", ".join(f"{to_text(from_key(k))} => {to_text(v)}" for k, v in table.items()) + "}",
    Binary: lambda binary: base64.b64encode(binary.data).decode(),
    Deferred: lambda call: (
        f"Deferred({literal({'name': call.name} | ({'arguments': call.arguments} if call.arguments else {}))})"
    ),
}


def literal(value: object) -> str:
    """As it would be written in a manifest."""
    if type(value) is str:
        return quote(value)
    if type(value) is list:
        return f"[{', '.join(map(literal, value))}]"
    if type(value) is dict:
        return "{" + ", ".join(f"{literal(from_key(key))} => {literal(item)}" for key, item in value.items()) + "}"
    return "undef" if value is None else to_text(value)


def brief(value: object) -> str:
    """A literal that is short enough for a message."""
    text = literal(value)
    return text if len(text) <= 200 else f"{text[:197]}..."


def quote(text: str, double: bool = False) -> str:
    if not double and not re.search("[\0-\x1f]", text):
        return "'" + re.sub(r"(\\.)|'", lambda found: found[1] or r"\'", text) + "'"
    escapes = _ESCAPES | {"$": "$"}
    escaped = re.sub(r'[\0-\x1f"$\\]', lambda found: "\\" + escapes.get(found[0], f"u{{{ord(found[0]):X}}}"), text)
    return f'"{escaped}"'


def ruby_text(value: Value) -> str:
    """Ruby's `to_s`."""
    kind = type(value)
    if kind is list or kind is dict:
        return inspect(value)
    return value.embeddable() if kind is Regexp else to_text(value)


def inspect(value: Value) -> str:
    kind = type(value)
    if kind is str:
        return '"' + re.sub(r"[^ !#-\[\]-~]|#(?=[{$@])", _inspect_character, value) + '"'
    if kind is list:
        return f"[{', '.join(map(inspect, value))}]"
    if kind is dict:
        return "{" + ", ".join(f"{inspect(from_key(key))}=>{inspect(item)}" for key, item in value.items()) + "}"
    if kind is Symbol:
        return f":{value}"
    if kind is Sensitive:
        return f"#<{REDACTED}>"
    return "nil" if value is None else ":default" if value is DEFAULT else to_text(value)


def _inspect_character(found: re.Match[str]) -> str:
    character, code = found[0], ord(found[0])
    if character in _RUBY_ESCAPES:
        return "\\" + _RUBY_ESCAPES[character]
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02X}"
    if unicodedata.category(character) in ("Cc", "Cn", "Cs", "Zl", "Zp"):
        return f"\\u{code:04X}" if code <= 0xFFFF else f"\\u{{{code:X}}}"
    return character


def ruby_join(items: list[Value], separator: str = "") -> str:
    return separator.join([ruby_join(item, separator) if type(item) is list else ruby_text(item) for item in items])


def leading_integer(text: str) -> int:
    """Ruby's `to_i`: whatever number the text starts with, or 0."""
    found = re.match(r"\s*([-+]?[0-9]{1,400}(?:_[0-9]{1,9}){0,99})", text, re.ASCII)
    return int(found[1]) if found else 0


def leading_float(text: str) -> float:
    """Ruby's `to_f`."""
    found = re.match(r"\s*([-+]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)", text, re.ASCII)
    return float(found[1]) if found else 0.0
