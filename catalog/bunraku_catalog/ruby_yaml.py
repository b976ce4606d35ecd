"""YAML, read as Ruby reads it. PyYAML's own resolver differs on numbers, booleans, dates and symbols."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from bunraku_catalog.errors import DataError
from bunraku_catalog.values import Symbol, Value, to_key

_WORDS = {
    "": None,
    "~": None,
    "null": None,
    "yes": True,
    "true": True,
    "on": True,
    "no": False,
    "false": False,
    "off": False,
}
_SPECIAL_FLOATS = {".inf": "inf", "+.inf": "inf", "-.inf": "-inf", ".nan": "nan"}
_INTEGER = re.compile(r"[-+]?(?:0b[_,]*[01][01_,]*|0[0-7_,]+|0|[1-9](?:[,_]?[0-9])*|0x[_,]*[0-9a-fA-F][0-9a-fA-F_,]*)")
_FLOAT = re.compile(r"[-+]?(?:[0-9][0-9_,]*)?\.[0-9]*(?:[eE][-+][0-9]+)?")
_CLOCK = re.compile(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9]){1,2}(\.[0-9_]*)?")
_DATE = re.compile(
    r"[0-9]{4}-(?:1[012]|0?[0-9])-(?:[12][0-9]|3[01]|0?[0-9])"
    r"|-?[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt]|\s+)[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]*)?"
    r"(?:\s*(?:Z|[-+][0-9]{1,2}:?(?:[0-9]{2})?))?"
)
_QUOTED_SYMBOL = re.compile(r""":(["']):?(.*)\1""")
_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_TAGS = "tag:yaml.org,2002:"
_MAX_VALUES = 10_000_000
_END = object()
DATE = object()


@dataclass(kw_only=True)
class YamlReading:
    """What a caller allows, and what it learns beside the value."""

    max_nesting: int = 200
    # What a Symbol becomes, unless it is a key: those always become their names.
    symbols: Literal["symbol", "name", "as written", "error"] = "symbol"
    dates_as_text: bool = False
    # Whether `!ruby/object` and the like are read as the hashes that they hold.
    objects_as_hashes: bool = False
    # Whether keys are Python's own, in place of those of `to_key`.
    plain_keys: bool = False
    # Filled in: the line of each top-level key, and the strings that were tagged as binary.
    lines: dict[Value, int] = field(default_factory=dict)
    binaries: list[str] = field(default_factory=list)


def read_yaml(text: str, reading: YamlReading) -> Value:
    """The first document."""
    import yaml

    try:
        return _Reader(yaml.cyaml.CParser(text), reading).document()  # type: ignore[attr-defined]
    except yaml.MarkedYAMLError as error:
        message = f"not valid YAML: {error.problem} {error.context or ''}".strip()
        if not (mark := error.problem_mark or error.context_mark):
            raise DataError(message) from None
        lines = _LINE_END.split(text)
        if "\t" in lines[min(mark.line, len(lines) - 1)]:
            message += ". YAML is indented with spaces, not tabs"
        raise DataError(message, mark.line + 1, mark.column + 1) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise DataError(f"not valid YAML: {getattr(error, 'reason', '')}") from None


@lru_cache(maxsize=8192)
def plain_scalar(text: str) -> Value:
    """What unquoted text means. A date or time gives DATE."""
    if len(text) <= 5 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[0] not in "0123456789+-.:" or "\n" in text or len(text) > 1000:
        return text
    digits = text.replace(",", "").replace("_", "")
    if _INTEGER.fullmatch(text):
        return int(digits, 0 if "x" in text or "b" in text else 8 if digits.lstrip("+-")[0] == "0" else 10)
    if _DATE.fullmatch(text):
        return DATE
    if text[0] == ":" and len(text) > 1:
        quoted = _QUOTED_SYMBOL.match(text)
        return Symbol(quoted[2] if quoted else text[1:])
    if clock := _CLOCK.fullmatch(text):
        number = float if clock[1] else int
        return sum(number(part) * 60 ** abs(2 - index) for index, part in enumerate(digits.split(":")))
    if _FLOAT.fullmatch(text) and re.search(r"[0-9]\.|\.[0-9]", digits):
        return float(digits)
    return float(_SPECIAL_FLOATS[text.lower()]) if text.lower() in _SPECIAL_FLOATS else text


def _error(message: str, event: Any) -> DataError:
    return DataError(message, event.start_mark.line + 1, event.start_mark.column + 1)


class _Reader:
    """Builds values from libyaml's events."""

    def __init__(self, parser: Any, reading: YamlReading) -> None:
        self._next = parser.get_event
        self._reading = reading
        self._anchors: dict[str, tuple[Value, int]] = {}
        self._count = 0  # of values, with aliases counted in full

    def document(self) -> Value:
        self._next()
        if type(self._next()).__name__ != "DocumentStartEvent":
            return None
        value = self._value(self._next(), 0)
        self._next()  # A fault may show only at the document's end.
        return value

    def _value(self, event: Any, depth: int, is_key: bool = False) -> Value:
        kind = type(event).__name__
        before = self._count
        self._count += 1
        if kind == "ScalarEvent":
            value = self._scalar(event, is_key)
        elif kind.endswith("EndEvent"):
            return _END
        elif kind == "AliasEvent":
            return self._alias(event)
        elif depth >= self._reading.max_nesting:
            raise _error("nested deeper than the setting max_nesting allows", event)
        else:
            value = self._collection(event, kind == "MappingStartEvent", depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _alias(self, event: Any) -> Value:
        if event.anchor not in self._anchors:
            raise _error(f"not valid YAML: the alias *{event.anchor} has no finished anchor before it", event)
        value, size = self._anchors[event.anchor]
        self._count += size
        if self._count > _MAX_VALUES:
            raise _error(f"too large: with its aliases, it holds more than {_MAX_VALUES} values", event)
        return value

    def _collection(self, event: Any, is_mapping: bool, depth: int) -> Value:
        tag = event.tag and event.tag.replace(_TAGS, "!")
        is_object = tag and (tag.startswith("!ruby/") or (is_mapping and tag in ("!set", "!omap")))
        if is_object and not self._reading.objects_as_hashes:
            raise _error(f"not plain data: it is a Ruby object ({tag})", event)
        if is_mapping:
            return self._mapping(depth)
        items = []
        while (item := self._value(self._next(), depth)) is not _END:
            items.append(item)
        if tag != "!omap":
            return items
        if not all(type(item) is dict and len(item) == 1 for item in items):
            raise _error("not valid YAML: each item of an !!omap is one key with its value", event)
        return {key: value for item in items for key, value in item.items()}

    def _mapping(self, depth: int) -> dict[Value, Value]:
        table: dict[Value, Value] = {}
        while (key := self._value(event := self._next(), depth, True)) is not _END:
            value = self._value(start := self._next(), depth)
            if key == "<<" and getattr(event, "tag", None) != f"{_TAGS}str":
                sources = value if type(start).__name__ == "SequenceStartEvent" and type(value) is list else [value]
                if all(type(each) is dict for each in sources):
                    for each in reversed(sources):
                        table |= each
                    continue
            if type(key) is not str:
                key = self._key(key, event)
            table[key] = value
            if depth == 1:
                self._reading.lines[key] = event.start_mark.line + 1
        return table

    def _key(self, key: Value, event: Any) -> Value:
        if type(key) is Symbol:
            return key.name
        if not self._reading.plain_keys:
            return to_key(key)
        if type(key) in (list, dict):
            raise _error("not plain data: a list or a map is used as a key", event)
        return key

    def _scalar(self, event: Any, is_key: bool) -> Value:
        text = event.value
        if event.tag:
            value = self._tagged(text, event.tag.replace(_TAGS, "!"), event)
        elif event.style:
            return text
        else:
            value = plain_scalar(text)
        if value is DATE:
            if not self._reading.dates_as_text:
                raise _error("an unquoted date or time, which is not allowed in data. Put it in quotes", event)
            return text
        if type(value) is Symbol:
            if self._reading.symbols == "error":
                raise _error("a Ruby symbol. Put quotes around what starts with a colon", event)
            if is_key or self._reading.symbols == "name":
                return value.name
            if self._reading.symbols == "as written":
                return text
        return value

    def _tagged(self, text: str, tag: str, event: Any) -> Value:
        if tag in ("!str", "!ruby/string"):
            return text
        if tag == "!binary":
            self._reading.binaries.append(_unpacked(text).decode(errors="surrogateescape"))
            return self._reading.binaries[-1]
        if tag.startswith("!ruby/sym"):
            return Symbol(text)
        if tag.startswith("!ruby/") and not self._reading.objects_as_hashes:
            raise _error(f"not plain data: it is a Ruby object ({tag})", event)
        value = plain_scalar(text)
        if tag != "!float":
            return value
        try:
            return float(None if type(value) is bool else value)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            raise _error("not valid YAML: this !!float is not a number", event) from None


def _unpacked(text: str) -> bytes:
    """Ruby passes over what is not Base64, and does not ask for padding."""
    import binascii

    letters = re.sub(r"[^A-Za-z0-9+/]", "", text.partition("=")[0])
    return binascii.a2b_base64((letters[:-1] if len(letters) % 4 == 1 else letters) + "==")
