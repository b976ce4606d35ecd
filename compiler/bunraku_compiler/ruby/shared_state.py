"""Finds where Ruby code can leave a value for a later call, such as in a global variable.

What one body read can reach another that way, unseen by the journals. So the later body counts as reading it too.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bunraku_compiler.evaluator.state import Call, per_compile, step
from bunraku_compiler.questions import Question
from bunraku_compiler.ruby.syntax import field, parse_ruby, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

# Stands for the file itself.
OWN = ""

_MATCH_VARIABLE = re.compile(r"\$(?:\d+|[~&`'+!?]|std\w+)")
_DEFINITIONS = ("class", "module", "singleton_class", "singleton_method")
_REFLECTIVE = re.compile(r"\w*_(?:eval|exec)|eval|define_\w*method|(?:class|instance)_variable_set|const_set")

_carried = per_compile(lambda _: dict[str, set[Question]]())


def places_of_function(code: str) -> list[str]:
    return sorted(set(_places(code, template=False)))


def places_of_template(code: str) -> list[str]:
    return sorted(set(_places(code, template=True)))


def _places(code: str, template: bool) -> Iterator[str]:
    """Two pieces of code can share a value if they have a place in common. Too many does no harm."""
    waiting = [parse_ruby(code)]
    for node in waiting:
        waiting += node.named_children
        kind = node.type
        if kind == "class_variable" or (kind == "global_variable" and not _MATCH_VARIABLE.fullmatch(text_of(node))):
            yield text_of(node)
        elif kind == "instance_variable" and not template:
            yield text_of(node)  # Those of all legacy functions are the scope's.
        elif kind == "scope_resolution" and (library := re.match(r"(?:::)?(Puppet_?X::\w+)", text_of(node))):
            yield library[1]
        elif kind in _DEFINITIONS and (name := text_of(field(node, "name"))) != "Puppet::Parser::Functions":
            yield from (OWN, name or OWN)
        elif kind == "method" and template:
            yield "the methods of templates"
        elif kind == "ERROR" or (kind.endswith("assignment") and _outlives_the_call(node, template)):
            yield OWN
        elif kind == "call":
            yield from _places_of_call(node)


def _places_of_call(call: "Node") -> Iterator[str]:
    method = text_of(field(call, "method"))
    if method == "require_relative" or (method == "require" and "/" in text_of(field(call, "arguments"))):
        library = text_of(field(call, "arguments")).strip("()'\" ").removesuffix(".rb")
        if not library.startswith(("digest/", "puppet/")):
            yield library.rpartition("/")[2]
    elif _REFLECTIVE.fullmatch(method) or text_of(field(call, "receiver")) == "Thread":
        yield OWN


def _outlives_the_call(assignment: "Node", template: bool) -> bool:
    target = field(assignment, "left")
    if target and target.type in ("constant", "scope_resolution"):
        return True
    node = assignment.parent
    while node and not template:
        if node.type == "method" or (node.type == "call" and text_of(field(node, "method")) == "newfunction"):
            return False
        node = node.parent
    return not template


def share(call: Call, path: str, places: list[str]) -> None:
    """After a call of code that has these places."""
    asked = call.inputs.asked
    _note_call(call, path)
    if asked is None:
        return
    carried = [_carried(call.compilation).setdefault(place or path, set()) for place in places]
    asked.update(*carried)
    if call.inputs.is_in_body:
        moving = call.inputs.moving_among(asked)
        for each in carried:
            each |= moving


@step
def _note_call(call: Call, path: str) -> None:
    """A body that calls such code where it did not before has done something else."""
