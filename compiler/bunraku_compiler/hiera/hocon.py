"""HOCON's values: substitutions, concatenations and fields that are set twice, worked out as the hocon gem does."""

from collections.abc import Callable
from typing import TypeAlias

from bunraku_catalog.errors import DataError
from bunraku_catalog.values import Value
from bunraku_compiler.hiera.hocon_syntax import (
    Concatenation,
    Node,
    Override,
    Path,
    Scalar,
    Substitution,
    invalid,
    overridden,
    parse,
)

# A node whose outermost layer is known. None is an optional substitution that found nothing.
_Known: TypeAlias = "Scalar | list[Node] | dict[str, Node] | None"

_MAX_SIZE = 10_000_000


def read_hocon(text: str, variable: Callable[[str], str | None]) -> Value:
    try:
        root = parse(text)
        return _Resolver(root, variable).value(root)
    except (RecursionError, ValueError):
        raise DataError("not valid HOCON: it refers to itself, nests too deeply or holds too long a number") from None


class _Resolver:
    def __init__(self, root: Node, variable: Callable[[str], str | None]) -> None:
        self._root = root
        self._variable = variable
        self._known: dict[Node, _Known] = {}
        self._size = 0

    def value(self, node: Node) -> Value:
        known = self._open(node)
        self._weigh(1)
        if isinstance(known, dict):
            return {key: self.value(item) for key, item in known.items() if self._open(item) is not None}
        if isinstance(known, list):
            return [self.value(item) for item in known if self._open(item) is not None]
        return None if known is None else known.value

    def _weigh(self, size: int) -> None:
        self._size += size
        if self._size > _MAX_SIZE:
            raise DataError(f"too large: with its substitutions, it holds more than {_MAX_SIZE} values or letters")

    def _open(self, node: Node, earlier: "Node | None" = None) -> _Known:
        if isinstance(node, Scalar | list | dict):
            return node
        if earlier is not None:
            return self._work_out(node, earlier)
        if node not in self._known:
            self._known[node] = self._work_out(node, None)
        return self._known[node]

    def _work_out(self, node: Substitution | Concatenation | Override, earlier: "Node | None") -> _Known:
        if isinstance(node, Substitution):
            return self._substituted(node, earlier)
        if isinstance(node, Concatenation):
            return self._joined([self._open(part, earlier) for part in node.parts], node.line)
        later = self._open(node.later, node.earlier)
        if later is None:
            return self._open(node.earlier)
        if isinstance(later, dict) and isinstance(below := self._open(node.earlier), dict):
            return self._open(overridden(below, later))
        return later

    def _substituted(self, node: Substitution, earlier: "Node | None") -> _Known:
        if node.within_earlier is None:
            found = self._find(self._root, node.path)
        else:
            found = None if earlier is None else self._find(earlier, node.within_earlier)
        if found is None and (text := self._variable(".".join(node.path))) is not None:
            return Scalar(text, text, True)
        if found is None and not node.is_optional:
            raise invalid(f"${{{'.'.join(node.path)}}} has no value", node.line)
        return found

    def _find(self, node: Node, path: Path) -> _Known:
        known = self._open(node)
        for name in path:
            known = self._open(known[name]) if isinstance(known, dict) and name in known else None
        return known

    def _joined(self, given: list[_Known], line: int) -> _Known:
        parts = [part for part in given if part is not None]
        scalars = [part for part in parts if isinstance(part, Scalar)]
        if len(parts) <= 1:
            return parts[0] if parts else None
        if len(scalars) == len(parts):
            text = "".join(part.text for part in scalars)
            self._weigh(len(text))
            return Scalar(text, text, True)
        lists = [part for part in parts if isinstance(part, list)]
        objects = [part for part in parts if isinstance(part, dict)]
        # Unquoted text after a list or an object counts for nothing.
        starts_with_text = isinstance(parts[0], Scalar) and parts[0].text.strip()
        if (
            (lists and objects)
            or starts_with_text
            or any(each.is_quoted or each.value != each.text for each in scalars)
        ):
            raise invalid("lists, objects and text cannot be joined to each other", line)
        if lists:
            self._weigh(sum(map(len, lists)))
            return [item for part in lists for item in part]
        merged: Node = objects[0]
        for later in objects[1:]:
            merged = overridden(merged, later)
        return self._open(merged)
