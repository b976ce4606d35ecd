"""`String(value, format)`."""

import base64
import re
from typing import NamedTuple

from bunraku_catalog.references import capitalized
from bunraku_catalog.values import Binary, Sensitive, Value, from_key
from bunraku_compiler.datatypes.base import ANY, Alias, DataType, assignable
from bunraku_compiler.datatypes.builtin import BASIC_TYPES
from bunraku_compiler.datatypes.inference import type_name
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import DEFAULT, Iterator, is_number, pairs_of
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.sprintf import character, sprintf
from bunraku_compiler.values.text import BLANKS, brief, inspect, quote, to_text
from bunraku_compiler.values.uri import Uri

_FORMAT = re.compile(r"%([ \[+#0{<(|-]*)([1-9][0-9]{0,5})?(?:\.([0-9]{1,6}))?([a-zA-Z])")
_DELIMITERS = {"[": "[]", "{": "{}", "(": "()", "<": "<>", "|": "||", " ": ""}
_NUMERIC = "dxXobBeEfgGaA"
_DEFAULT_LETTERS = {float: "f", int: "d", list: "a", dict: "h", Binary: "B"}


class Format(NamedTuple):
    """A parsed format, such as `%-10s`."""

    letter: str
    flags: str = ""
    width: int = 0
    precision: int | None = None
    separator: str = ", "
    arrow: str = " => "
    members: "Rules" = ()

    @property
    def alternate(self) -> bool:
        return "#" in self.flags

    def pad(self, text: str) -> str:
        text = text[: self.precision]
        return text.ljust(self.width) if "-" in self.flags else text.rjust(self.width)

    def number(self, value: float) -> str:
        precision = "" if self.precision is None else f".{self.precision}"
        return sprintf(f"%{re.sub('[^-+ #0]', '', self.flags)}{self.width or ''}{precision}{self.letter}", [value])

    def delimiters(self, usual: str) -> tuple[str, str]:
        pair = next((pair for flag, pair in _DELIMITERS.items() if flag in self.flags), usual)
        return pair[:1], pair[1:]


Rules = tuple[tuple[DataType, Format], ...]


def format_value(value: object, formats: object = DEFAULT) -> str:
    if formats is DEFAULT:
        return _render(value, (), 0)
    if type(formats) is dict:
        return _render(value, _rules(formats), 0)
    applies_to = BASIC_TYPES[type_name(value).lower()] if type(value) in (list, dict) else ANY
    return _render(value, ((applies_to, _parse(formats)),), 0)


def _parse(given: object) -> Format:
    if type(given) is dict and given.keys() <= {"format", "separator", "separator2", "string_formats"}:
        return _parse(given.get("format", "%p"))._replace(
            separator=to_text(given.get("separator", ", ")),
            arrow=to_text(given.get("separator2", " => ")),
            members=_rules(given.get("string_formats", {})),
        )
    if type(given) is not str or not (found := _FORMAT.fullmatch(given)):
        raise CompileError(f"{brief(given)} is not a format of the form %<flags><width>.<precision><letter>")
    return Format(found[4], found[1], int(found[2] or 0), int(found[3]) if found[3] else None)


def _rules(formats: object) -> Rules:
    """The narrowest type comes first."""
    if type(formats) is not dict or not all(isinstance(from_key(key), DataType) for key in formats):
        raise CompileError("The keys of a hash of formats must be data types")
    rules = [(kind, _parse(given)) for kind, given in pairs_of(formats)]
    return tuple(sorted(rules, key=lambda rule: sum(assignable(rule[0], other) for other, _ in rules)))


def _render(value: Value, rules: Rules, level: int, usual: str = "", array: Format | None = None) -> str:
    """`array` is the format of the array that holds the value."""
    if type(value) is Iterator:
        value = list(value.items())
    chosen = next((each for kind, each in rules if kind.accepts(value)), None)
    chosen = chosen or Format(usual or _DEFAULT_LETTERS.get(type(value), "s"))
    if type(value) is dict and chosen.letter == "a":
        return _render(pairs_of(value), rules, level, array=array)
    if type(value) in (list, dict) and chosen.letter in ("asp" if type(value) is list else "hsp"):
        text = (_array if type(value) is list else _hash)(value, chosen, rules, level)
        return f"\n{'  ' * level}{text}" if array and (array.alternate or chosen.alternate) else text
    if (scalar := _scalar(value, chosen)) is None:
        raise CompileError(f"The format %{chosen.letter} does not apply to {type_name(value)} values")
    return scalar


