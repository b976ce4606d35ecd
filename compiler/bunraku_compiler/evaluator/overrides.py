"""Changing a resource after it was declared, and who may."""

from collections.abc import Callable

from bunraku_catalog.references import Reference
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.catalog import CatalogBuilder
from bunraku_compiler.evaluator.resource import Attribute, Resource
from bunraku_compiler.loading.containers import Containers
from bunraku_compiler.syntax.definitions import ContainerDefinition
from bunraku_compiler.values.basic import flatten
from bunraku_compiler.values.comparison import ruby_equal


class Overrides:
    """Applies each override at once, or at the end if its resource is not declared yet."""

    def __init__(
        self, catalog: CatalogBuilder, containers: Containers, strict: bool, log: Callable[[str, str, Position], None]
    ) -> None:
        self._catalog = catalog
        self._containers = containers
        self._strict = strict
        self._log = log
        self._waiting: list[tuple[Reference, dict[str, Attribute], ContainerDefinition, Position]] = []
        # In Puppet, code whose collector has overridden something may override anything from then on.
        self.unrestricted: set[ContainerDefinition] = set()

    def add(
        self, reference: Reference, attributes: dict[str, Attribute], owner: ContainerDefinition, position: Position
    ) -> None:
        if resource := self._catalog.find(reference):
            self.apply(resource, attributes, owner, position)
        else:
            self._waiting.append((reference, attributes, owner, position))

    def apply_waiting(self) -> None:
        for reference, attributes, owner, position in self._waiting:
            if (resource := self._catalog.find(reference)) is None:
                raise CompileError(f"Could not find {reference} to override: it is never declared", position)
            self.apply(resource, attributes, owner, position)

    def _outranks(self, definition: ContainerDefinition, other: ContainerDefinition) -> bool:
        parent = getattr(definition, "parent", None)
        base = parent and self._containers.find(parent)
        return definition in self.unrestricted or bool(base and (base is other or self._outranks(base, other)))

    def apply(
        self, resource: Resource, attributes: dict[str, Attribute], owner: ContainerDefinition, position: Position
    ) -> None:
        if owner is not resource.owner and not self._outranks(owner, resource.owner):
            message = (
                f"Only the class that declares {resource.reference}, or a subclass, can override it. A collector can"
            )
            raise CompileError(message, position).within(f"{resource.reference} is declared", resource.position)
        if resource.evaluated:
            message = f"{resource.reference} has already been evaluated, so this override does not reach its body"
            if self._strict:
                raise CompileError(message, position).within(f"{resource.reference} is declared", resource.position)
            self._log("warning", message, position)
        resource.checked = False
        for attribute in attributes.values():
            self._change(resource, attribute)
        if any(
            name in attributes for name in ("alias", "name", *(resource.schema.namevars if resource.schema else ()))
        ):
            self._catalog.renamed.append(resource)

    def _change(self, resource: Resource, new: Attribute) -> None:
        if old := resource.attributes.get(new.name):
            layers = resource.container.default_layers(resource.type)
            defaults = [layer[new.name].value for layer in layers if new.name in layer]
            if any(ruby_equal(new.value, default) for default in defaults):
                return
            defaulted = new.owner is old.owner and any(ruby_equal(old.value, default) for default in defaults)
            if not defaulted and not self._outranks(new.owner, old.owner):
                message = f"'{new.name}' is already set on {resource.reference}. A subclass or collector can change it"
                raise CompileError(message, new.position).within("first set", old.position)
            if new.append:
                new = Attribute(
                    new.name,
                    flatten([old.value, new.value]),
                    new.owner,
                    new.position,
                    origin=f"{new.origin}, appending",
                )
        resource.set(new)
