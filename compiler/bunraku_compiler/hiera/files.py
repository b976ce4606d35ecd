"""Data files, read as Ruby reads them. PyYAML's own resolver differs on numbers, booleans and dates."""

import json
import re
from functools import lru_cache
from typing import Any

from bunraku_catalog.values import Binary, Value, to_key
from bunraku_compiler.errors import CompileError, Position, Source
from bunraku_compiler.values.basic import MISSING, Symbol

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
_INTEGER = re.compile(r"[-+]?(?:0b[01_,]+|0[0-7_,]+|0|[1-9](?:[,_]?[0-9])*|0x[0-9a-fA-F_,]+)")
_FLOAT = re.compile(r"[-+]?(?:[0-9][0-9_,]*)?\.[0-9]*(?:[eE][-+][0-9]+)?")
_CLOCK = re.compile(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9]){1,2}(\.[0-9_]*)?")
_DATE = re.compile(
    r"[0-9]{4}-(?:1[012]|0?[0-9])-(?:[12][0-9]|3[01]|0?[0-9])"
    r"|-?[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt]|\s+)[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]*)?(?:\s*(?:Z|[-+][0-9]{1,2}:?(?:[0-9]{2})?))?"
)
_TAGS = "tag:yaml.org,2002:"
_MAX_VALUES = 10_000_000
DATE = object()


@lru_cache(maxsize=8192)
def plain_scalar(text: str) -> Value:
    """What unquoted text means. A date or time gives DATE."""
    if len(text) <= 5 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[0] not in "0123456789+-.:" or "\n" in text or len(text) > 1000:
        return text
    digits = text.replace(",", "").replace("_", "")
    if (_INTEGER.fullmatch(text) and not digits.endswith(("b", "x"))) or re.fullmatch(r"[-+]?0x[0-9a-fA-F]+", text):
        return int(digits, 0 if "x" in text or "b" in text else 8 if digits.lstrip("+-")[0] == "0" else 10)
    if _DATE.fullmatch(text):
        return DATE
    if text[0] == ":" and len(text) > 1:
        return Symbol(re.sub(r"""\A(["'])(.*)\1""", r"\2", text[1:]))
    if clock := _CLOCK.fullmatch(text):
        number = float if clock[1] else int
        return sum(number(part) * 60 ** abs(2 - index) for index, part in enumerate(digits.split(":")))
    if _FLOAT.fullmatch(text) and re.search(r"[0-9]\.|\.[0-9]", digits):
        return float(digits)
    return float(_SPECIAL_FLOATS[text.lower()]) if text.lower() in _SPECIAL_FLOATS else text


def decoded(data: bytes, path: str) -> Source:
    try:
        return Source(path, data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CompileError(f"{path}:{line}: the file is not UTF-8. Save it in that encoding") from None


def _position(source: Source, line: int, column: int) -> Position:
    """Data may be secret, so an error shows where it is and not the line itself."""
    blank = Source(source.path, "\n" * line + " " * column)
    return blank, len(blank.text)


def parse_json(data: bytes, path: str) -> Value:
    source = decoded(data, path)
    try:
        return json.loads(source.text)
    except json.JSONDecodeError as error:
        raise CompileError(
            f"This is not valid JSON: {error.msg}", _position(source, error.lineno - 1, error.colno - 1)
        ) from None
    except (ValueError, RecursionError):
        raise CompileError(f"{path} nests too deeply, or holds too long a number") from None


def parse_yaml(
    data: bytes, path: str, max_nesting: int = 200, as_text: bool = False, lines: dict[Value, int] | None = None
) -> Value:
    """The first document. `as_text` keeps dates and symbols as written. `lines` is given each top-level key's line."""
    import yaml

    source = decoded(data, path)
    try:
        return _Reader(yaml.cyaml.CParser(source.text), source, max_nesting, as_text, lines).document()  # type: ignore[attr-defined]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        hint = (
            " YAML is indented with spaces, not tabs."
            if mark and "\t" in source.text.split("\n")[mark.line - (mark.line > source.text.count("\n"))]
            else ""
        )
        raise CompileError(
            f"This is not valid YAML: {error.problem} {error.context or ''}".strip() + f".{hint}",
            _position(source, mark.line, mark.column) if mark else None,
        ) from None
    except yaml.YAMLError as error:
        raise CompileError(f"{path} is not valid YAML: {getattr(error, 'reason', error)}") from None


