"""The values of a template's literals."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.ruby.syntax import text_of
from bunraku_compiler.templates.erb.runtime import CLASSES, NeedsRuby
from bunraku_compiler.values.basic import DEFAULT, Symbol
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.sprintf import strict_integer

if TYPE_CHECKING:
    from tree_sitter import Node

_ESCAPES = {
    "n": "\n",
    "t": "\t",
    "r": "\r",
    "s": " ",
    "e": "\x1b",
    "a": "\a",
    "b": "\b",
    "f": "\f",
    "v": "\v",
    "\n": "",
}


def _integer(node: "Node") -> Value:
    try:
        return strict_integer(text_of(node))
    except CompileError:
        raise NeedsRuby from None


def _float(node: "Node") -> Value:
    return float(text_of(node))


def _simple_symbol(node: "Node") -> Value:
    return DEFAULT if text_of(node) == ":default" else Symbol(text_of(node)[1:])


def _class(node: "Node") -> Value:
    if text_of(node) not in CLASSES:
        raise NeedsRuby
    return CLASSES[text_of(node)]


def _string_array(node: "Node") -> Value:
    if not text_of(node).startswith("%w") or "\\" in text_of(node):
        raise NeedsRuby
    return [text_of(word) for word in node.named_children]


def _regex(node: "Node") -> Value:
    found = re.fullmatch(r"(?:/|%r[{(])(.*)[/})]([imx]*)", text_of(node), re.DOTALL)
    if not found or re.search(r"#[{@$]|\(\?<\w", found[1]):
        raise NeedsRuby
    return Regexp(found[1], "".join(flag for flag in "mix" if flag in found[2]))


def unescaped(part: "Node") -> str:
    text = text_of(part)
    if part.type == "string_content" and "\\" not in text:
        return text
    if part.type != "escape_sequence" or len(text) != 2 or text[1] in "01234567xucCM":
        raise NeedsRuby
    return _ESCAPES.get(text[1], text[1])


LITERALS: dict[str, Callable[["Node"], Value]] = {
    "integer": _integer,
    "float": _float,
    "simple_symbol": _simple_symbol,
    "constant": _class,
    "string_array": _string_array,
    "regex": _regex,
}
