"""A resource type's attributes, namevars and title patterns, from its Ruby file.

A type that states them plainly is only read. One that computes them is run in Ruby.
"""

import re
from dataclasses import dataclass
from dataclasses import field as default
from typing import TYPE_CHECKING, NamedTuple

from bunraku_catalog.schemas import TitlePattern, TypeSchema
from bunraku_compiler.errors import CompileError
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.ruby.syntax import field, parse_ruby, parts_of, text_of
from bunraku_compiler.syntax.cache import remembered
from bunraku_compiler.values.regexp import Regexp

if TYPE_CHECKING:
    from tree_sitter import Node

    from bunraku_compiler.ruby.describing import Describer

# Calls in a type's body that give it no attribute.
_HARMLESS = frozenset(
    "apply_to_all apply_to_device apply_to_host autobefore autonotify autorequire autosubscribe attr_accessor "
    "attr_reader desc doc= feature private public require require_relative validate".split()
)
_ADDERS = ("newparam", "newproperty")
# A type with these three methods has `ensure` without asking for it.
_ENSURABLE_BY = {"exists?", "create", "destroy"}
_ABOUT_NAMING = ("title_patterns", "key_attributes", "isomorphic?", "validattr?", "valid_parameter?", "namevar")


@dataclass(eq=False, repr=False)
class _Reading:
    """What the text of a type's file tells, and whether that is all."""

    attributes: list[str] = default(default_factory=list)
    namevars: list[str] = default(default_factory=list)
    patterns: list[TitlePattern] = default(default_factory=list)
    isomorphic: bool = True
    all_attributes: bool = True
    all_naming: bool = True

    def schema(self, name: str) -> TypeSchema:
        attributes = frozenset({"name", "provider", *self.attributes}) if self.all_attributes else None
        return TypeSchema(name, attributes, tuple(self.namevars) or ("name",), tuple(self.patterns), self.isomorphic)


def load_schema(name: str, path: str, codebase: Codebase) -> TypeSchema:
    text = (codebase.inputs.read(path) or b"").decode("utf-8-sig", "replace")
    reading = remembered(read_type, text, codebase.settings)
    if (reading.all_attributes and reading.all_naming) or (reading.all_naming and not codebase.ruby.installed):
        return reading.schema(name)
    return run_type(name, path, codebase)


def run_type(name: str, path: str, codebase: Codebase) -> TypeSchema:
    from bunraku_compiler.ruby.describing import Describer
    from bunraku_compiler.ruby.files import plugin
    from bunraku_ruby.errors import RubyError

    describer = Describer(path, codebase)
    computes = False
    try:
        attributes, namevars, patterns, isomorphic = describer.run("describe_type", *plugin(path, codebase), name)
        computes = any(computed for _, _, computed in patterns)
    except RubyError as error:
        raise CompileError(
            f"Could not load the resource type {name} from {path}: {error.message}", code="ruby"
        ) from None
    finally:
        if not computes:
            describer.close()
    if computes:
        describer.detach()
        codebase.inputs.generation.keep_open(describer)
    reading = _Reading(attributes or [], namevars, [], isomorphic, all_attributes=attributes is not None)
    for number, (regexp, names, computed) in enumerate(patterns):
        search = _ComputedPattern(describer, name, number).search if computed else regexp.search
        reading.patterns.append(TitlePattern(search, tuple(names)))
    return reading.schema(name)


class _Groups(tuple[str | None, ...]):
    def groups(self) -> tuple[str | None, ...]:
        return self


class _ComputedPattern(NamedTuple):
    """A title pattern whose groups go through Ruby code."""

    describer: "Describer"
    name: str
    number: int

    def search(self, title: str) -> _Groups | None:
        from bunraku_ruby.errors import RubyError

        try:
            groups = self.describer.run("parse_title", self.name, self.number, title)
        except RubyError as error:
            raise CompileError(
                f"A title pattern of the type {self.name} failed: {error.message}", code="ruby"
            ) from None
        return groups and _Groups(groups)


def read_type(code: str) -> _Reading:
    reading, root = _Reading(), parse_ruby(code)
    calls = _calls(root, ("newtype", "register_type"))
    if len(calls) != 1 or root.has_error or _mentions(root, _ADDERS) != _mentions(calls[0], _ADDERS):
        return _Reading(all_attributes=False, all_naming=False)
    if text_of(field(calls[0], "method")) == "register_type":
        _read_resource_api(parts_of(field(calls[0], "arguments")), reading)
    else:
        reading.all_attributes = reading.all_naming = "parent" not in text_of(field(calls[0], "arguments"))
        block = field(calls[0], "block")
        statements = parts_of(block and field(block, "body"))
        for statement in statements:
            _read_statement(statement, reading)
        if {text_of(field(each, "name")) for each in statements if each.type == "method"} >= _ENSURABLE_BY:
            reading.attributes.append("ensure")
    return reading