class _Reader:
    def __init__(
        self, parser: Any, source: Source, max_nesting: int, as_text: bool, lines: dict[Value, int] | None
    ) -> None:
        self._next = parser.get_event
        self._source = source
        self._max_nesting = max_nesting
        self._as_text = as_text
        self._lines = lines
        self._anchors: dict[str, tuple[Value, int]] = {}
        self._count = 0  # of values, with aliases counted in full

    def document(self) -> Value:
        self._next()
        return self._value(self._next(), 0) if type(self._next()).__name__ == "DocumentStartEvent" else None

    def _error(self, message: str, event: Any) -> CompileError:
        return CompileError(message, _position(self._source, event.start_mark.line, event.start_mark.column))

    def _value(self, event: Any, depth: int) -> Value:
        kind, before = type(event).__name__, self._count
        self._count += 1
        if kind == "ScalarEvent":
            value = self._scalar(event)
        elif kind.endswith("EndEvent"):
            return MISSING
        elif kind == "AliasEvent":
            if event.anchor not in self._anchors:
                raise self._error(f"The alias *{event.anchor} has no finished anchor before it", event)
            value, size = self._anchors[event.anchor]
            self._count += size
            if self._count > _MAX_VALUES:
                raise self._error(f"With its aliases, this file holds more than {_MAX_VALUES} values", event)
            return value
        elif depth >= self._max_nesting:
            raise self._error("This nests deeper than the setting max_nesting allows", event)
        elif (event.tag or "").startswith("!ruby/") and not self._as_text:
            raise self._error(f"A data file cannot hold a Ruby object ({event.tag})", event)
        else:
            value = self._mapping(depth + 1) if kind == "MappingStartEvent" else self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _sequence(self, depth: int) -> list[Value]:
        items = []
        while (item := self._value(self._next(), depth)) is not MISSING:
            items.append(item)
        return items

    def _mapping(self, depth: int) -> dict[Value, Value]:
        table: dict[Value, Value] = {}
        while (key := self._value(event := self._next(), depth)) is not MISSING:
            value = self._value(self._next(), depth)
            merged = value if type(value) is list else [value]
            if key == "<<" and event.tag != f"{_TAGS}str" and all(type(each) is dict for each in merged):
                for each in reversed(merged):
                    table |= each
            else:
                key = to_key(key.name if type(key) is Symbol else key)
                table[key] = value
                if depth == 1 and self._lines is not None:
                    self._lines[key] = event.start_mark.line + 1
        return table

    def _scalar(self, event: Any) -> Value:
        text, tag = event.value, (event.tag or "").removeprefix(_TAGS)
        if (event.style and not tag) or tag in ("str", "!str", "!ruby/string"):
            return text
        if tag in ("binary", "!binary"):
            import base64

            try:
                return Binary(base64.b64decode(text))
            except ValueError:
                raise self._error("This !!binary is not Base64", event) from None
        value = Symbol(text) if tag in ("!ruby/sym", "!ruby/symbol") else plain_scalar(text)
        if self._as_text and (value is DATE or type(value) is Symbol):
            return text
        if value is DATE:
            raise self._error("An unquoted date or time is not allowed in data. Put it in quotes", event)
        if tag.startswith("!ruby/") and type(value) is not Symbol:
            raise self._error(f"A data file cannot hold a Ruby object ({tag})", event)
        return float(value) if tag in ("float", "!float") and type(value) is int else value


def parse_hocon(data: bytes, path: str) -> Value:
    from pyhocon import ConfigException, ConfigFactory
    from pyparsing import ParseBaseException

    text = decoded(data, path).text
    if re.search(r"""(?m)^\s*include\s+(?:\w+\(|["'])""", text):
        raise CompileError(f"{path}: HOCON's include is not supported")
    try:
        tree = ConfigFactory.parse_string(text)
    except (ConfigException, ParseBaseException) as error:
        raise CompileError(f"{path} is not valid HOCON, at line {getattr(error, 'lineno', '?')}") from None
    return json.loads(
        json.dumps(tree.as_plain_ordered_dict() if hasattr(tree, "as_plain_ordered_dict") else tree, default=str)
    )
