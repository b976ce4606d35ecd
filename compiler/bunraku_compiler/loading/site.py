"""The main manifest: the files that every compile runs, and what they define."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from bunraku_compiler.errors import CompileError
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.definitions import (
    AliasDefinition,
    ContainerDefinition,
    Definition,
    FunctionDefinition,
    NodeDefinition,
    Program,
)
from bunraku_compiler.values.regexp import Regexp, groups_of

_Kind = TypeVar("_Kind", bound=Definition)

_SPELLED = str.maketrans({"(": "LP", ")": "RP", "?": "QU", "!": "EX", "=": "EQ", "<": "LT", ">": "GT"})


def _name_for(pattern: Regexp, settings: CompilerSettings) -> str:
    """A node block's name in the catalog. Puppet 8 spells lookarounds out, so that `(?!a)` and `(?=a)` differ."""
    text = pattern.source.lower()
    if settings.puppet_version >= 8:
        text = re.sub(r"\(\?[^)]*\)", lambda group: group[0].translate(_SPELLED), text)
    return "__node_regexp__" + re.sub(r"[^-\w:.]", "", text, flags=re.ASCII).lstrip(".")


def add_definition(table: dict[str, _Kind], definition: _Kind) -> None:
    if (earlier := table.setdefault(definition.name.lower(), definition)) is not definition:
        raise CompileError(f"'{definition.name}' is already defined", definition.position).within(
            "first defined", earlier.position
        )


@dataclass(eq=False, repr=False)
class Site:
    """The main manifest's files, and their definitions by name."""

    programs: list[Program] = field(default_factory=list)
    containers: dict[str, ContainerDefinition] = field(default_factory=dict)
    functions: dict[str, FunctionDefinition] = field(default_factory=dict)
    aliases: dict[str, AliasDefinition] = field(default_factory=dict)
    nodes: dict[str, NodeDefinition] = field(default_factory=dict)
    node_patterns: list[tuple[Regexp, NodeDefinition]] = field(default_factory=list)

    @classmethod
    def of(cls, programs: Iterable[Program], settings: CompilerSettings) -> "Site":
        site = cls(list(programs))
        for definition in (each for program in site.programs for each in program.definitions):
            match definition:
                case NodeDefinition():
                    site._add_node(definition, settings)
                case ContainerDefinition():
                    add_definition(site.containers, definition)
                case FunctionDefinition():
                    add_definition(site.functions, definition)
                case AliasDefinition():
                    add_definition(site.aliases, definition)
        return site

    def _add_node(self, definition: NodeDefinition, settings: CompilerSettings) -> None:
        for host in definition.hosts:
            if isinstance(host, Regexp):
                named = replace(definition, name=_name_for(host, settings))
                self.node_patterns.append((host, named))
            else:
                named = replace(definition, name=host)
            add_definition(self.nodes, named)

    def node_for(self, certname: str) -> tuple[NodeDefinition, list[str | None] | None]:
        """The node block to run, and the groups of its pattern."""
        for name in (certname.lower(), "default"):
            if name in self.nodes:
                return self.nodes[name], None
            for pattern, definition in self.node_patterns:
                if found := pattern.search(name):
                    return definition, groups_of(found)
        raise CompileError(f"No node block matches '{certname}', and there is no `node default`")
