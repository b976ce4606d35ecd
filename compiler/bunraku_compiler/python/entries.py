"""Turning a verb and its arguments into resources of the compile, and changing them afterwards."""

from types import FunctionType
from typing import Any

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.types import CALL_TYPE
from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator import declaring
from bunraku_compiler.evaluator.resource import Attribute, Resource
from bunraku_compiler.python.expansion import Each, expand
from bunraku_compiler.python.resolving import find
from bunraku_compiler.python.session import Amendment, Body, Session, StateEntry
from bunraku_compiler.python.targets import REQUISITE_WORDS, Address, Link, Target, targets_of
from bunraku_compiler.python.verbs import CALLS, has_own, implied_by
from bunraku_compiler.syntax.definitions import ContainerDefinition
from bunraku_compiler.syntax.resources import Form

_EXPANSIONS = ("count", "for_each")
_NAMELESS = ("notify", "anchor", CALL_TYPE.name)
_FORMS: dict[str, Form] = {"virtual": "@", "exported": "@@"}


def add_link(body: Body, word: str, carrier: Address, targets: tuple[Target, ...], extending: bool = False) -> None:
    link = Link(word, carrier, targets, body.here(), None if extending else body.scope.container)
    body.links.append(link)
    body.session.links.append(link)


def declare(body: Body, address: Address, verb: str, arguments: dict[str, Any], anonymous: bool) -> None:
    session, position = body.session, body.here()
    assert address.type is not None
    if (entry := session.entries.get((address.type, address.id))) is None:
        if address.key is not None:
            raise CompileError(f"{address} is an instance of nothing: declare it with count or for_each first")
        _create(body, address, verb, arguments, anonymous, position)
        return
    if entry.body.scope.container is not body.scope.container:
        message = f"{address} is already declared in {entry.body.scope.container.resource.reference}"
        raise CompileError(f"{message}. To change it, use extend()").within("first declared", entry.position)
    if entry.verb != verb:
        message = f"{address} is already '{entry.verb}', and cannot also be '{verb}'"
        raise CompileError(message).within("first declared", entry.position)
    arguments = _without_requisites(body, address, entry.kind, arguments, entry.expansion, extending=False)
    _amend(Amendment(address, verb, arguments, body, position), "declaration")
    if address.key is None:
        entry.arguments |= arguments
    else:
        body.amendments.append(Amendment(address, verb, arguments, body, position))


def extend(body: Body, address: Address, verb: str, arguments: dict[str, Any]) -> None:
    kind = _kind(body.session, address, verb)
    arguments = _without_requisites(body, address, kind, arguments, None, extending=True)
    body.amendments.append(amendment := Amendment(address, verb, arguments, body, body.here()))
    body.session.amendments.append(amendment)
    settle_amendments(body.session)


def settle_amendments(session: Session) -> None:
    """Applies those whose resources are declared by now."""
    ready = [each for each in session.amendments if find(each.address, session) is not None]
    session.amendments = [each for each in session.amendments if find(each.address, session) is None]
    for amendment in ready:
        try:
            with session.running(amendment.body.scope):
                _amend(amendment, "extend")
        except CompileError as error:
            raise error.at(amendment.position) from None


def _kind(session: Session, address: Address, verb: str) -> TypeSchema | ContainerDefinition:
    loader = session.compilation.loader
    if address.type == "class":
        return loader.containers.required_class(address.id)
    return CALL_TYPE if address.type == "exec" and verb in CALLS else loader.resource_types.required(str(address.type))


