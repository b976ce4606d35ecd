"""Turns the text of node_groups.yaml into groups."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from bunraku_catalog.errors import Location
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import some_of
from bunraku_compiler.errors import CompileError, did_you_mean
from bunraku_compiler.evaluator.dotted_keys import split_key
from bunraku_compiler.layout import ENVIRONMENT_NAME, QUALIFIED_NAME
from bunraku_compiler.node_groups.document import GroupsError, Part, read_document
from bunraku_compiler.node_groups.groups import EXTERNAL, Assignment, Group, class_name
from bunraku_compiler.node_groups.rules import (
    COMPARISONS,
    Bound,
    Combination,
    Condition,
    OneOf,
    Present,
    Rule,
    number_in,
)
from bunraku_compiler.request import Node
from bunraku_compiler.values.regexp import Regexp

_KEYS = ("match", "environment", "classes", "parameters", "overrides")
_TRUSTED = Node(name="").trusted
_RESERVED_VARIABLES = ("environment", "facts", "server_facts", "trusted")
_VARIABLE = re.compile(r"[a-z_]\w*", re.ASCII)
_PATTERN = re.compile(r"/(.+)/", re.DOTALL)


def parse_groups(data: bytes, path: str, max_nesting: int) -> list[Group]:
    if not data.strip():  # As a full disk or a copy that failed leaves it.
        raise GroupsError("The file is empty. For no groups, delete it or write {}", Location(path, 1))
    document = read_document(data, path, max_nesting)
    parts = document.entries("a map from the groups' names to the groups") if document else {}
    if EXTERNAL in parts:
        raise parts[EXTERNAL].fault(f"'{EXTERNAL}' stands for the external classifier, and cannot name a group")
    fields = {name: part.entries(f"a group: a map with {', '.join(_KEYS)}", _KEYS) for name, part in parts.items()}
    groups = [_group(name, part, fields[name]) for name, part in parts.items()]
    overridden = _overridden(fields)
    return [
        group._replace(assignment=replace(group.assignment, overrides=overridden[group.assignment.name]))
        for group in groups
    ]


def _group(name: str, part: Part, fields: Mapping[str, Part]) -> Group:
    if "match" not in fields:
        raise part.fault(f"The group '{name}' has no `match`. For every node, write `match: all`")
    rule = Combination("all", []) if fields["match"].value == "all" else _rule(fields["match"])
    assignment = Assignment(
        name=name,
        environment=_environment(fields["environment"]) if "environment" in fields else None,
        classes=_classes(fields.get("classes")),
        parameters=_parameters(fields.get("parameters"), _RESERVED_VARIABLES),
    )
    return Group(rule, assignment, part.location.line)


def _environment(part: Part) -> str:
    if not ENVIRONMENT_NAME.fullmatch(name := part.text("an environment's name")):
        raise part.fault(f"'{name}' cannot name an environment: use letters, digits and underscores")
    return name


def _classes(part: Part | None) -> dict[str, Mapping[str, Json] | None]:
    classes: dict[str, Mapping[str, Json] | None] = {}
    for item in part.items() if part and part.value is not None else ():
        has_parameters = isinstance(item.value, dict)
        named = item.entries("classes") if has_parameters else {item.text("a class's name"): item}
        for written, entry in named.items():
            if not QUALIFIED_NAME.fullmatch(name := class_name(written)):
                raise entry.fault(f"'{written}' cannot name a class")
            if name in classes:
                raise entry.fault(f"The class {name} is in this group twice")
            classes[name] = _parameters(entry) if has_parameters else None
    return classes


def _parameters(part: Part | None, reserved: tuple[str, ...] = ()) -> dict[str, Json]:
    entries = part.entries("a map from parameters' names to their values") if part and part.value is not None else {}
    for name, entry in entries.items():
        if name in reserved:
            raise entry.fault(f"The server sets ${name}, so it cannot be a parameter")
        if not _VARIABLE.fullmatch(name):
            raise entry.fault(f"'{name}' cannot name a parameter")
    return {name: entry.value for name, entry in entries.items()}


def _overridden(groups: Mapping[str, Mapping[str, Part]]) -> dict[str, frozenset[str]]:
    """For each group, those that it names in `overrides`, and all that they override."""
    named: dict[str, list[str]] = {EXTERNAL: []}
    for name, fields in groups.items():
        named[name] = []
        for item in fields["overrides"].items() if "overrides" in fields else ():
            other = item.text("a group's name")
            if other not in groups and other != EXTERNAL:
                raise item.fault(f"There is no group '{other}'.{did_you_mean(other, [*groups, EXTERNAL])}")
            named[name].append(other)
    overridden: dict[str, frozenset[str]] = {}
    try:
        for name in TopologicalSorter(named).static_order():
            overridden[name] = frozenset(named[name]).union(*(overridden[other] for other in named[name]))
    except CycleError as error:
        circle = error.args[1][::-1]
        raise groups[circle[0]]["overrides"].fault(f"These override each other: {' => '.join(circle)}") from None
    return overridden


def _rule(part: Part) -> Rule:
    return Combination("all", _rules(part))


def _rules(part: Part) -> list[Rule]:
    """One for each entry of a map, or for each map of a list."""
    if isinstance(part.value, list):
        rules = list(map(_rule, part.items()))
    else:
        entries = part.entries("conditions, such as `facts.os.family: Debian`. For every node, write `match: all`")
        rules = [_entry(key, entry) for key, entry in entries.items()]
    if not rules:
        raise part.fault("There is no condition here")
    return rules


def _entry(key: str, part: Part) -> Rule:
    if key == "all":
        return _rule(part)
    if key == "any":
        return Combination("any", _rules(part))
    if key == "not":
        return Combination("not", _rules(part))
    segments = _segments(key, part)
    if isinstance(part.value, dict):
        return Combination("all", list(_comparisons(key, segments, part)))
    return Condition(key, segments, _one_of(part))


def _segments(path: str, part: Part) -> list[str | int]:
    try:
        segments = split_key(path)
    except CompileError as error:
        raise part.fault(error.message) from None
    if len(segments) < 2 or segments[0] not in ("facts", "trusted"):
        raise part.fault(f"Unknown key '{path}'. Use all, any, not, or a path that starts with `facts.` or `trusted.`")
    root, name, *deeper = segments
    if (root, name) == ("facts", "trusted"):
        raise part.fault("Trusted data is not among the facts. Start the path with `trusted.`")
    if root == "trusted" and name not in _TRUSTED:
        raise part.fault(f"Trusted data has no '{name}'. It has {', '.join(_TRUSTED)}")
    if root == "trusted" and deeper and not isinstance(_TRUSTED[str(name)], dict):
        raise part.fault(f"trusted.{name} is text, and has no parts")
    return segments


def _comparisons(path: str, segments: list[str | int], part: Part) -> Iterator[Rule]:
    if not (entries := part.entries("comparisons", (*COMPARISONS, "exists"))):
        raise part.fault("There is no comparison here")
    for name, entry in entries.items():
        if name == "exists":
            if not isinstance(entry.value, bool):
                raise entry.fault("Expected true or false")
            yield Combination("all" if entry.value else "not", [Condition(path, segments, Present())])
        elif (limit := number_in(entry.text("a number"))) is not None:
            yield Condition(path, segments, Bound(name, limit))
        else:
            raise entry.fault("Expected a number, such as 4 or 22.04")


def _one_of(part: Part) -> OneOf:
    texts, patterns, written = set(), [], []
    for item in part.items():
        written.append(text := item.text("a value, a /pattern/ or a list of them. For no value, write {exists: false}"))
        if slashed := _PATTERN.fullmatch(text):
            patterns.append(_pattern(slashed[1], item))
            continue
        texts.add(text)
        if isinstance(item.value, bool):  # Such as `True` or `yes`.
            texts.add(str(item.value).lower())
    wording = written[0] if len(written) == 1 else f"one of [{some_of(written, 5)}]"
    return OneOf(frozenset(texts), patterns, wording)


def _pattern(source: str, part: Part) -> Regexp:
    pattern = Regexp(source)
    try:
        pattern.search("")
    except CompileError as error:
        raise part.fault(error.message) from None
    return pattern
