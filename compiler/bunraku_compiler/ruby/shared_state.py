"""Finds where Ruby code can leave a value for a later call, such as in a global variable.

What one body read can reach another that way, unseen by the journals. So the later body counts as reading it too,
and the earlier one is replayed before it.
"""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from bunraku_compiler.evaluator.state import Call, Compilation, Journal, per_compile, step
from bunraku_compiler.questions import Question
from bunraku_compiler.ruby.files import source_of
from bunraku_compiler.ruby.syntax import field, parse_ruby, text_of
from bunraku_compiler.syntax.cache import remembered

if TYPE_CHECKING:
    from tree_sitter import Node

# Stands for the file itself.
OWN = ""
# Not a place: says that the code may leave a value in its places, and not only find one.
_WRITES = "="
# Before the name of a library. It is a place if a file of the site's with that name has been loaded.
_LIBRARY = "require "

_MATCH_VARIABLE = re.compile(r"\$(?:\d+|[~&`'+!?]|std\w+)")
_DEFINITIONS = ("class", "module", "singleton_class", "singleton_method")
_REFLECTIVE = re.compile(r"\w*_(?:eval|exec)|eval|define_\w*method|(?:class|instance)_variable_set|const_set")
_CONTAINER = re.compile(r"\{\s*\}|\[\s*\]|(?:Hash|Array|Set)\.new\b.*", re.DOTALL)

_carried = per_compile(lambda _: dict[str, set[Question]]())
_last_writers = per_compile(lambda _: dict[str, Journal]())
_latest_users = per_compile(lambda _: dict[str, int]())  # the number of the one that began last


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
        if _writes(node, template):
            yield from (_WRITES, OWN)
        if kind == "class_variable" or (kind == "global_variable" and not _MATCH_VARIABLE.fullmatch(text_of(node))):
            yield text_of(node)
        elif kind == "instance_variable" and not template:
            yield text_of(node)  # Those of all legacy functions are the scope's.
        elif kind == "constant" and text_of(node) in ("ENV", "Thread"):
            yield text_of(node)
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
    if method in ("require", "require_relative", "load") and not field(call, "receiver"):
        for name in re.findall(r"""(\w[\w-]*)(?:\.rb)?['"]""", text_of(field(call, "arguments"))):
            yield _LIBRARY + name
    elif _REFLECTIVE.fullmatch(method):
        yield OWN


def _writes(node: "Node", template: bool) -> bool:
    if node.type == "identifier":
        return text_of(node) in ("cache_param", "class_variable_set", "instance_variable_set")
    if not (node.type.endswith("assignment") or (node.type == "binary" and text_of(field(node, "operator")) == "<<")):
        return False
    root = target = field(node, "left")
    while root and root.type in ("element_reference", "call"):
        root = field(root, "object") or field(root, "receiver")
    match root and root.type:
        case "global_variable":
            return text_of(root) not in ("$:", "$LOAD_PATH")
        case "class_variable" | "self":
            return True
        case "instance_variable":
            return not template
        case "constant" | "scope_resolution" if root != target or node.type == "binary":
            return True
    # An empty table that lasts is there to be filled.
    return bool(_CONTAINER.fullmatch(text_of(field(node, "right")))) and _outlives_the_call(node, template)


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


def share(call: Call, path: str, named: list[str], libraries: Mapping[str, list[str]]) -> None:
    """After a call of code that names these places. `libraries` has the paths of those loaded so far, by name."""
    asked, journal = call.inputs.asked, call.compilation.journal
    places = _with_libraries(call, path, named, libraries)
    if places:
        _note_call(call, path)
    if asked is None or journal is None:
        return
    writes = _WRITES in places
    places.discard(_WRITES)
    _note_order(journal, places, writes, call.compilation)
    carried = [_carried(call.compilation).setdefault(place, set()) for place in places]
    asked.update(*carried)
    if call.inputs.is_in_body:
        moving = call.inputs.moving_among(asked)
        for each in carried:
            each |= moving


def _note_order(journal: Journal, places: set[str], writes: bool, compilation: Compilation) -> None:
    writers, latest = _last_writers(compilation), _latest_users(compilation)
    journal.leaves_state |= writes
    for place in places:
        writer = writers.get(place, journal)
        if writer is not journal:
            journal.follows.add(writer)
        latest[place] = max(latest.get(place, 0), journal.number)
        journal.is_interleaved |= (latest[place] if writes else writer.number) > journal.number
        if writes:
            writers[place] = journal


def keeps_values(call: Call, path: str, libraries: Mapping[str, list[str]]) -> bool:
    """Whether a function may leave a value for a later call."""
    return _WRITES in _with_libraries(call, path, places_of_file(path, call), libraries)


def _with_libraries(call: Call, path: str, named: list[str], libraries: Mapping[str, list[str]]) -> set[str]:
    places, seen, waiting = set[str](), {path}, [(path, named)]
    for file, names in waiting:
        for name in names:
            if not name.startswith(_LIBRARY):
                places.add(name or file)
                continue
            for library in set(libraries.get(name.removeprefix(_LIBRARY), ())) - seen:
                seen.add(library)
                waiting.append((library, places_of_file(library, call)))
    return places


def places_of_file(path: str, call: Call) -> list[str]:
    codebase = call.compilation.codebase

    def examine() -> list[str]:
        return remembered(places_of_function, source_of(path, codebase), codebase.settings)

    return call.inputs.memo(("shared state", path), examine)


@step
def _note_call(call: Call, path: str) -> None:
    """A body that calls such code where it did not before has done something else."""