def _options(kind: TypeSchema | ContainerDefinition, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that are not attributes. A type's own attribute of such a name stays its own."""
    return {name: arguments[name] for name in (*_EXPANSIONS, *_FORMS) if name in arguments and not has_own(kind, name)}


def _without_requisites(
    body: Body,
    address: Address,
    kind: TypeSchema | ContainerDefinition,
    arguments: dict[str, Any],
    expansion: list[Each] | None,
    extending: bool,
) -> dict[str, Any]:
    words = [name for name in arguments if name in REQUISITE_WORDS and not has_own(kind, name)]
    for word in words:
        if isinstance(given := arguments[word], FunctionType) and expansion is not None:
            for each in (each for each in expansion if address.key in (None, each.key)):
                add_link(body, word, address._replace(key=each.key), tuple(targets_of(given(each))))
        elif given is not None:
            add_link(body, word, address, tuple(targets_of(given)), extending)
    return {name: value for name, value in arguments.items() if name not in words}


def _create(
    body: Body, address: Address, verb: str, arguments: dict[str, Any], anonymous: bool, position: Position | None
) -> None:
    session, compilation = body.session, body.session.compilation
    kind = _kind(session, address, verb)
    options = _options(kind, arguments)
    words, forms = [each for each in _EXPANSIONS if each in options], [each for each in _FORMS if options.get(each)]
    if len(words) > 1 or len(forms) > 1:
        raise CompileError(f"Give {' or '.join(words if len(words) > 1 else forms)}, not both")
    if words and address.type == "class":
        raise CompileError(f"A class exists once, so it takes no {words[0]}. A defined type does")
    expansion = expand(words[0], options[words[0]], compilation.settings.max_resources) if words else None
    arguments = _without_requisites(body, address, kind, arguments, expansion, extending=False)
    chain = body.entries[body.ordered_from :] if body.ordered else []
    earlier = next((each for each in reversed(chain) if each.instances), None)
    entry = StateEntry(address, verb, kind, body, position, arguments, expansion)
    attributes = {name: value for name, value in arguments.items() if name not in options}
    # A title that was made up here must not become the name of a file, a user or a command.
    if (
        isinstance(kind, TypeSchema)
        and kind.name not in _NAMELESS
        and not {"name", kind.namevars[0]} & attributes.keys()
    ):
        if words == ["for_each"]:
            attributes["name"] = lambda each: each.key
        elif words or anonymous:
            raise CompileError(f"This {kind.name} needs a name, since its title is made up. Give name=")
    session.entries[str(address.type), address.id] = entry
    body.entries.append(entry)
    for each in [None] if expansion is None else expansion:
        title = address._replace(key=None if each is None else each.key).title
        body.flow.give_if_quoting(title)
        values = _attributes(Amendment(address, verb, attributes, body, position), kind, each, "declaration")
        form = _FORMS[forms[0]] if forms else ""
        if kind is CALL_TYPE:
            resource = Resource(Reference.of(kind.name, title), kind, position, form)
            compilation.catalog.declare(resource, values, body.scope.container)
        else:
            (declared,) = declaring.declare(str(address.type), [title], values, body.scope, position, form)
            resource = compilation.catalog.find(declared.reference)  # type: ignore[assignment]
        entry.instances[None if each is None else each.key] = resource
    if earlier:
        add_link(body, "require", address, (earlier.address,))


def _attributes(
    given: Amendment, kind: TypeSchema | ContainerDefinition, each: Each | None, origin: str
) -> dict[str, Attribute]:
    address, verb, arguments, body, position = given
    stated: dict[str, Value] = {}
    for name, value in arguments.items():
        if isinstance(value, FunctionType) and each is None:
            raise CompileError(f"'{name}' is a function, which only count and for_each call")
        stated[name] = body.session.inward(value(each) if isinstance(value, FunctionType) else value)
    implied = implied_by(verb, str(address.type), kind)
    if address.type == "package" and verb == "installed" and "version" in stated:
        implied["ensure"] = stated.pop("version") or "installed"
    for name in implied.keys() & stated.keys():
        raise CompileError(f"The verb '{verb}' sets '{name}'. To give it yourself, use declared()")
    if isinstance(kind, TypeSchema) and kind.namevars[0] != "name" and {"name", kind.namevars[0]} <= stated.keys():
        raise CompileError(f"The name of this {kind.name} is its '{kind.namevars[0]}'. Give one of the two")
    if address.type == "file" and type(stated.get("mode")) is int:
        raise CompileError("A mode is a string, such as '0644'")
    if address.type == "exec" and verb in ("run", "wait") and "provider" not in stated:
        command = stated.get("command", stated.get("name"))
        if type(getattr(command, "value", command)) is not list and (command or origin == "declaration"):
            implied["provider"] = "shell"
    owner = body.scope.container.definition
    return {
        name: Attribute(name, value, owner, position, origin=origin if name in stated else "verb")
        for name, value in (implied | stated).items()
    }


def _amend(amendment: Amendment, origin: str) -> None:
    address, verb, arguments, body, position = amendment
    session = body.session
    entry, kind = session.entries.get((str(address.type), address.id)), _kind(session, address, verb)
    for word in _options(kind, arguments):
        raise CompileError(f"'{word}' can be given only where {address} is first declared")
    if entry and (entry.ran or entry.kind is not kind):
        raise CompileError(f"{address} has already run" if entry.ran else f"{address} cannot become a '{verb}'")
    if (resources := find(address, session)) is None:
        raise CompileError(f"There is no instance {address}")
    instances = {entry.instances[each.key]: each for each in entry.expansion or ()} if entry else {}
    for resource in resources:
        if resource.evaluated:
            raise CompileError(f"{resource.reference} has already been evaluated, so this would not reach its body")
        changes = _attributes(amendment, kind, instances.get(resource), origin)
        if origin == "declaration" and {"name", "command"}.isdisjoint(arguments):
            changes = {name: each for name, each in changes.items() if each.origin != "verb" or "version" in arguments}
        elif origin == "extend" and verb in ("run", "call"):
            changes.setdefault("refreshonly", Attribute("refreshonly", None, resource.owner, position, origin="verb"))
        _respect_earlier(amendment, resource, changes)
        for attribute in changes.values():
            attribute.owner = resource.owner
            resource.set(attribute)
        resource.checked = False
        session.compilation.catalog.renamed.append(resource)


def _respect_earlier(amendment: Amendment, resource: Resource, changes: dict[str, Attribute]) -> None:
    """What a verb only implies does not undo what was stated, and does not outlast its reason."""
    address, verb, arguments, _, position = amendment
    if address.type == "package" and verb == "installed" and "version" not in arguments:
        if resource.get("ensure") not in (None, "latest", "absent", "purged"):
            changes.pop("ensure", None)
    elif address.type == "exec" and verb in ("run", "wait") and "provider" not in arguments:
        provider = resource.attributes.get("provider")
        if provider and provider.origin in ("declaration", "extend"):
            changes.pop("provider", None)
        elif provider and provider.origin == "verb" and not {"name", "command"}.isdisjoint(arguments):
            changes.setdefault("provider", Attribute("provider", None, resource.owner, position, origin="verb"))
