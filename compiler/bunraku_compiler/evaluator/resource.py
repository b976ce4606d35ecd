"""A resource while it is being compiled, its attributes, and what contains it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import METAPARAMETERS, TypeSchema
from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, Position, did_you_mean
from bunraku_compiler.loading.resource_types import ResourceTypes
from bunraku_compiler.syntax.definitions import ContainerDefinition
from bunraku_compiler.syntax.resources import Form
from bunraku_compiler.values.basic import flatten
from bunraku_compiler.values.text import to_text

_TAG = re.compile(r"\w[\w:.-]*\n?")


@lru_cache(maxsize=16384)
def tags_for(text: str) -> dict[str, None]:
    """A tag and its parts, as an ordered set. It is empty if the text cannot be a tag."""
    text = text.lower()
    return (
        dict.fromkeys([text, *text.rstrip(":").split("::")] if "::" in text else [text]) if _TAG.fullmatch(text) else {}
    )


class Attribute:
    """A parameter's value, and where it was set.

    One body's titles share these, as they do in Puppet: an arrow appends to a `before` array for them all.
    """

    __slots__ = ("append", "name", "origin", "owner", "position", "value")

    def __init__(
        self,
        name: str,
        value: Value,
        owner: ContainerDefinition,
        position: Position | None,
        append: bool = False,
        origin: str = "declaration",
    ) -> None:
        self.name = name
        self.value = list(value) if type(value) is list and name in ("before", "notify") else value
        self.owner = owner
        self.position = position
        self.append = append
        self.origin = origin  # what set it, in the words of an explanation


class Container:
    """A class, defined type or node that is being run, or has been."""

    __slots__ = ("declarer", "defaults", "definition", "enclosing", "inherited", "resource", "resource_types")

    # The node or Class[main], whose variables the classes and defined types that are declared here can see.
    enclosing: "Container"

    def __init__(
        self,
        resource: "Resource",
        definition: ContainerDefinition,
        declarer: "Container | None",
        resource_types: ResourceTypes,
    ) -> None:
        self.resource = resource
        self.definition = definition
        self.declarer = declarer
        self.resource_types = resource_types
        self.inherited: Container | None = None
        self.defaults: dict[str, dict[str, Attribute]] = {}

    def set_defaults(self, type_name: str, attributes: dict[str, Attribute]) -> None:
        known = self.defaults.setdefault(type_name, {})
        for name, attribute in attributes.items():
            if name in known:
                message = f"The default for {type_name} {{ {name} }} is already set, and cannot be set again"
                raise CompileError(message, attribute.position).within("first set", known[name].position)
            known[name] = attribute

    def default_layers(self, type_name: str) -> list[dict[str, Attribute]]:
        """Nearest first. Defaults follow the chain of declarers, where variables do not."""
        layers = []
        container: Container | None = self
        while container is not None:
            if type_name in container.defaults:
                layers.append(container.defaults[type_name])
            container = container.declarer
        return layers


class Resource:
    """A resource of the catalog, or a class, defined type or node as the catalog lists it."""

    __slots__ = (
        *("_title_parts", "attributes", "checked", "container", "evaluated", "exported", "exporter", "given_title"),
        *("owner", "position", "definition", "reference", "schema", "tags", "title", "type", "virtual"),
    )

    container: Container  # where it was declared
    owner: ContainerDefinition  # who may override it, with its subclasses

    def __init__(
        self, reference: Reference, kind: TypeSchema | ContainerDefinition, position: Position | None, form: Form = ""
    ) -> None:
        self.reference = reference
        self.type, self.title = reference
        # What `$title` is. create_resources() can make it other than a string.
        self.given_title: Value = self.title
        self.schema = kind if isinstance(kind, TypeSchema) else None
        self.definition = None if isinstance(kind, TypeSchema) else kind
        self.position = position
        self.virtual, self.exported = form != "", form == "@@"
        self.attributes: dict[str, Attribute] = {}
        self.tags = tags_for(self.type) | tags_for(self.title)
        self.evaluated = False
        self.checked = False  # whether its present parameters are known to fit their types
        self.exporter: str | None = None
        self._title_parts: dict[str, str] | None = None

    def titled(self, value: object) -> "Resource":
        """A title that is not a string gives no tag, and never equals the resource's name."""
        self.given_title, self.tags = value, dict(tags_for(self.type))
        return self

    def get(self, name: str) -> Value:
        attribute = self.attributes.get(name)
        return self.given_title if name == "title" else attribute and attribute.value

    def accepts(self, name: str) -> bool:
        if self.schema:
            if self.schema.accepts(name):
                return True
            return name in self.container.resource_types.provider_attributes(self.schema.name)
        assert self.definition is not None
        return name in self.definition.parameters or name in METAPARAMETERS or name == "name"

    def set(self, attribute: Attribute) -> None:
        name = attribute.name
        if not self.accepts(name):
            known = self.definition.parameters if self.definition else (self.schema and self.schema.attributes) or ()
            message = (
                f"{self.reference} has no parameter named '{name}'.{did_you_mean(name, [*known, *METAPARAMETERS])}"
            )
            error = CompileError(message, attribute.position or self.position, code="unknown_parameter")
            raise error.within(f"in {self.reference}, declared", self.position) if attribute.position else error
        if name == "tag":
            self.add_tags([attribute.value])
        self.attributes[name] = attribute

    def set_all(self, attributes: Iterable[Attribute]) -> None:
        plain = self.definition.parameters if self.definition else (self.schema and self.schema.attributes) or ()
        for attribute in attributes:
            if attribute.name in plain and attribute.name != "tag":
                self.attributes[attribute.name] = attribute
            else:
                self.set(attribute)

    def add_tags(self, tags: Iterable[Value]) -> None:
        for tag in flatten(tags):
            if tag is not None:
                if not (parts := tags_for(to_text(tag))):
                    raise CompileError(f"Invalid tag '{to_text(tag)}': a tag has letters, digits, _, :, . and - only")
                self.tags |= parts

    def is_tagged(self, tag: str) -> bool:
        """Its own tags count, and those that it will inherit."""
        resource = self
        while tag not in resource.tags:
            if resource is resource.container.resource:
                return False
            resource = resource.container.resource
        return True

    def title_attributes(self) -> dict[str, str]:
        if self.schema is None:
            return {"name": self.title}
        self._title_parts = self._title_parts or self.schema.parse_title(self.title)
        if self._title_parts is None:
            raise CompileError(f"The title of {self.reference} fits none of its type's title patterns", self.position)
        return self._title_parts.copy()

    def ancestry(self) -> list[tuple[str, Position | None]]:
        """The chain of declarations that led here, for an error."""
        chain, resource = [], self
        while resource is not resource.container.resource:
            chain.append((f"in {resource.reference}, declared", resource.position))
            resource = resource.container.resource
        return [(text if position else text.removesuffix(", declared"), position) for text, position in chain]
