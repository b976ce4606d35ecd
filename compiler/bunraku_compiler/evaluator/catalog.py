"""The resources of a compile, by every name that they answer to, and what contains what."""

from collections.abc import Hashable, Mapping

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.values import Value, identity
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.resource import Attribute, Container, Resource
from bunraku_compiler.values.basic import flatten
from bunraku_compiler.values.text import brief


class CatalogBuilder:
    """The catalog while it is being compiled."""

    def __init__(self, max_resources: int) -> None:
        self.resources: list[Resource] = []
        self.by_type: dict[str, list[Resource]] = {}
        self.contents: dict[Resource, dict[Resource, None]] = {}
        self.tags: dict[str, None] = {}
        self.classes: list[str] = []
        self.waiting: list[Resource] = []  # classes and defined types whose bodies have not run
        self.renamed: list[Resource] = []  # by an override, so that their names need claiming again
        self._named: dict[Hashable, Resource] = {}
        self._max_resources = max_resources

    def declare(self, resource: Resource, attributes: Mapping[str, Attribute], container: Container) -> Resource:
        """Adds a resource with its attributes, and the defaults that hold in its container."""
        resource.container, resource.owner = container, container.definition
        resource.set_all(attributes.values())
        for layer in container.default_layers(resource.type):
            for name, attribute in layer.items():
                if name not in resource.attributes:
                    resource.set(attribute)
        if "stage" in resource.attributes and resource.type != "Class" and resource.get("stage") is not None:
            raise CompileError(f"Only a class can have a stage, and {resource.reference} is not one")
        self.add(resource)
        if resource.type not in ("Class", "Stage"):
            self.contain(container.resource, resource)
        if resource.definition:
            self.waiting.append(resource)
        return resource

    def add(self, resource: Resource) -> None:
        if len(self.resources) >= self._max_resources:
            message = f"The catalog passes max_resources ({self._max_resources}). Does a defined type declare itself?"
            raise CompileError(message, resource.position, code="limit")
        self._claim(resource.reference, resource)
        self.resources.append(resource)
        self.by_type.setdefault(resource.type, []).append(resource)
        self.claim_aliases(resource)

    def remove(self, resource: Resource) -> None:
        self.resources.remove(resource)
        self.by_type[resource.type].remove(resource)
        self.contents.pop(resource, None)
        for contents in self.contents.values():
            contents.pop(resource, None)
        self._named = {key: each for key, each in self._named.items() if each is not resource}

    def claim_aliases(self, resource: Resource) -> None:
        if "alias" in resource.attributes:
            for alias in flatten([resource.get("alias")]):
                if alias is not None:
                    self._claim((resource.type, identity(alias)), resource, alias)
        schema = resource.schema
        if schema is None or schema.isomorphic:
            namevars = schema.namevars if schema else ("name",)
            given = {}
            for name in (*namevars, "name"):
                if (name in resource.attributes or name == "title") and (value := resource.get(name)) is not None:
                    given[name] = value
            if given or len(namevars) > 1 or (schema and schema.title_patterns):
                key = _unique_key(schema, resource.title_attributes() | given)
                if any(part is not None for part in key):
                    self._claim((resource.type, *map(identity, key)), resource, key[0] if len(key) == 1 else key)

    def _claim(self, key: Hashable, resource: Resource, alias: object = None) -> None:
        other = self._named.setdefault(key, resource)
        if other is resource:
            return
        if alias is None and other.reference == resource.reference:
            message = f"Duplicate declaration: {resource.reference} is already declared"
        else:
            name = resource.title if alias is None else alias
            message = f"Duplicate declaration: {resource.reference} and {other.reference} are both {brief(name)}"
        error = CompileError(message, resource.position, code="duplicate_declaration")
        if other.type == "Class":
            error.message += ". A class can be declared with parameters only once, and before any include"
        raise error.within(f"first declared in {other.container.resource.reference}", other.position)

    def find(self, reference: Reference) -> Resource | None:
        found = self._named.get(reference)
        if found is None and (kin := self.by_type.get(reference.type)) and (schema := kin[0].schema):
            parts = schema.parse_title(reference.title)
            found = (parts and self._named.get((reference.type, *map(identity, _unique_key(schema, parts))))) or None
        return found

    def contain(self, container: Resource, resource: Resource) -> None:
        self.contents.setdefault(container, {})[resource] = None


def _unique_key(schema: TypeSchema | None, attributes: Mapping[str, Value]) -> list[Value]:
    namevars = schema.namevars if schema else ("name",)
    if len(namevars) == 1:
        return [attributes.get(namevars[0], attributes.get("name"))]
    return [attributes.get(name) for name in sorted(namevars)]
