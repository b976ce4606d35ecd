"""Functions that declare things, or ask what has been declared."""

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import TypeType
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.datatypes.references import ClassType, EntryType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.collectors import Realization
from bunraku_compiler.evaluator.declaring import declare, include_classes
from bunraku_compiler.evaluator.relationships import to_reference
from bunraku_compiler.evaluator.resource import Attribute, Resource, tags_for
from bunraku_compiler.evaluator.rich_data import decode, encode
from bunraku_compiler.evaluator.state import Call, step
from bunraku_compiler.functions.registry import function
from bunraku_compiler.syntax.definitions import ClassDefinition
from bunraku_compiler.syntax.resources import Form
from bunraku_compiler.values.basic import MISSING, Symbol, flatten, pairs_of
from bunraku_compiler.values.text import to_text


def _include(call: Call, classes: tuple[Value, ...]) -> tuple[list[Resource], list[ClassType]]:
    names = []
    for given in flatten(classes):
        name = given.title if isinstance(given, EntryType) and given.type_name == "Class" else given
        if type(name) is not str or not name:
            raise CompileError(f"The name of a class is needed here, got {described(given)}")
        names.append(name.lower().removeprefix("::"))
    return include_classes(names, call.scope, call.position), [ClassType("Class", name) for name in names]


@function("include", "Any", repeated="Any")
@step
def include(call: Call, *classes: object) -> list[ClassType]:
    return _include(call, classes)[1]


@function("contain", "Any", repeated="Any")
@step
def contain(call: Call, *classes: object) -> list[ClassType]:
    resources, references = _include(call, classes)
    for resource in resources:
        call.compilation.catalog.contain(call.scope.container.resource, resource)
    return references


@function("require", "Any", repeated="Any")
@step
def require(call: Call, *classes: object) -> list[ClassType]:
    references, resource = _include(call, classes)[1], call.scope.container.resource
    earlier = [each for each in flatten([resource.get("require")]) if each is not None]
    resource.set(Attribute("require", earlier + references, resource.owner, call.position, origin="require()"))
    return references


@function("realize", "Any", repeated="Any", legacy=True)
@step
def realize(call: Call, *references: object) -> None:
    call.compilation.collectors.add(Realization(list(map(to_reference, flatten(references))), call.position))


@function("tag", "Any", repeated="Any", legacy=True)
@step
def tag(call: Call, *tags: object) -> None:
    call.scope.container.resource.add_tags(tags)
    call.compilation.secrets.tags += tags


@function("tagged", "Any", repeated="Any", legacy=True)
@step
def tagged(call: Call, *tags: object) -> bool:
    return all(_is_tagged(to_text(each), call) for each in tags)


def _is_tagged(tag: str, call: Call) -> bool:
    if not tags_for(tag):
        return False
    return tag.lower() in call.compilation.catalog.tags or call.scope.container.resource.is_tagged(tag.lower())


@function(
    "defined", *["Variant[String, Type[CatalogEntry], Type[Type[CatalogEntry]]]"], repeated="Variant[String, Type]"
)
def defined(call: Call, *things: object) -> bool:
    return any(_is_defined(call, thing) for thing in things)


def _is_defined(call: Call, thing: object) -> bool:
    if type(thing) is not str or not thing.startswith("$"):
        return bool(_is_known(call, thing))
    if thing[1:].isdecimal():
        return call.scope.group(int(thing[1:9])) is not None
    return call.scope.lookup(thing[1:]) is not MISSING


@step
def _is_known(call: Call, thing: object) -> bool:
    loader = call.compilation.loader
    if type(thing) is str:
        return thing in ("main", "settings") or bool(
            thing and (loader.resource_types.find(thing) or loader.containers.find(thing.lower().removeprefix("::")))
        )
    entry = thing.inner if isinstance(thing, TypeType) else thing
    if not isinstance(entry, EntryType) or not entry.type_name or (isinstance(entry, ClassType) and not entry.title):
        raise CompileError(f"defined() cannot tell whether {thing} is defined")
    if entry is not thing and isinstance(entry, ClassType):
        return isinstance(loader.containers.find(entry.title or ""), ClassDefinition)
    return bool(
        loader.resource_types.find(entry.type_name)
        if entry.title is None
        else call.compilation.catalog.find(entry.reference)
    )


@function("create_resources", "String", "Hash", optional=["Hash"], legacy=True)
@step
def create_resources(
    call: Call, type_name: str, instances: dict[object, object], defaults: dict[object, object] | None = None
) -> None:
    def attributes(given: object, whose: str) -> dict[str, Attribute]:
        if type(given) is not dict or not all(type(name) in (str, Symbol) for name, _ in pairs_of(given)):
            raise CompileError(f"create_resources(): {whose} must be a Hash of attributes, got {described(given)}")
        return {
            str(name): Attribute(str(name), value, call.scope.container.definition, None)
            for name, value in pairs_of(given)
        }

    form: Form = "@@" if type_name.startswith("@@") else "@" if type_name.startswith("@") else ""
    shared = attributes(defaults or {}, "the defaults")
    for title, given in pairs_of(instances):
        titles = flatten([title])
        merged = shared | attributes(given, f"the entry '{to_text(title)}'")
        declare(type_name[len(form) :], titles, merged, call.scope, call.position, form)


@function("puppetdb_query", "Variant[String[1], Array]")
def puppetdb_query(call: Call, query: str | list[object]) -> object:
    return decode(call.inputs.query(encode(query)))
