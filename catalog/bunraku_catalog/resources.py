"""A catalog as an agent works on it: decoded resources, what holds each, and every name that each goes by."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bunraku_catalog.errors import BunrakuError, Location
from bunraku_catalog.paths import clean_path
from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import REQUISITES, TypeSchema
from bunraku_catalog.types import known_schema
from bunraku_catalog.values import Sensitive, Value, flattened
from bunraku_catalog.wire import WireCatalog, WireResource, from_wire


@dataclass(slots=True, eq=False)
class Resource:
    reference: Reference
    # Secrets are wrapped in Sensitive, whole or nested.
    parameters: dict[str, Value]
    tags: Sequence[str] = ()
    location: Location | None = None
    # A class, a stage, a node or an instance of a defined type.
    is_container: bool = False
    containers: list["Resource"] = field(default_factory=list)
    # Those that Puppet's relationships cannot express, each with the addresses of its targets.
    requisites: dict[str, list[str]] | None = None
    # Set for a type that a module brings.
    own_schema: TypeSchema | None = None
    # Whether the agent's own provider applies it, even if a module defines its type.
    always_native: bool = False
    # The type's name in lower case.
    type: str = field(init=False)
    _title_attributes: tuple[TypeSchema, dict[str, str]] | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        self.type = self.reference.type.lower()

    def __str__(self) -> str:
        return str(self.reference)

    @property
    def schema(self) -> TypeSchema | None:
        return None if self.is_container else self.own_schema or known_schema(self.type)

    def attributes(self) -> dict[str, Value]:
        """The parameters, with what the title and `name` stand for filled in."""
        given = {name: value for name, value in self.parameters.items() if value is not None}
        if schema := self.schema:
            if "name" in given and "name" not in schema.namevars:
                given.setdefault(schema.namevars[0], given.pop("name"))
            if self._title_attributes is None or self._title_attributes[0] is not schema:
                self._title_attributes = schema, schema.parse_title(self.reference.title) or {}
            return self._title_attributes[1] | given
        return given

    @property
    def name(self) -> str:
        """What the resource manages: its namevar, or the title while that is not plain text."""
        schema = self.schema
        namevar = schema.namevars[0] if schema and "name" not in schema.namevars else "name"
        name = self.attributes().get(namevar)
        name = name.value if isinstance(name, Sensitive) else name
        name = name if isinstance(name, str) else self.reference.title
        return clean_path(name) if schema and schema.named_by_path else name

    def containment_path(self) -> list[str]:
        path, holder = [], self
        for _ in range(200):  # Classes can contain each other.
            reference = holder.reference
            path.append(reference.title[:1].upper() + reference.title[1:] if holder.type == "class" else str(reference))
            if not holder.containers:
                break
            holder = holder.containers[0]
        return path[::-1]

    def problem(self, message: str) -> str:
        return f"{self}: {message}" + (f" ({self.location})" if self.location else "")


class Catalog:
    def __init__(self, resources: Iterable[Resource]) -> None:
        self.resources = list(resources)
        self.by_type: dict[str, list[Resource]] = defaultdict(list)
        self._titles: dict[Reference, Resource] = {}
        self._aliases: dict[Reference, Resource] = {}
        for resource in self.resources:
            self.index(resource)

    @classmethod
    def from_wire(cls, wire: WireCatalog) -> "Catalog":
        holders = {edge["source"] for edge in wire["edges"]}
        listed = {f"{each['type']}[{each['title']}]": each for each in wire["resources"]}
        decoded = {address: _decode(each, address in holders) for address, each in listed.items()}
        for edge in wire["edges"]:
            if edge["source"] in decoded and edge["target"] in decoded:
                decoded[edge["target"]].containers.append(decoded[edge["source"]])
        return cls(decoded.values())

    def index(self, resource: Resource) -> None:
        """Makes a resource known by its names. Its place in `resources` is the caller's to choose."""
        self._titles[resource.reference] = resource
        if not resource.is_container:
            self.by_type[resource.type].append(resource)
        self.learn_names(resource)

    def learn_names(self, resource: Resource) -> None:
        """Its aliases and its real name, which may have been deferred until now."""
        kind, schema = resource.reference.type, resource.schema
        for alias in flattened(resource.parameters.get("alias")):
            self._aliases[Reference(kind, str(alias))] = resource
        if resource.type != "class" and (schema is None or schema.isomorphic):
            rival = self._aliases.setdefault(Reference(kind, resource.name), resource)
            if rival is not resource and kind == "File" and not resource.is_container:
                raise BunrakuError(resource.problem(f"{rival} manages the same path"))

    def add_alias(self, resource: Resource, name: str) -> None:
        self._aliases.setdefault(Reference(resource.reference.type, name), resource)

    def find(self, reference: Reference) -> Resource | None:
        found = self._titles.get(reference) or self._aliases.get(reference)
        if found is None and (schema := known_schema(reference.type.lower())) and schema.named_by_path:
            return self._aliases.get(Reference(reference.type, clean_path(reference.title)))
        return found


def _decode(wire: WireResource, holds_others: bool) -> Resource:
    parameters = {name: from_wire(value) for name, value in wire.get("parameters", {}).items()}
    for name in parameters.keys() & wire.get("sensitive_parameters", ()):
        parameters[name] = Sensitive(parameters[name])
    kind, type_name = wire.get("kind"), wire["type"]
    return Resource(
        Reference.of(type_name, wire["title"]),
        parameters,
        wire["tags"],
        Location(wire["file"], wire.get("line") or 0) if wire.get("file") else None,
        holds_others or kind == "defined_type" or type_name in ("Class", "Stage", "Node") or "::" in type_name,
        requisites=parameters.pop(REQUISITES, None),
    )
