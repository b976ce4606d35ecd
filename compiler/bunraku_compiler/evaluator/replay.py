"""Runs one body again, alone, and checks it against its journal."""

import pickle
from collections.abc import Callable
from typing import NoReturn, TypeVar

from bunraku_catalog.references import Reference
from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.containers import run_body
from bunraku_compiler.evaluator.fingerprints import Unkeepable, fingerprint
from bunraku_compiler.evaluator.journals import Past, change_in_place, key_of
from bunraku_compiler.evaluator.resource import Container, Resource
from bunraku_compiler.evaluator.run import run_main
from bunraku_compiler.evaluator.state import Compilation, Journal, Scope
from bunraku_compiler.request import KeptBody
from bunraku_compiler.syntax.definitions import ClassDefinition, ContainerDefinition, NodeDefinition, empty_definition

_Result = TypeVar("_Result")


class _Replayer(Journal):
    """Gives a body what it got before, for as long as it does what it did before. No step is carried out."""

    def __init__(self, past: Past, scope: Scope) -> None:
        super().__init__()
        self.has_diverged = False
        self.steps = 0
        self._past = past
        self._scope = scope

    def step(self, effect: Callable[..., _Result], arguments: tuple[object, ...]) -> _Result:
        if self.steps == len(self._past.steps):
            self.spoil()
        expected, result = self._past.steps[self.steps]
        try:
            if fingerprint((effect, arguments, len(self._scope.variables))) != expected:
                self.spoil()
        except Unkeepable:
            self.spoil()
        self.steps += 1
        return result  # type: ignore[no-any-return]

    def variable(self, reader: Scope, name: str, value: Value) -> Value:
        key = key_of(reader, name, self._scope, self.steps)
        if key not in self._past.outer:
            self.spoil()
        return self._past.outer[key]

    def change(self, container: Value, content: Value) -> None:
        self.step(change_in_place, (container, content))

    def spoil(self) -> NoReturn:
        self.has_diverged = True  # Ruby may rescue the error.
        raise CompileError("The body does not do what it did before")


def does_the_same(body: KeptBody, compilation: Compilation) -> bool:
    """`compilation` has not run, and is good for nothing but more replays afterwards."""
    past = Past(*pickle.loads(body.past))
    try:
        with compilation.guarded():
            scope = _scope_for(past, compilation)
            compilation.journal = scope.journal = replayer = _Replayer(past, scope)
            compilation.inputs.before_effect = replayer.spoil
            if scope is compilation.top:
                run_main(compilation)
            else:
                run_body(scope)
        return (
            not replayer.has_diverged
            and (replayer.steps, list(scope.variables)) == (len(past.steps), past.names)
            and all(fingerprint(scope.variables[name]) == value for name, value in body.exposed.items())
        )
    except (CompileError, Unkeepable):
        return False  # The compile that follows reports what is wrong.


def _scope_for(past: Past, compilation: Compilation) -> Scope:
    """The scopes around it are empty: the journal answers for them."""
    name, *place = past.definition
    outer = top = compilation.top
    if past.reference == ("Class", "main"):
        return top
    top.journal = Journal()
    if past.is_in_node:
        outer = _opened(Reference("Node", "default"), empty_definition("default"), top, {})
        outer.container.enclosing, outer.journal = outer.container, top.journal
    definition: ContainerDefinition | None
    if past.reference[0] == "Node":
        definition, groups = compilation.loader.manifests.site.node_for(compilation.node.name)
    else:
        definition, groups = compilation.loader.containers.find(name), None
    if definition is None or [definition.position[0].path, definition.position[1]] != place:
        raise CompileError(f"{name} is known only once another class has been loaded")
    scope = _opened(Reference(*past.reference), definition, outer, past.given)
    scope.groups = groups
    if isinstance(definition, NodeDefinition):
        scope.container.enclosing = scope.container
    compilation.classes = {name: scope} if isinstance(definition, ClassDefinition) else {}
    return scope


def _opened(reference: Reference, definition: ContainerDefinition, outer: Scope, variables: dict[str, Value]) -> Scope:
    compilation = outer.compilation
    resource = Resource(reference, definition, None)
    resource.container, resource.owner = outer.container, definition
    container = Container(resource, definition, outer.container, outer.container.resource_types)
    container.enclosing = outer.container
    scope = compilation.scopes[container] = Scope(compilation, container, outer, variables)
    return scope