def _member(value: object, container: Format, rules: Rules, level: int, array: Format | None = None) -> str:
    if type(value) in (list, dict):
        return _render(value, rules, level + 1, array=array)
    return _render(value, container.members, level + 1, "p")


def _array(items: list[Value], chosen: Format, rules: Rules, level: int) -> str:
    nested = [type(item) in (list, dict) for item in items]
    texts = [_member(item, chosen, rules, level, array=chosen) for item in items]
    run = longest = 0
    for text, inner in zip(texts, nested, strict=True):
        run = 0 if inner else run + len(text)
        longest = max(longest, run)
    too_wide = chosen.alternate and 0 < chosen.width < longest
    out, close = chosen.delimiters("[]")
    for index, text in enumerate(texts):
        if index == 0:
            out += " " * (too_wide and not nested[0])
        elif not nested[index] and (too_wide or (chosen.alternate and nested[index - 1])):
            out += f"{chosen.separator.rstrip()}\n{'  ' * (level + 1)}"
        else:
            out += chosen.separator.rstrip(" ") if text.startswith("\n") else chosen.separator
        out += text
    return out + close


def _hash(table: dict[Value, Value], chosen: Format, rules: Rules, level: int) -> str:
    entries = [chosen.arrow.join(_member(part, chosen, rules, level) for part in pair) for pair in pairs_of(table)]
    start, close = chosen.delimiters("{}")
    if not chosen.alternate:
        return start + chosen.separator.join(entries) + close
    lines = f"{chosen.separator.rstrip()}\n".join("  " * (level + 1) + entry for entry in entries)
    return f"{start}\n{lines}\n{'  ' * level}{close}"


def _scalar(value: object, chosen: Format) -> str | None:
    letter, alternate = chosen.letter, chosen.alternate
    if letter in _NUMERIC and (is_number(value) or type(value) is bool):
        return chosen.number(value + 0)
    text = _texts(value, alternate).get(letter)
    if letter == "c" and type(value) is int:
        text = f'"{character(value)}"' if alternate else character(value)
    return None if text is None else chosen.pad(text)


def _texts(value: object, alternate: bool) -> dict[str, str]:
    """What each format letter gives for a single value."""
    plain = value.expanded() if isinstance(value, Alias) else to_text(value)
    quoted = f'"{plain}"' if alternate else plain
    match value:
        case str():
            cases = {"c": value.capitalize(), "C": capitalized(value), "u": value.upper(), "d": value.lower()}
            cases["t"] = value.strip(BLANKS)
            cases = {letter: quote(text) if alternate else text for letter, text in cases.items()}
            return {"s": value, "p": quote(value, alternate), **cases}
        case None:
            words = {"n": ("nil", "null"), "u": ("undef", "undefined"), "s": ("", '""'), "p": ("undef", '"undef"')}
            return (
                dict.fromkeys(_NUMERIC, "NaN") | {"v": "n/a", "V": "N/A"} | {k: w[alternate] for k, w in words.items()}
            )
        case bool():
            answer = "yes" if value else "no"
            cases = {"t": plain, "T": plain.capitalize(), "y": answer, "Y": answer.capitalize()}
            return {"s": plain, "p": plain} | {
                letter: text[:1] if alternate else text for letter, text in cases.items()
            }
        case Binary():
            forms = {"B": plain, "u": base64.urlsafe_b64encode(value.data).decode(), "t": "Binary", "T": "BINARY"}
            forms["b"] = "".join(f"{plain[start : start + 60]}\n" for start in range(0, len(plain), 60))
            forms["s"] = value.data.decode(errors="surrogateescape")
            return {"p": f'Binary("{plain}")'} | {k: inspect(text) if alternate else text for k, text in forms.items()}
        case Regexp():
            return {"p": plain, "s": quote(value.source) if alternate else value.source}
        case Uri():
            return {"p": f"URI({quote(plain)})", "s": quote(plain) if alternate else plain}
        case Sensitive():
            return {"s": plain, "p": inspect(value)}
    if value is DEFAULT:
        return {"s": quoted, "p": quoted, "d": quoted, "D": quoted.title()}
    return {"s": quoted, "p": plain}
