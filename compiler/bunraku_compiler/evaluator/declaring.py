"""Adds classes and resources to the catalog, for a manifest and for a function alike."""

from collections.abc import Mapping, Sequence

from bunraku_catalog.references import Reference, capitalized
from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.references import ClassType, EntryType, ResourceType
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.containers import evaluate_container
from bunraku_compiler.evaluator.resource import Attribute, Container, Resource
from bunraku_compiler.evaluator.state import Compilation, Scope
from bunraku_compiler.syntax.definitions import ClassDefinition
from bunraku_compiler.syntax.resources import Form
from bunraku_compiler.values.text import to_text


def add_container(
    compilation: Compilation, resource: Resource, attributes: Mapping[str, Attribute], container: Container
) -> Resource:
    compilation.catalog.declare(resource, attributes, container)
    compilation.catalog.tags |= resource.tags
    return resource


def add_class_resource(
    compilation: Compilation,
    definition: ClassDefinition,
    attributes: Mapping[str, Attribute] | None,
    container: Container,
    position: Position | None,
    children: tuple[ClassDefinition, ...] = (),
) -> Resource:
    """Without attributes, as `include` does it: a class that is already there is left as it is."""
    reference = Reference("Class", capitalized(definition.name))
    if attributes is None and (existing := compilation.catalog.find(reference)):
        return existing
    if definition in children:
        raise CompileError(f"The class {definition.name} inherits from itself", definition.position)
    if definition.parent:
        try:
            parent = compilation.loader.containers.required_class(definition.parent)
        except CompileError as error:
            raise error.within(f"as the parent of {definition.name}", definition.position) from None
        add_class_resource(compilation, parent, None, container, position, (*children, definition))
    resource = add_container(compilation, Resource(reference, definition, position), attributes or {}, container)
    if attributes is None:
        resource.owner = definition
    return resource


def _run_class(compilation: Compilation, resource: Resource) -> None:
    if not resource.evaluated:
        with compilation.deeper(None, resource.position):
            evaluate_container(resource, compilation)


def include_classes(names: Sequence[str], scope: Scope, position: Position | None) -> list[Resource]:
    compilation = scope.compilation
    definitions = [compilation.loader.containers.required_class(name) for name in names if name != "settings"]
    resources = [
        add_class_resource(compilation, definition, None, scope.container, position) for definition in definitions
    ]
    for resource in resources:
        _run_class(compilation, resource)
    return resources


def add_class(
    name: str, given: Mapping[str, Attribute] | None, scope: Scope, position: Position | None, lazily: bool
) -> None:
    """With `lazily`, its body runs in the next round."""
    compilation = scope.compilation
    definition = compilation.loader.containers.required_class(name.lower().removeprefix("::"))
    resource = add_class_resource(compilation, definition, given, scope.container, position)
    if not lazily:
        _run_class(compilation, resource)


def declare(
    type_name: str,
    titles: Sequence[Value],
    attributes: Mapping[str, Attribute],
    scope: Scope,
    position: Position | None,
    form: Form = "",
) -> list[EntryType]:
    compilation = scope.compilation
    if type_name.lower() != "class":
        kind = compilation.loader.resource_types.required(type_name)
        name = capitalized(kind.name)
        declared: list[EntryType] = []
        for title in titles:
            text = title if type(title) is str else compilation.secrets.derived(to_text(title), title)
            resource = Resource(Reference(name, text), kind, position, form)
            compilation.catalog.declare(
                resource if text is title else resource.titled(title), attributes, scope.container
            )
            declared.append(ResourceType(name, text))
        return declared
    if form:
        raise CompileError("A class cannot be virtual or exported")
    definitions = [
        compilation.loader.containers.required_class(to_text(title).lower().removeprefix("::")) for title in titles
    ]
    for definition in definitions:
        _run_class(compilation, add_class_resource(compilation, definition, attributes, scope.container, position))
    return [ClassType("Class", definition.name) for definition in definitions]
