"""The functions of `bunraku.dsl`."""

from collections.abc import Callable, Mapping
from functools import reduce
from inspect import signature
from types import ModuleType
from typing import Any, Literal, overload

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.names import BUILTIN
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.collectors import Collector, Query
from bunraku_compiler.evaluator.resource import Attribute
from bunraku_compiler.evaluator.state import Compilation, per_compile
from bunraku_compiler.python.annotations import puppet_type
from bunraku_compiler.python.declarations import State
from bunraku_compiler.python.manifests import DECORATORS, Definition, FunctionBody, include_class
from bunraku_compiler.python.session import Body, calling, current
from bunraku_compiler.python.targets import Collection
from bunraku_compiler.python.verbs import type_of
from bunraku_compiler.values.basic import MISSING

_Function = Callable[..., object]


@per_compile
def _states(compilation: Compilation) -> dict[str, State]:
    return {}


def state(id: str | None = None) -> State:
    """The declarations of an id, which is their title. Without one, the title is the container's and a number."""
    with calling() as body:
        session, container = body.session, body.scope.container.resource
        if id is None:
            number = session.anonymous[container] = session.anonymous.get(container, 0) + 1
            owner = container.title.lower() if container.type == "Class" else str(container.reference)
            return State(f"{owner} #{number}", anonymous=True)
        return _states(session.compilation).setdefault(_checked_id(id), State(id))


def _checked_id(id: object) -> str:
    if type(id) is not str or not id:
        raise CompileError(f"An id must be a string that is not empty, not a {type(id).__name__}")
    return id


def extend(id: str) -> State:
    """As `state`, for what other code declares. Attributes replace its own, and requisites are added."""
    with calling(declares=True) as body:
        if body.ordered:
            raise CompileError("extend() cannot be used in ordered mode")
        return State(_checked_id(id), extending=True)


def ordered(enabled: bool = True) -> None:
    """From here to the end of this body, each declaration requires the one before it."""
    with calling(declares=True) as body:
        body.ordered, body.ordered_from = enabled, len(body.entries)


@overload
def include(name: str, /, *, delayed: Literal[False] = False) -> ModuleType | None: ...
@overload
def include(name: str, /, *others: str, delayed: bool = False) -> None: ...
def include(name: str, /, *others: str, delayed: bool = False) -> ModuleType | None:
    """Includes classes: at once, or when this body ends. For one Python class at once, gives its file's module."""
    with calling(declares=True) as body:
        for each in map(_checked_id, (name, *others)):
            body.includes.append(each)
            if delayed:
                body.delayed.append((each, body.here()))
            else:
                include_class(body, "include", each, body.here())
        definition = None if delayed or others else body.session.compilation.loader.containers.find(type_of(name))
        return (
            definition.body.manifest.module(body.session)
            if definition and isinstance(definition.body, FunctionBody)
            else None
        )


def contain(*names: str) -> None:
    """Includes classes inside this one, so that its relationships hold for them."""
    with calling(declares=True) as body:
        for name in map(_checked_id, names):
            include_class(body, "contain", name, body.here())


class _Block:
    """A Python callable as the lambda of a Puppet function."""

    def __init__(self, function: _Function, body: Body) -> None:
        self._function, self._body = function, body
        parameters = signature(function).parameters.values()
        self.arity = len(parameters)
        self._takes_rest = any(each.kind is each.VAR_POSITIONAL for each in parameters)

    def needs(self, count: int) -> bool:
        return self.arity >= count

    def takes(self, count: int) -> bool:
        return self.arity >= count or self._takes_rest

    def __call__(self, *arguments: object) -> Value:
        session = self._body.session
        return session.inward(self._function(*map(session.outward, arguments)))


def call(name: str, /, *arguments: object, block: _Function | None = None) -> Any:
    """Calls any function: Puppet's, stdlib's, or a module's in Puppet, Ruby or Python."""
    with calling() as body:
        given = [body.session.inward(each) for each in arguments]
        return body.session.outward(body.scope.call(name, given, body.here(), _Block(block, body) if block else None))


def lookup(key: str, default: object = MISSING, *, type: object = None, merge: object = None) -> Any:
    """A value from Hiera. `type` is an annotation. Without a default, a key that has no value is an error."""
    with calling() as body:
        kind = BUILTIN["any"] if type is None else puppet_type(type, body.session.compilation.loader)
        return call("lookup", key, kind, merge, *([] if default is MISSING else [default]))


def variable(name: str) -> Any:
    """A variable of Puppet code, such as `ntp::servers` or `environment`."""
    with calling() as body:
        return body.session.outward(body.scope.required(name.removeprefix("$"), body.here()))


def output(name: str, value: object) -> None:
    """Publishes a value with this node's catalog."""
    call("output", name, value)


def collect(
    type_name: str, /, where: Mapping[str, object] | None = None, *, exported: bool = False, **attributes: object
) -> Collection:
    """Realizes the virtual resources, or with `exported` the exports, that match all of `where`, and overrides them."""
    with calling(declares=True) as body:
        session, container, position = body.session, body.scope.container, body.here()
        assert position is not None
        tests = [Query("==", name, session.inward(value)) for name, value in (where or {}).items()]
        overrides = {
            name: Attribute(name, session.inward(value), container.definition, position, origin="collector")
            for name, value in attributes.items()
        }
        query = reduce(lambda left, right: Query("and", left, right), tests) if tests else None
        kind = session.compilation.loader.resource_types.required(type_of(type_name))
        collector = Collector(kind, exported, query, overrides, container, position)
        session.compilation.collectors.add(collector)
        return Collection(collector)


def _defined(function: _Function) -> Definition:
    """Definitions are found in a file's text, so one that only running the file reveals would never be found."""
    body = current()
    position = body.here()
    file = body.session.files.get(position[0].path) if position else None
    known = [definition.name for _, _, definition in file.decorated(*DECORATORS)] if file else []
    if getattr(function, "__qualname__", None) not in known:
        raise CompileError("@puppet_class, @define and @node go on a plain `def` at the top level of a manifest")
    return Definition(function)


@overload
def puppet_class(function: _Function, /) -> Definition: ...
@overload
def puppet_class(name: str = ..., /) -> Callable[[_Function], Definition]: ...
def puppet_class(given: _Function | str = "", /) -> Definition | Callable[[_Function], Definition]:
    """Makes a function a class. Its parameters are the class's, and Hiera fills them."""
    return _defined if isinstance(given, str) else _defined(given)


@overload
def define(function: _Function, /) -> Definition: ...
@overload
def define(name: str = ..., /) -> Callable[[_Function], Definition]: ...
def define(given: _Function | str = "", /) -> Definition | Callable[[_Function], Definition]:
    """Makes a function a defined type. Parameters called `title` and `name` get those of the instance."""
    return _defined if isinstance(given, str) else _defined(given)


def node(*names: str, matching: str | None = None) -> Callable[[_Function], Definition]:
    """Makes a function the manifest of the nodes with these names, or whose name a regular expression matches."""
    return _defined
