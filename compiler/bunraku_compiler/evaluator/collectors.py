"""Collectors and `realize`. They are run in rounds, until they find nothing new."""

from functools import partial
from typing import NamedTuple

from bunraku_catalog.references import Reference, capitalized
from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.values import Sensitive, Value
from bunraku_catalog.wire import Json
from bunraku_compiler.datatypes.references import EntryType
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.catalog import CatalogBuilder
from bunraku_compiler.evaluator.overrides import Overrides
from bunraku_compiler.evaluator.resource import Attribute, Container, Resource
from bunraku_compiler.evaluator.rich_data import decode, encode
from bunraku_compiler.evaluator.secret_marks import restore_secrets
from bunraku_compiler.evaluator.secrets import Secrets
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.request import Export
from bunraku_compiler.syntax.definitions import ContainerDefinition
from bunraku_compiler.values.comparison import equal
from bunraku_compiler.values.text import to_text


class Query(NamedTuple):
    """Two queries joined by `and` or `or`, or an attribute's name compared with a value."""

    operator: str
    left: Value
    right: Value

    def selects(self, resource: Resource) -> bool:
        operator, left, right = self
        if operator == "and":
            return bool(left.selects(resource) and right.selects(resource))
        if operator == "or":
            return bool(left.selects(resource) or right.selects(resource))
        if operator == "!=":
            return not equal(resource.get(left), right)
        if left == "tag":
            if type(right) is str:
                return resource.is_tagged(right.lower())
            return any(resource.is_tagged(to_text(tag).lower()) for tag in (right if type(right) is list else [right]))
        value = resource.get(left)
        return any(equal(item, right) for item in value) if type(value) is list else equal(value, right)

    def for_store(self) -> Json:
        operator, left, right = self
        if operator in ("and", "or"):
            return [operator, left.for_store(), right.for_store()]
        test = ["=", left if left in ("tag", "title") else ["parameter", left], encode(right)]
        return test if operator == "==" else ["not", test]


class Collector:
    """`Type <| query |>`, or `Type <<| query |>>` for exported resources."""

    def __init__(
        self,
        kind: TypeSchema | ContainerDefinition,
        exported: bool,
        query: Query | None,
        attributes: dict[str, Attribute],
        container: Container,
        position: Position,
    ) -> None:
        self.collected: dict[Resource, None] = {}
        # What stands in for it on the left of an arrow, if it finds nothing in the middle of a chain.
        self.stand_in: list[Collector | EntryType] = []
        self.position = position
        self._kind = kind
        self._type = capitalized(kind.name)
        self._exported = exported
        self._query = query
        self._attributes = attributes
        self._container = container
        self._imported = False

    def __str__(self) -> str:
        return f"{self._type} collector"

    def run(self, collectors: "Collectors") -> bool:
        """Whether it found anything new."""
        found = [
            resource
            for resource in collectors.catalog.by_type.get(self._type, ())
            if resource not in self.collected
            and (resource.exported or not self._exported)
            and (self._query is None or self._query.selects(resource))
        ]
        if self._exported and not self._imported:
            self._imported = True
            found += filter(None, [self._import(export, collectors) for export in self._exports(collectors)])
        for resource in found:
            resource.virtual = False
            self.collected[resource] = None
            if self._attributes:
                self._override(resource, collectors)
        return bool(found)

    def _override(self, resource: Resource, collectors: "Collectors") -> None:
        # As in Puppet, the defaults that hold where the collector stands come along with its attributes.
        attributes = dict(self._attributes)
        for layer in self._container.default_layers(self._type):
            attributes = attributes | {name: each for name, each in layer.items() if name not in attributes}
        collectors.overrides.unrestricted.add(self._container.definition)
        collectors.overrides.apply(resource, attributes, self._container.definition, self.position)

    def _exports(self, collectors: "Collectors") -> list[Export]:
        query = [
            "and",
            ["=", "type", self._type],
            ["=", "exported", True],
            ["not", ["=", "certname", collectors.certname]],
        ]
        return list(collectors.inputs.exports([*query, self._query.for_store()] if self._query else query))

    def _import(self, export: Export, collectors: "Collectors") -> Resource | None:
        certname, stored = export
        restored = partial(restore_secrets, listed=stored.get("secrets", ()), secrets=collectors.secrets)
        reference = Reference(self._type, restored(stored["title"]))
        if existing := collectors.catalog.find(reference):
            if (existing.exporter, existing.title) == (certname, stored["title"]):
                return None
            other = f"and also by {existing.exporter}" if existing.exporter else "and this node declares it too"
            error = CompileError(
                f"Duplicate resource: {reference} is exported by {certname}, {other}",
                self.position,
                code="duplicate_declaration",
            )
            raise error if existing.exporter else error.within("declared", existing.position)
        secret, owner = stored.get("sensitive_parameters", ()), self._container.definition
        attributes = {
            name: Attribute(name, restored(Sensitive(decode(data)) if name in secret else decode(data)), owner, None)
            for name, data in stored.get("parameters", {}).items()
        }
        if not isinstance(self._kind, TypeSchema):
            # A catalog holds parameters' names in lower case.
            spelled = {name.lower(): name for name in self._kind.parameters}
            for attribute in attributes.values():
                attribute.name = spelled.get(attribute.name, attribute.name)
        resource = Resource(reference, self._kind, self.position)
        resource.exporter = certname
        try:
            return collectors.catalog.declare(resource, attributes, self._container)
        except CompileError as error:
            raise error.within(f"in {reference}, exported by {certname}") from None


class Realization:
    """A call of `realize`, with the resources that it has not found yet."""

    def __init__(self, references: list[Reference], position: Position | None) -> None:
        self.waiting = references
        self.position = position

    def run(self, collectors: "Collectors") -> bool:
        found = {reference: collectors.catalog.find(reference) for reference in self.waiting}
        self.waiting = [reference for reference, resource in found.items() if resource is None]
        for resource in filter(None, found.values()):
            resource.virtual = False
        return len(self.waiting) < len(found)


class Collectors:
    """The collectors and realizations of one compile, and what they work on."""

    def __init__(
        self, catalog: CatalogBuilder, overrides: Overrides, inputs: Inputs, secrets: Secrets, certname: str
    ) -> None:
        self.catalog = catalog
        self.overrides = overrides
        self.inputs = inputs
        self.secrets = secrets
        self.certname = certname
        self._all: list[Collector | Realization] = []

    def add(self, collector: Collector | Realization) -> None:
        self._all.append(collector)

    def run(self) -> bool:
        """Runs each of them once, and says whether any found something new."""
        found = [collector.run(self) for collector in self._all]
        return any(found)

    def check_realized(self) -> None:
        for collector in self._all:
            if isinstance(collector, Realization) and collector.waiting:
                names = ", ".join(map(str, collector.waiting))
                raise CompileError(f"Failed to realize {names}: it is never declared", collector.position)
