"""Ruby source as a syntax tree."""

from functools import cache
from typing import TYPE_CHECKING

from bunraku_compiler.values.basic import from_bytes, to_bytes

if TYPE_CHECKING:
    from tree_sitter import Node, Parser


@cache
def _parser() -> "Parser":
    import tree_sitter_ruby
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_ruby.language()))


def parse_ruby(code: str) -> "Node":
    return _parser().parse(to_bytes(code)).root_node


def text_of(node: "Node | None") -> str:
    return from_bytes(node.text or b"") if node else ""


def parts_of(node: "Node | None") -> list["Node"]:
    return [child for child in node.named_children if child.type not in ("comment", "empty_statement")] if node else []


def field(node: "Node", name: str) -> "Node | None":
    return node.child_by_field_name(name)
