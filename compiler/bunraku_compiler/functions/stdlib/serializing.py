"""JSON and YAML, byte for byte as Ruby writes them."""

import calendar
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from bunraku_catalog.ruby_yaml import plain_scalar
from bunraku_catalog.values import Value, from_key
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.errors import CompileError
from bunraku_compiler.values.basic import Symbol
from bunraku_compiler.values.text import brief, float_text, ruby_text, to_text

COMPACT: Mapping[str, Value] = dict.fromkeys(["indent", "space", "space_before", "object_nl", "array_nl"], "")
PRETTY: Mapping[str, Value] = {**COMPACT, "indent": "  ", "space": " ", "object_nl": "\n", "array_nl": "\n"}

_DATE = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)(?:\Z|(?:[Tt]|\s+)(\d\d?):(\d\d):(\d\d))", re.ASCII)


def to_json(value: object, style: Mapping[str, Value] = COMPACT, depth: int = 0) -> str:
    outer, inner = style["indent"] * depth, style["indent"] * (depth + 1)
    if type(value) is list:
        line = style["array_nl"]
        items = f",{line}".join(inner + to_json(item, style, depth + 1) for item in value)
        return f"[{line}{items}{line}{outer}]"
    if type(value) is dict:
        line, colon = style["object_nl"], f"{style['space_before']}:{style['space']}"
        keys = (to_json(ruby_text(from_key(key))) for key in value)
        entries = ",".join(
            f"{line}{inner}{key}{colon}{to_json(v, style, depth + 1)}"
            for key, v in zip(keys, value.values(), strict=True)
        )
        return f"{{{entries}{line}{outer}}}"
    if type(value) is float and not math.isfinite(value) and not style.get("allow_nan"):
        raise CompileError(f"{float_text(value)} cannot be written in JSON")
    if value is None or type(value) in (bool, int, float):
        return "null" if value is None else to_text(value)
    return json.dumps(ruby_text(value), ensure_ascii=False)


def to_yaml(value: object, options: Mapping[str, Value] | None = None) -> str:
    """Through libyaml, as Ruby does, so that lines fold in the same places."""
    import yaml

    options = options or {}
    indent, width = options.get("indentation", 2), options.get("line_width", -1)
    if unknown := options.keys() - {"indentation", "line_width"}:
        raise CompileError(
            f"to_yaml supports the options indentation and line_width, not {', '.join(map(str, unknown))}"
        )
    if type(indent) is not int or not 0 <= indent < 100 or not (type(width) is int and -1 <= width < 2**31):
        raise CompileError("to_yaml's indentation and line_width must be small integers")
    body = list(_YamlWriter(value, None if width == -1 else width).events(value))
    events = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(explicit=True),
        *body,
        yaml.DocumentEndEvent(),
        yaml.StreamEndEvent(),
    ]
    try:
        return str(
            yaml.emit(events, Dumper=yaml.CDumper, indent=indent, width=options.get("line_width"), allow_unicode=True)
        )
    except UnicodeEncodeError:
        raise CompileError("Bytes that are not UTF-8 cannot be written as YAML") from None


def _starts_oddly(text: str) -> bool:
    """Whether a line has no double quote, and starts with what is not a word character to Ruby."""
    if text.endswith("\n\n"):
        return True
    if not text or '"' in text[1:]:
        return False
    category = unicodedata.category(text[0])
    return not (category[0] in "LM" or category in ("Nd", "Nl", "Pc"))


def _is_impossible_date(text: str) -> bool:
    """Ruby would read such text back as text, so it needs no quotes."""
    if not (found := _DATE.match(text)):
        return False
    year, month, day = map(int, found.group(1, 2, 3))
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return True
    if found[4] is None:
        return day > calendar.monthrange(year, month)[1]
    clock = tuple(map(int, found.group(4, 5, 6)))
    return clock > (24, 0, 0) or clock[1] > 59 or clock[2] > 60


def _parts(collection: Value) -> list[Value]:
    if type(collection) is list:
        return collection
    return [part for key, item in collection.items() for part in (from_key(key), item)]


class _YamlWriter:
    def __init__(self, root: Value, fold_after: int | None) -> None:
        self._fold_after = fold_after
        self._anchors: dict[int, str] = {}  # for each array or hash that occurs twice
        self._written: set[int] = set()
        self._find_repeats(root, set())

    def _find_repeats(self, value: object, seen: set[int]) -> None:
        if id(value) in seen:
            self._anchors.setdefault(id(value), str(len(self._anchors) + 1))
        elif type(value) in (list, dict):
            seen.add(id(value))
            for item in _parts(value):
                self._find_repeats(item, seen)

    def events(self, value: object) -> Iterator[Any]:
        import yaml

        anchor = self._anchors.get(id(value))
        if type(value) not in (list, dict):
            text, style = self._scalar(value)
            tag = "tag:yaml.org,2002:str" if value == "<<" else None
            yield yaml.ScalarEvent(None, tag, (tag is None, tag is None), text, style=style)
        elif anchor and id(value) in self._written:
            yield yaml.AliasEvent(anchor)
        else:
            self._written.add(id(value))
            is_list = type(value) is list
            yield (yaml.SequenceStartEvent if is_list else yaml.MappingStartEvent)(anchor, None, True, flow_style=False)
            for item in _parts(value):
                yield from self.events(item)
            yield yaml.SequenceEndEvent() if is_list else yaml.MappingEndEvent()

    def _scalar(self, value: object) -> tuple[str, str | None]:
        if type(value) is float and not math.isfinite(value):
            return ".nan" if math.isnan(value) else ".inf" if value > 0 else "-.inf", None
        if value is None or type(value) in (bool, int, float, Symbol):
            return f"{':' * (type(value) is Symbol)}{to_text(value)}", None
        if type(value) is not str:
            raise CompileError(f"{described(value)} cannot be written as YAML. Convert or unwrap it first")
        if re.search(r"\n(?!\n?\Z)", value):
            return value, "|"
        if value not in ("<<", "y", "n") and self._fold_after is not None and len(value) > self._fold_after:
            return value, ">"
        if value in ("y", "n") or (value != "<<" and _starts_oddly(value)):
            return value, '"'
        if re.fullmatch(r"[-+]?0[xb][_,]+", value):
            raise CompileError(f"Ruby cannot write {brief(value)} as YAML")
        looks_like_other = value == "<<" or type(plain_scalar(value)) is not str or re.match(r"0[0-7]*[89]", value)
        if _is_impossible_date(value):
            looks_like_other = re.match(r"0[0-7]*[89]", value)
        return value, "'" if looks_like_other else None
