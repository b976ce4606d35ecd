"""What runs on the node as Python: `cmd.call`, and a declaration that is called."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bunraku_catalog.schemas import RELATIONSHIPS
from bunraku_catalog.wire import WireResource
from bunraku_compiler.errors import CompileError, locate
from bunraku_compiler.evaluator.resource import Resource
from bunraku_compiler.evaluator.rich_data import encode
from bunraku_compiler.python.resolving import required
from bunraku_compiler.python.session import Body, StateEntry
from bunraku_compiler.python.targets import Address
from bunraku_compiler.python.uses import settle_uses

_ONLY_APPLY = "works only under `bunraku apply`, and not when it saves a plan"


@dataclass(frozen=True)
class Result:
    """What came of calling a declaration."""

    # False under noop. The declaration then stays in the catalog, where its changes are predicted.
    ran: bool
    changed: bool = False
    failed: bool = False
    messages: tuple[str, ...] = ()


def call_attributes(
    body: Body, function: Callable[..., object] | str, arguments: Sequence[object], keywords: Mapping[str, object]
) -> dict[str, Any]:
    session, scope = body.session, body.scope
    compilation = session.compilation
    if isinstance(function, str):
        if not compilation.codebase.plugins.python_file("functions", function):
            raise CompileError(f"No module has a Python function '{function}' in lib/bunraku/functions")
        if keywords:
            raise CompileError(f"The function {function} takes its arguments by position")
        return {"function": function, "arguments": list(arguments)}
    if not callable(function):
        raise CompileError("cmd.call takes a callable, or the name of a module's Python function")
    if (host := compilation.codebase.host) is None:
        raise CompileError(f"cmd.call of a callable {_ONLY_APPLY}. Name a module's function, as in 'shop::migrate'")

    def call() -> object:
        with compilation.guarded(), session.running(scope, "The catalog is complete when cmd.call runs"):
            said = len(compilation.logs)
            try:
                return function(*arguments, **keywords)
            finally:
                for entry in compilation.concealed_logs(said):
                    host.say(entry)

    return {"callable": host.keep(call)}


def run_now(body: Body, address: Address, check: bool) -> Result:
    session = body.session
    if (host := session.compilation.codebase.host) is None:
        raise CompileError(f"Calling a declaration would change the machine that compiles. It {_ONLY_APPLY}")
    entries = [
        each for each in body.entries if each.address.id == address.id and address.type in (None, each.address.type)
    ]
    if not entries or address.key is not None:
        raise CompileError(f"Only a whole declaration of this body can be called, and {address} is not one")
    resources = [resource for entry in entries for resource in _ready(entry, body)]
    if (statuses := host.apply([_wire(each) for each in resources])) is None:
        return Result(ran=False)
    for entry in entries:
        entry.ran = True
        for resource in entry.instances.values():
            session.compilation.catalog.remove(resource)
    messages = tuple(event.message for status in statuses for event in status.events)
    result = Result(True, any(each.changed for each in statuses), any(each.failed for each in statuses), messages)
    if result.failed and check:
        raise CompileError(f"{address} failed: {'; '.join(messages)}")
    for entry in entries:
        entry.failed = result.failed
    return result


def _ready(entry: StateEntry, body: Body) -> list[Resource]:
    session, resources = body.session, list(entry.instances.values())
    if entry.ran:
        raise CompileError(f"{entry.address} has already run")
    if any(each.definition or each.virtual for each in resources):
        raise CompileError(f"{entry.address} cannot be called: it is a class, a defined type, virtual or exported")
    links = [each for each in session.links if each.carrier[:2] == entry.address[:2]]
    settle_uses(session, links, final=True)
    done = {
        each
        for other in session.entries.values()
        if other.ran and not other.failed
        for each in other.instances.values()
    }
    unmet = [name for each in resources for name in RELATIONSHIPS if each.get(name)]
    for link in (each for each in links if each.kind != "use" and each.word != "require_in"):
        if link.word != "require" or not all(done.issuperset(required(each, link, session)) for each in link.targets):
            unmet.append(link.word)
    if unmet:
        message = f"{entry.address} cannot be called with its '{unmet[0]}'"
        raise CompileError(f"{message}: it can only require what has already been called, and succeeded")
    return resources


def _wire(resource: Resource) -> WireResource:
    parameters = {name: encode(each.value) for name, each in resource.attributes.items() if each.value is not None}
    tags, holder = dict(resource.tags), resource
    while holder is not holder.container.resource:
        holder = holder.container.resource
        tags |= holder.tags
        for name in ("noop", "loglevel", "schedule"):
            if holder.get(name) is not None:
                parameters.setdefault(name, encode(holder.get(name)))
    wire = WireResource(
        type=resource.type, title=resource.title, tags=list(tags), exported=False, parameters=parameters
    )
    if resource.position:
        wire["file"], wire["line"], _ = locate(resource.position)
    return wire
