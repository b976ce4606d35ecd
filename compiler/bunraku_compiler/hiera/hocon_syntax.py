"""HOCON's syntax, as the hocon gem has it. Values that hold a substitution are left for `hocon` to work out."""

import json
import re
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from bunraku_catalog.errors import DataError
from bunraku_catalog.values import Value

_TOKEN = re.compile(
    r'''(?P<comment>(?:\#|//)[^\n]*)
      | (?P<space>(?:[^\S\n]|\ufeff)+)
      | (?P<mark>[\n{}\[\]:=,]|\+=|\$\{\??)
      | (?P<block>"""[\s\S]*?"{3,})
      | (?P<quoted>"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+")
      | (?P<number>[-0-9][-+.eE0-9]*)
      | (?P<word>true|false|null)
      | (?P<text>(?:[^\s$"{}\[\]:=,+\#`^?!@*&\\/\ufeff]|/(?!/))+)''',
    re.VERBOSE,
)
_INTEGER = re.compile(r"-?(?:0[0-7]*|[1-9][0-9]*)")
_FLOAT = re.compile(r"-?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None}
_SIMPLE = ("block", "quoted", "number", "word", "text", "space")

Path: TypeAlias = tuple[str, ...]
Node: TypeAlias = "Scalar | Substitution | Concatenation | Override | list[Node] | dict[str, Node]"


class Scalar(NamedTuple):
    value: Value
    text: str  # what it adds to a concatenation
    is_quoted: bool = False


@dataclass(eq=False)
class Substitution:
    """`${path}`."""

    path: Path
    is_optional: bool
    line: int
    # Where it names the field that it stands in, it means that field's earlier value. This is the path within that.
    within_earlier: Path | None


@dataclass(eq=False)
class Concatenation:
    """Values that stand side by side, and become one."""

    parts: list[Node]
    line: int


@dataclass(eq=False)
class Override:
    """A field that is set twice."""

    earlier: Node
    later: Node


class _Token(NamedTuple):
    kind: str  # a mark is its own kind
    text: str
    line: int


def overridden(earlier: Node, later: Node) -> Node:
    if type(earlier) is dict and type(later) is dict:
        merged = {key: overridden(earlier[key], node) if key in earlier else node for key, node in later.items()}
        return merged | {key: node for key, node in earlier.items() if key not in later}
    if type(later) is Override:
        return Override(overridden(earlier, later.earlier), later.later)
    return Override(earlier, later)


def invalid(problem: str, line: int) -> DataError:
    return DataError(f"not valid HOCON: {problem}", line, 1)


def parse(text: str) -> Node:
    return _Parser(text).document()


def _tokens(text: str) -> list[_Token]:
    tokens, offset, line = [], 0, 1
    while offset < len(text):
        found = _TOKEN.match(text, offset)
        if not found or (found.lastgroup == "number" and "+" in found[0] and not _FLOAT.fullmatch(found[0])):
            raise invalid("a string is not closed or has an unknown escape, or a character needs quotes", line)
        if found.lastgroup != "comment":
            tokens.append(_Token(found[0] if found.lastgroup == "mark" else str(found.lastgroup), found[0], line))
        offset = found.end()
        line += found[0].count("\n")
    return [*tokens, _Token("end", "", line)]


def _scalar(token: _Token) -> Scalar:
    kind, text, _ = token
    if kind in ("block", "quoted"):
        text = text[3:-3] if kind == "block" else json.loads(text)
        return Scalar(text, text, True)
    if kind == "word":
        return Scalar(_WORDS[text], text)
    if kind == "number" and _INTEGER.fullmatch(text):
        return Scalar(int(text, 8 if text.lstrip("-")[0] == "0" else 10), text)
    if kind == "number" and _FLOAT.fullmatch(text) and not text.lstrip("-").isdigit():
        return Scalar(int(float(text)) if float(text).is_integer() else float(text), text)
    return Scalar(text, text)


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _tokens(text)[::-1]
        self._arrays = 0  # how many are open

    @property
    def _next(self) -> _Token:
        return self._tokens[-1]

    def _take(self, *kinds: str) -> _Token | None:
        return self._tokens.pop() if self._next.kind in kinds else None

    def _skip(self, *kinds: str) -> list[_Token]:
        return list(iter(lambda: self._take(*kinds), None))

    def document(self) -> Node:
        self._skip("space", "\n")
        if self._next.kind not in ("{", "["):
            return self._object((), "end")
        root = self._part(())
        self._skip("space", "\n")
        if self._next.kind != "end":
            raise invalid("there is more after its last bracket", self._next.line)
        return root

    def _has_more(self, closer: str, is_first: bool) -> bool:
        """Passes what lies between two fields or items, or after the last."""
        is_parted = any(token.kind == "\n" for token in self._skip("space", "\n"))
        if not is_first and self._take(","):
            is_parted = True
            self._skip("space", "\n")
        if self._take(closer):
            return False
        if self._next.kind == "end" or not (is_first or is_parted):
            raise invalid("expected a comma, a new line or a closing bracket", self._next.line)
        return True

    def _object(self, path: Path, closer: str) -> dict[str, Node]:
        fields: dict[str, Node] = {}
        while self._has_more(closer, not fields):
            if self._next.text == "include":
                raise DataError("HOCON's include, which is not supported", self._next.line, 1)
            key = self._path()
            node = self._field_value((*path, *key))
            for name in reversed(key[1:]):
                node = {name: node}
            fields[key[0]] = overridden(fields[key[0]], node) if key[0] in fields else node
        return fields

    def _field_value(self, path: Path) -> Node:
        self._skip("space", "\n")
        line = self._next.line
        if self._next.kind == "{":
            return self._value(path)
        sign = self._take(":", "=", "+=")
        if sign is None or (sign.kind == "+=" and self._arrays):
            raise invalid("a key must be followed by `=`, `:`, `{` or, outside a list, `+=`", line)
        self._skip("space", "\n")
        if sign.kind != "+=":
            return self._value(path)
        self._arrays += 1
        item = self._value(path)
        self._arrays -= 1
        return Concatenation([Substitution(path, True, line, ()), [item]], line)

    def _path(self) -> Path:
        line = self._next.line
        self._skip("space")
        tokens = self._skip(*_SIMPLE)
        while tokens and tokens[-1].kind == "space":
            tokens.pop()
        names: list[str | None] = [None]
        for scalar in map(_scalar, tokens):
            first, *others = [scalar.text] if scalar.is_quoted else scalar.text.split(".")
            if first or scalar.is_quoted:
                names[-1] = (names[-1] or "") + first
            names += [other or None for other in others]
        if None in names:
            raise invalid("a key is missing, or has a stray dot", line)
        return tuple(map(str, names))

    def _value(self, path: Path) -> Node:
        line = self._next.line
        parts: list[Node] = []
        ends_in_space = False
        while self._next.kind in (*_SIMPLE, "{", "[", "${", "${?"):
            ends_in_space = self._next.kind == "space"
            parts.append(self._part(path))
        if ends_in_space:
            parts.pop()
        if not parts:
            raise invalid("expected a value", line)
        return parts[0] if len(parts) == 1 else Concatenation(parts, line)

    def _part(self, path: Path) -> Node:
        token = self._tokens.pop()
        if token.kind == "{":
            return self._object(path, "}")
        if token.kind == "[":
            return self._array(path)
        if token.kind in _SIMPLE:
            return _scalar(token)
        target = self._path()
        if not self._take("}"):
            raise invalid("a substitution is not closed", token.line)
        is_own = target[: len(path)] == path and not self._arrays
        return Substitution(target, token.kind == "${?", token.line, target[len(path) :] if is_own else None)

    def _array(self, path: Path) -> list[Node]:
        items: list[Node] = []
        self._arrays += 1
        while self._has_more("]", not items):
            items.append(self._value(path))
        self._arrays -= 1
        return items
