"""Finds `scope['facts']['os']` in a Ruby function, so that its catalog depends on that fact and not on them all."""

import re
from typing import TYPE_CHECKING

from bunraku_compiler.ruby.syntax import field, parse_ruby, parts_of, text_of
from bunraku_compiler.values.basic import from_bytes, to_bytes

if TYPE_CHECKING:
    from tree_sitter import Node

_LOOKUP = re.compile(rb"""(?:scope\[|\blookupvar\()(['"][\w:]+['"])[\])](?:\[|\.dig\()['"]""")
_PLAIN_STRING = re.compile(r"""'[^'\\\n]*'|"[^"\\#\n]*\"""")


def with_paths_marked(code: str) -> str:
    """Each such variable's name becomes an equal string that also holds the keys which are applied to it at once."""
    data = to_bytes(code)
    spans = [found.span(1) for found in _LOOKUP.finditer(data)]
    root = parse_ruby(code) if spans else None
    if root is None or root.has_error:
        return code
    for start, end in reversed(spans):
        name = root.descendant_for_byte_range(start, end)
        if name and name.type == "string" and name.byte_range == (start, end) and (keys := _keys_after(name)):
            marked = f"::Bunraku::Path.new({', '.join([text_of(name), *keys])})"
            data = data[:start] + to_bytes(marked) + data[end:]
    return from_bytes(data)


def _keys_after(name: "Node") -> list[str]:
    keys: list[str] = []
    value = name.parent.parent if name.parent and name.parent.type == "argument_list" else name.parent
    while value and (user := value.parent):
        if user.type == "element_reference" and field(user, "object") == value and len(parts_of(user)) == 2:
            given = parts_of(user)[1:]
        elif user.type == "call" and field(user, "receiver") == value and text_of(field(user, "method")) == "dig":
            given = parts_of(field(user, "arguments"))
        else:
            break
        for key in map(text_of, given):
            if not _PLAIN_STRING.fullmatch(key):
                return keys
            keys.append(key)
        value = user
    return keys
