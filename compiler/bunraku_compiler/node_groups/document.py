"""A YAML document whose parts know their line, and their text as it was written."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import yaml

from bunraku_catalog.errors import BunrakuError, DataError, Location
from bunraku_catalog.ruby_yaml import YamlReading, read_yaml
from bunraku_catalog.wire import Json
from bunraku_compiler.errors import did_you_mean


class GroupsError(BunrakuError):
    """A fault in the file of node groups."""

    code = "syntax"

    def __init__(self, message: str, location: Location) -> None:
        super().__init__(f"{location}: {message}")
        self.message = message
        self.location = location


class Part(NamedTuple):
    node: yaml.Node
    value: Json  # as Ruby reads it
    location: Location  # of its key, if it has one

    def fault(self, message: str) -> GroupsError:
        return GroupsError(message, self.location)

    def text(self, what: str) -> str:
        if not isinstance(self.node, yaml.ScalarNode) or self.value is None:
            raise self.fault(f"Expected {what}")
        return str(self.node.value)

    def items(self) -> list["Part"]:
        """Those of a list. Anything else stands for a list of itself."""
        if not (isinstance(self.node, yaml.SequenceNode) and isinstance(self.value, list)):
            return [self]
        pairs = zip(self.node.value, self.value, strict=True)
        return [Part(node, value, _place(node, self.location.file)) for node, value in pairs]

    def entries(self, what: str, known: Collection[str] = ()) -> dict[str, "Part"]:
        """Those of a map, which may have only the `known` keys if any are given."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.fault(f"Expected {what}")
        entries = {}
        for key, node in _pairs(self.node):
            location = _place(key, self.location.file)
            if known and key.value not in known:
                hint = did_you_mean(key.value, known) or f" Use {', '.join(known)}"
                raise GroupsError(f"Unknown key '{key.value}'.{hint}", location)
            if key.value not in self.value:
                raise GroupsError(
                    f"Put quotes around the key '{key.value}', which YAML does not take as text", location
                )
            entries[key.value] = key, node
        return {
            name: Part(node, self.value[name], _place(key, self.location.file)) for name, (key, node) in entries.items()
        }


def read_document(data: bytes, path: str, max_nesting: int) -> Part | None:
    """None for one that is empty."""
    try:
        text = data.decode("utf-8-sig")
        # This refuses what is too deep or too large for the second reading.
        reading = YamlReading(max_nesting=max_nesting, symbols="as written", dates_as_text=True, plain_keys=True)
        value = read_yaml(text, reading)
        _refuse_more_documents(text, path)
        node = yaml.compose(text, yaml.CBaseLoader)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise GroupsError("The file is not UTF-8. Save it in that encoding", Location(path, line)) from None
    except DataError as error:
        raise GroupsError(f"This is {error.message}", Location(path, error.line, error.column)) from None
    except yaml.MarkedYAMLError as error:
        location = Location(path, error.problem_mark.line + 1 if error.problem_mark else 0)
        raise GroupsError(f"This is not valid YAML: {error.context or ''} {error.problem}", location) from None
    if value is None or node is None:
        return None
    _refuse_repeated_keys(node, path, set())
    return Part(node, value, _place(node, path))


def _refuse_more_documents(text: str, path: str) -> None:
    starts = (event for event in yaml.parse(text, yaml.CBaseLoader) if isinstance(event, yaml.DocumentStartEvent))
    next(starts, None)
    if (second := next(starts, None)) and second.start_mark:
        raise GroupsError("A second YAML document starts here", Location(path, second.start_mark.line + 1))


def _place(node: yaml.Node, path: str) -> Location:
    return Location(path, node.start_mark.line + 1)


def _pairs(mapping: yaml.MappingNode) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    """With those that `<<` brings in. Of two with one key the later counts, as in Ruby."""
    for key, node in mapping.value:
        merged = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if key.value == "<<" and all(isinstance(each, yaml.MappingNode) for each in merged):
            for each in reversed(merged):
                yield from _pairs(each)
        else:
            yield key, node


def _refuse_repeated_keys(node: yaml.Node, path: str, visited: set[int]) -> None:
    if id(node) in visited or isinstance(node, yaml.ScalarNode):
        return
    visited.add(id(node))
    children = node.value
    if isinstance(node, yaml.MappingNode):
        children = [child for _, child in node.value]
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if key.value in lines:
                raise GroupsError(f"The key '{key.value}' is already on line {lines[key.value]}", _place(key, path))
            lines[key.value] = _place(key, path).line
    for child in children:
        _refuse_repeated_keys(child, path, visited)
