"""Variables, and the class, defined type or node that code runs in."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, Position, did_you_mean
from bunraku_compiler.evaluator.resource import Attribute, Resource
from bunraku_compiler.functions.registry import Block, Call
from bunraku_compiler.values.basic import MISSING

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.compilation import Compilation
    from bunraku_compiler.syntax.definitions import ContainerDefinition

_RESERVED = ("facts", "trusted", "server_facts")
_ALWAYS_KNOWN = ("module_name", "caller_module_name")


@lru_cache(maxsize=8192)
def _split(name: str) -> tuple[str, str, str]:
    owner, _, leaf = name.removeprefix("::").rpartition("::")
    return owner, owner.lower(), leaf


class Container:
    """A class, defined type or node that is being run, or has been."""

    __slots__ = ("declarer", "defaults", "definition", "enclosing", "inherited", "resource", "scope")

    scope: "Scope"
    # The node's scope or top scope: what the classes and defined types that are declared here can see.
    enclosing: "Scope"

    def __init__(self, resource: "Resource", definition: "ContainerDefinition", declarer: "Container | None") -> None:
        self.resource = resource
        self.definition = definition
        self.declarer = declarer
        self.inherited: Container | None = None
        self.defaults: dict[str, dict[str, Attribute]] = {}

    def set_defaults(self, type_name: str, attributes: dict[str, "Attribute"]) -> None:
        known = self.defaults.setdefault(type_name, {})
        for name, attribute in attributes.items():
            if name in known:
                message = f"The default for {type_name} {{ {name} }} is already set, and cannot be set again"
                raise CompileError(message, attribute.position).within("first set", known[name].position)
            known[name] = attribute

    def default_layers(self, type_name: str) -> list[dict[str, "Attribute"]]:
        """Nearest first. Defaults follow the chain of declarers, where variables do not."""
        layers = []
        container: Container | None = self
        while container is not None:
            if type_name in container.defaults:
                layers.append(container.defaults[type_name])
            container = container.declarer
        return layers


class Scope:
    """The variables of one body or block, and the way to those around it."""

    __slots__ = ("compilation", "container", "groups", "outer", "output", "variables")

    def __init__(
        self, compilation: "Compilation", container: Container, outer: "Scope | None", variables: dict[str, Value]
    ) -> None:
        self.compilation = compilation
        self.container = container
        self.outer = outer
        self.variables = variables
        self.groups: Sequence[str | None] | None = None  # $0, $1 and so on
        self.output: list[Value] = outer.output if outer else []  # of the template that is being rendered

    def child(self, variables: dict[str, Value]) -> "Scope":
        return Scope(self.compilation, self.container, self, variables)

    def call(self, name: str, arguments: list[Value], position: Position | None, block: Block | None = None) -> Value:
        return self.compilation.function(name).invoke(Call(self, position, block), arguments)

    def group(self, index: int) -> str | None:
        if self.groups is None:
            return self.outer.group(index) if self.outer else None
        return self.groups[index] if index < len(self.groups) else None

    def lookup(self, name: str) -> Value:
        """A variable's value, or MISSING."""
        return self.lookup_path(name, ())[0]

    def lookup_path(self, name: str, keys: Sequence[Value]) -> tuple[Value, int]:
        """A variable, and how many of the keys were followed already. Only facts and their kin are dug into here."""
        holder, owner, leaf = self._holder(name)
        if holder is not None:
            return holder.variables[leaf], 0
        if owner:
            return self.compilation.puppet_settings.variable(leaf) if owner == "settings" else MISSING, 0
        return self.compilation.inputs.variable(leaf, keys)

    def _holder(self, name: str) -> tuple["Scope | None", str, str]:
        """The scope that has a variable, the class that its name starts with, and the rest of its name."""
        holder: Scope | None = self
        if "::" in name:
            owner, class_name, name = _split(name)
            if owner:
                container = self.compilation.classes.get(class_name)
                while container is not None and name not in container.scope.variables:
                    container = container.inherited
                return container.scope if container else None, owner, name
            holder = self.compilation.top
        while holder is not None and name not in holder.variables:
            holder = holder.outer
        return holder, "", name

    def rebind(self, name: str, value: Value) -> None:
        """A template changed a value in place: the variable and its parameter follow, in this compile alone."""
        holder, _, leaf = self._holder(name)
        if holder is not None:
            attributes = holder.container.resource.attributes
            if (old := attributes.get(leaf)) and old.value is holder.variables[leaf]:
                attributes[leaf] = Attribute(leaf, value, old.owner, old.position)
            holder.variables[leaf] = value

    def required(self, name: str, position: Position | None) -> Value:
        """A variable's value. An unknown one is an error in Puppet 8, and undef in 7."""
        try:
            if (value := self.lookup_path(name, ())[0]) is not MISSING:
                return value
        except CompileError as error:
            raise error.at(position) from None
        if name not in _ALWAYS_KNOWN:
            if self.compilation.settings.strict:
                raise CompileError(f"Unknown variable '${name}'.{self._why_unknown(name)}", position)
            message = f"Unknown variable '${name}'."
            self.compilation.log("warning", message, position)
            if observer := self.compilation.loader.observer:
                observer.variable_unknown(message, position)
        return None

    def _why_unknown(self, name: str) -> str:
        owner, _, leaf = name.removeprefix("::").rpartition("::")
        if not owner:
            return did_you_mean(leaf, [*self.assigned(), *self.compilation.inputs.variable_names()], "$")
        if container := self.compilation.classes.get(owner):
            return did_you_mean(leaf, container.scope.variables, f"${owner}::")
        exists = self.compilation.loader.containers.find(owner)
        return f" The class {owner} has not been included yet." if exists else f" There is no class {owner}."

    def assigned(self) -> dict[str, Value]:
        """Every variable that is visible here, but for facts and their kin."""
        return {**self.outer.assigned(), **self.variables} if self.outer else dict(self.variables)

    def assign(self, name: str, value: Value) -> None:
        if name in _RESERVED:
            raise CompileError(f"${name} is a reserved variable, and cannot be assigned")
        if name in self.variables:
            raise CompileError(f"Cannot reassign variable '${name}'")
        if self.outer is None and self.compilation.inputs.variable(name)[0] is not MISSING:
            origin = "a fact" if name in self.compilation.node.facts else "given by the server or the node classifier"
            raise CompileError(f"Cannot reassign variable '${name}': that name is {origin}")
        self.variables[name] = value
