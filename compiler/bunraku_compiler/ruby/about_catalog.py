"""Answers what Ruby code asks of the catalog and its resources, and makes the changes that it asks for."""

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import RELATIONSHIPS
from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.references import EntryType, as_passed
from bunraku_compiler.errors import locate
from bunraku_compiler.evaluator.declaring import add_class, declare
from bunraku_compiler.evaluator.resource import Attribute, Resource, tags_for
from bunraku_compiler.evaluator.state import Call, Scope, step
from bunraku_compiler.loading.config_version import catalog_version
from bunraku_compiler.ruby.errors import misused
from bunraku_compiler.ruby.session import Session
from bunraku_compiler.values.basic import flatten

_ORIGIN = "Ruby function"


def answer(session: Session, call: Call, question: str, arguments: list[Value]) -> Value:
    compilation = call.compilation
    catalog = compilation.catalog
    match question, arguments:
        case "find", [kind, title]:
            return catalog.find(Reference.of(kind, title))
        case "resources", []:
            return list(catalog.resources)
        case "classes", []:
            return list(catalog.classes)
        case "add classes", [names]:
            return catalog.classes.extend(names)
        case "tags", []:
            return list(catalog.tags)
        case "tag", [tags]:
            for tag in tags:
                catalog.tags |= tags_for(tag)
            return None
        case "version", []:
            call.inputs.volatile("the catalog's version")
            return catalog_version(compilation.codebase)
        case "container", [EntryType() as entry]:
            resource = catalog.find(entry.reference)
            return next((each for each, contents in catalog.contents.items() if resource in contents), None)
        case "contents", [EntryType() as entry]:
            resource = catalog.find(entry.reference)
            return list(catalog.contents.get(resource, ())) if resource else []
        case "remove", [EntryType() as entry]:
            if resource := catalog.find(entry.reference):
                catalog.remove(resource)
                resource.evaluated = True  # so that a defined type's body never runs
            return None
        case "declare", [Scope() as scope, kind, title, parameters, form]:
            [entry] = declare(kind, [title], _attributes(parameters, scope), scope, call.position, form)
            resource = catalog.find(entry.reference)
            return resource and session.exchange.number_of(resource)
        case "declare classes", [Scope() as scope, dict() as classes, lazily]:
            for name, parameters in classes.items():
                given = _attributes(parameters, scope) if parameters else None
                add_class(str(name), given, scope, call.position, lazily)
            return None
    raise misused("catalog", question)


def _attributes(parameters: dict[Value, Value], scope: Scope) -> dict[str, Attribute]:
    owner = scope.container.definition
    return {str(name): Attribute(str(name), value, owner, None, origin=_ORIGIN) for name, value in parameters.items()}


def answer_for_resource(session: Session, call: Call, question: str, arguments: list[Value]) -> Value:
    resource = session.exchange.resources[arguments[0]]
    match question, arguments[1:]:
        case "parameters", []:
            return _parameters(resource)
        case "settings", []:
            return _own_settings(call) if resource is call.scope.container.resource else _settings(call, resource)
        case "set", [name, value]:
            resource.checked = False
            return resource.set(Attribute(name, value, resource.owner, call.position, origin=_ORIGIN))
        case "unset", [name]:
            attribute = resource.attributes.pop(name, None)
            return attribute and attribute.value
        case "tags", []:
            return list(resource.tags)
        case "tag", [tags]:
            call.compilation.secrets.tags += tags
            return resource.add_tags(tags)
        case "tagged?", [tag]:
            return resource.is_tagged(tag)
        case "virtual?", []:
            return resource.virtual
        case "virtual", [virtual]:
            resource.virtual = virtual
            return None
        case "exported?", []:
            return resource.exported
        case "evaluated?", []:
            return resource.evaluated
        case "place", []:
            return list(locate(resource.position)[:2]) if resource.position else []
        case "frame", []:
            return call.compilation.scopes[resource.container]
    raise misused("resource", question)


@step
def _own_settings(call: Call) -> dict[str, Value]:
    return _settings(call, call.scope.container.resource)


def _settings(call: Call, resource: Resource) -> dict[str, Value]:
    call.compilation.spoil_journal()
    return {name: _setting(name, value) for name, value in _parameters(resource).items() if value is not None}


def _parameters(resource: Resource) -> dict[str, Value]:
    return {name: as_passed(attribute.value) for name, attribute in resource.attributes.items()}


def _setting(name: str, value: object) -> Value:
    if name in RELATIONSHIPS and type(value) is list:
        return [item for item in flatten(value) if item is not None]
    return value
