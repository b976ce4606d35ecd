"""Answers what Ruby code asks of a scope. The other half is `Puppet::Parser::Scope` in the shim."""

from dataclasses import dataclass

from bunraku_catalog.references import capitalized
from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.references import as_passed
from bunraku_compiler.errors import BadArgument, CompileError, Source
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.state import Block, Call, Scope
from bunraku_compiler.ruby.errors import NotProvided, RubyFailure, misused
from bunraku_compiler.ruby.session import Session
from bunraku_compiler.values.basic import MISSING, grafted
from bunraku_ruby.errors import RubyError
from bunraku_ruby.values import RubyObject


@dataclass
class _RubyBlock:
    """A Ruby block that was given to a function of the compiler's."""

    session: Session
    call: Call
    block: RubyObject
    arity: int

    def takes(self, count: int) -> bool:
        return self.arity >= count

    needs = takes

    def __call__(self, *arguments: object) -> Value:
        try:
            return self.session.run(self.call, "a block", "call_block", self.block, list(arguments))
        except RubyError as error:
            raise RubyFailure(error.message, error) from None


def answer(session: Session, call: Call, question: str, arguments: list[Value]) -> Value:
    if question == "top":
        return call.compilation.top
    scope: Scope = arguments[0]
    match question, arguments[1:]:
        case "find", [str() as name, keys]:
            return _find(scope, name, keys or [])
        case "call", [name, list() as values, block]:
            return scope.call(name, list(values), call.position, block_of(session, call, block))
        case "evaluate", [str() as text]:
            return _evaluate(text, scope)
        case "unknown", [name]:
            try:
                return scope.required(name, call.position)
            except CompileError as error:
                raise BadArgument(error.message) from None
        case "exist?", [str() as name]:
            return scope.lookup(name) is not MISSING
        case "bound?", [name]:
            return name in _own_variables(scope)
        case "visible", []:
            own = {} if scope.outer is None else scope.own_variables()
            return [own, [*scope.assigned(), *call.inputs.variable_names()]]
        case "variables", [recursive]:
            return all_variables(scope) if recursive else _own_variables(scope)
        case "assign", [str() as name, value]:
            return scope.assign(name, value)
        case "rebind", [name, value]:
            return scope.rebind(name, value)
        case "child", [dict() as variables]:
            return scope.child(dict(variables))
        case "defaults", [str() as kind]:
            layers = reversed(scope.container.default_layers(capitalized(kind)))
            return {name: as_passed(each.value) for layer in layers for name, each in layer.items()}
    return _about_container(scope, question, arguments[1:])


def _about_container(scope: Scope, question: str, arguments: list[Value]) -> Value:
    container = scope.container
    scopes = scope.compilation.scopes
    match question, arguments:
        case "resource", []:
            if scope.compilation.scopes[container].journal is not scope.compilation.journal:
                scope.compilation.spoil_journal()
            return container.resource
        case "source", []:
            return container.definition
        case "global", []:
            return scopes[container.enclosing]
        case "declarer", []:
            return container.declarer and scopes[container.declarer]
        case "inherited", []:
            return container.inherited and scopes[container.inherited]
        case "class", [str() as name]:
            return scope.compilation.classes.get(name)
    raise misused("scope", question)


def _find(scope: Scope, name: str, keys: list[Value]) -> list[Value]:
    if name.isdecimal():
        return [scope.group(int(name[:9]))]
    value, used = scope.lookup_path(name, keys)
    return [] if value is MISSING else [grafted(None, keys[:used], value)]


def _evaluate(text: str, scope: Scope) -> Value:
    # The text may hold a secret, so its tree is not kept.
    program = scope.compilation.codebase.parse(Source("evaluate_string", text), keep=False)
    if program.definitions:
        raise NotProvided("Defining a class, a type or a function in evaluated text")
    return evaluate(program.body, scope)


def block_of(session: Session, call: Call, lent: Value) -> Block | None:
    """Ruby sends its own block with its arity, and one of the compiler's as it is."""
    return _RubyBlock(session, call, *lent) if type(lent) is list else lent


def all_variables(scope: Scope) -> dict[str, Value]:
    return scope.compilation.inputs.variables() | scope.assigned()


def _own_variables(scope: Scope) -> dict[str, Value]:
    """Those of the body that the scope is in, with its lambdas'."""
    if scope.outer is None:
        return all_variables(scope)
    if scope is scope.compilation.scopes[scope.container]:
        return scope.own_variables()
    return _own_variables(scope.outer) | scope.variables


def replace_string(scope: Scope, old: str, new: str) -> None:
    """Ruby changed a string argument in place, which Python cannot: the variables that hold it get the new text."""
    holders = [name for name, value in scope.assigned().items() if value is old]
    # Python has one object for each short string, so then only a sole holder is sure to be the one that was given.
    if len(old) > 1 or len(holders) == 1:
        for name in holders:
            scope.rebind(name, new)
