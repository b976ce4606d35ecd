"""The small language of an augeas resource's `changes` and `onlyif`."""

import operator
import re
from collections.abc import Callable
from typing import Any

from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.augeas.library import Tree
from bunraku_agent.providers.patterns import matcher

# Each command's arguments: p is a path, and s a string.
_SIGNATURES = {
    **dict.fromkeys(("rm", "remove", "clear", "touch"), "p"),
    **dict.fromkeys(("set", "clearm", "rename"), "ps"),
    **dict.fromkeys(("mv", "move"), "pp"),
    **dict.fromkeys(("ins", "insert"), "ssp"),
    "setm": "pss",
    "defvar": "sp",
    "defnode": "sps",
}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"[-+]?\d+(\.\d+)?"

Step = Callable[[Tree], object]


class _Words:
    """Raises ValueError for text that is not what is asked for."""

    def __init__(self, text: str, context: str) -> None:
        self.rest, self._context = text.strip(), context

    def take(self, pattern: str) -> str:
        if not (found := re.match(pattern, self.rest, re.DOTALL)):
            raise ValueError
        self.rest = self.rest[found.end() :].lstrip()
        return found[0]

    def string(self) -> str:
        word = self.take(rf"{_QUOTED}|\S+")
        return word[1:-1].replace(f"\\{word[0]}", word[0]) if re.fullmatch(_QUOTED, word, re.DOTALL) else word

    def path(self) -> str:
        """It ends at the first space that is outside brackets and quotes."""
        depth, end = 0, len(self.rest)
        for token in re.finditer(rf"{_QUOTED}|\\.|[][\s]", self.rest):
            depth += {"[": 1, "]": -1}.get(token[0], 0)
            if token[0].isspace() and depth == 0:
                end = token.start()
                break
        path = self.take(f".{{{end or 1}}}")
        path = (path[1:-1] if path[0] in "'\"" else path).removesuffix("/")
        return path if path.startswith(("/", "$")) else self._context + path

    def array(self) -> list[str]:
        words = _Words(self.take(r"\[.*\]\Z")[1:-1], "")
        items = []
        while words.rest:
            items.append(words.string())
            words.take(r",|\Z")
        return items


def parse_change(line: str, context: str) -> Step:
    words = _Words(line, context)
    if (command := words.take(r"\w+")) not in _SIGNATURES:
        raise ValueError
    first, *rest = (words.path() if kind == "p" else words.string() for kind in _SIGNATURES[command])
    if command in ("ins", "insert"):
        before = ["after", "before"].index(rest[0])
        return lambda tree: tree.call("insert", rest[1], first, before)
    if command == "touch":
        return lambda tree: tree.match(first) or tree.call("set", first, None)
    name = {"remove": "rm", "move": "mv", "clear": "set", "clearm": "setm"}.get(command, command)
    trailing = [None] if command in ("clear", "clearm", "defnode") else []
    return lambda tree: tree.call(name, first, *rest, *trailing)


def parse_condition(line: str, context: str, given: Attributes) -> Step:
    words = _Words(line, context)
    command, path = words.take("get|match|values"), words.path()
    if command == "get":
        sign, wanted = words.take("|".join(["=~", *_COMPARISONS])), words.string()
        if sign == "=~":
            matches = matcher(given, "onlyif", wanted)
            return lambda tree: matches(tree.get(path))
        return lambda tree: _compare(tree.get(path), sign, wanted)

    def found(tree: Tree) -> list[str]:
        return tree.match(path) if command == "match" else [tree.get(each) for each in tree.match(path)]

    verb = words.take("size|include|not_include|==|!=")
    if verb == "size":
        compare, count = _COMPARISONS[words.take("|".join(_COMPARISONS))], int(words.take(r"\d+"))
        return lambda tree: compare(len(found(tree)), count)
    if verb in _COMPARISONS:
        items = words.array()
        return lambda tree: _COMPARISONS[verb](found(tree), items)
    item = words.string()
    return lambda tree: (item in found(tree)) == (verb == "include")


def _compare(value: str, sign: str, wanted: str) -> bool:
    if sign not in ("==", "!=") and re.fullmatch(_NUMBER, value) and re.fullmatch(_NUMBER, wanted):
        return _COMPARISONS[sign](float(value), float(wanted))
    return _COMPARISONS[sign](value, wanted)