def added_attributes(code: str) -> list[str]:
    """The attributes that a provider's file gives its type."""
    if not any(adder in code for adder in _ADDERS):
        return []
    arguments = (parts_of(field(call, "arguments")) for call in _calls(parse_ruby(code), _ADDERS))
    return [name for each in arguments if each and (name := _word(each[0]))]


def _calls(node: "Node", methods: tuple[str, ...]) -> list["Node"]:
    if node.type == "call" and text_of(field(node, "method")) in methods:
        return [node]
    return [call for child in parts_of(node) for call in _calls(child, methods)]


def _word(node: "Node | None") -> str | None:
    """The text of a literal symbol or string."""
    found = re.fullmatch(r""":?(['"]?)(\w+)\1""", text_of(node))
    return found[2] if found and node and node.type not in ("identifier", "constant") else None


def _is_namevar(parameter: "Node") -> bool:
    for option in parts_of(field(parameter, "arguments")):
        for pair in parts_of(option) if option.type == "hash" else [option]:
            if pair.type == "pair" and _word(field(pair, "key")) == "namevar":
                switch = text_of(field(pair, "value"))
                if switch not in ("false", "nil"):
                    return True
    return _mentions(parameter, ("isnamevar",)) > 0


def _mentions(node: "Node", names: tuple[str, ...]) -> int:
    """How often code uses one of the names. Descriptions and comments do not count."""
    # Searching the text first is many times quicker than walking the tree.
    spans = (found.span() for found in re.finditer(rf"\b(?:{'|'.join(names)})\b".encode(), node.text or b""))
    places = (node.descendant_for_byte_range(node.start_byte + start, node.start_byte + end) for start, end in spans)
    return sum(place is not None and place.type == "identifier" and text_of(place) in names for place in places)


def _read_statement(statement: "Node", reading: _Reading) -> None:
    method = text_of(
        field(statement, "method")
        if statement.type == "call"
        else statement
        if statement.type == "identifier"
        else None
    )
    arguments = parts_of(field(statement, "arguments")) if statement.type == "call" else []
    if method in ("newparam", "newproperty", "newcheck") and arguments and (name := _word(arguments[0])):
        reading.attributes.append(name)
        if method == "newparam" and (name == "name" or _is_namevar(statement)):
            reading.namevars.append(name)
    elif method == "ensurable":
        reading.attributes.append("ensure")
    elif statement.type == "singleton_method" and text_of(field(statement, "name")) in _ABOUT_NAMING:
        patterns = _read_patterns(statement) if text_of(field(statement, "name")) == "title_patterns" else None
        reading.patterns, reading.all_naming = patterns or [], reading.all_naming and patterns is not None
    elif statement.type == "assignment" and "isomorphic" in text_of(field(statement, "left")):
        reading.isomorphic = text_of(field(statement, "right")) == "true"
    elif method not in _HARMLESS and statement.type not in (
        "method",
        "singleton_method",
        "heredoc_body",
        "string",
        "alias",
        "class",
    ):
        text = text_of(statement)
        plain = statement.type == "assignment" and not re.search(r"\bnew(?:param|property)\b", text)
        reading.all_attributes &= plain
        reading.all_naming &= "namevar" not in text or plain


def _read_patterns(method: "Node") -> list[TitlePattern] | None:
    """Only `[[/regexp/, [[:name], ...]], ...]`."""
    body = parts_of(field(method, "body"))
    patterns = []
    for entry in parts_of(body[0]) if len(body) == 1 and body[0].type == "array" else [None]:
        parts = parts_of(entry)
        literal = (
            re.fullmatch(r"(?:/|%r[{(\[!])(.*)[/})\]!]([mix]*)", text_of(parts[0]), re.DOTALL)
            if len(parts) == 2
            else None
        )
        if not literal or "#{" in literal[1]:
            return None
        names = [_word(parts_of(each)[0]) if len(parts_of(each)) == 1 else None for each in parts_of(parts[1])]
        if None in names:
            return None
        patterns.append(TitlePattern(Regexp(literal[1], literal[2]).search, tuple(filter(None, names))))
    return patterns


def _read_resource_api(arguments: list["Node"], reading: _Reading) -> None:
    def pairs(nodes: list["Node"]) -> dict[str | None, "Node | None"]:
        return {
            _word(field(each, "key")) if each.type == "pair" else None: field(each, "value")
            for each in nodes
            if each.type != "heredoc_body"
        }

    options = pairs(parts_of(arguments[0]) if arguments and arguments[0].type == "hash" else arguments)
    attributes = pairs(parts_of(options.get("attributes")))
    reading.all_attributes = bool(attributes) and None not in attributes and None not in options
    reading.all_naming = reading.all_attributes and "title_patterns" not in options
    for name, definition in attributes.items():
        if name:
            reading.attributes.append(name)
            reading.namevars += [name] * bool(re.search(r"behaviou?r\W+namevar", text_of(definition)))
