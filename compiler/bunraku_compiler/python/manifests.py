"""A Python manifest as a Program. Its definitions are read from its text; each compile then runs the file afresh."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NoReturn

from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.errors import CompileError, Position, locate
from bunraku_compiler.evaluator.dispatch import evaluates
from bunraku_compiler.evaluator.resource import Attribute
from bunraku_compiler.evaluator.state import Scope
from bunraku_compiler.python.annotations import puppet_type, unmet
from bunraku_compiler.python.entries import settle_amendments
from bunraku_compiler.python.files import PythonFile
from bunraku_compiler.python.session import Body, Session, current, session_of
from bunraku_compiler.python.uses import settle_uses
from bunraku_compiler.python.verbs import KNOWN_VERBS
from bunraku_compiler.request import ParameterDescription
from bunraku_compiler.syntax.definitions import (
    ClassDefinition,
    ContainerDefinition,
    DefineDefinition,
    NodeDefinition,
    Parameter,
    Program,
)
from bunraku_compiler.syntax.expressions import Expression, node
from bunraku_compiler.syntax.statements import Block
from bunraku_compiler.values.regexp import Regexp

DECORATORS = ("puppet_class", "define", "node")
_NAME = re.compile(r"[a-z][a-z0-9_]*(?:::[a-z][a-z0-9_]*)*")
_GIVEN = ("title", "name")
_ONLY_DEFINITIONS = "A module's manifest declares nothing at its top level. Move this into a @puppet_class or @define"


@dataclass(frozen=True)
class Definition:
    """What a decorator leaves in place of its function."""

    function: Callable[..., object]

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise CompileError("A class, defined type or node is not called. Use include(NAME), or state(ID)[NAME]")


@dataclass(frozen=True, eq=False)
class Manifest:
    """A Python file among the manifests."""

    file: PythonFile
    is_main: bool

    def module(self, session: Session) -> ModuleType:
        if self.file.source.path not in session.modules:
            with _whole_body(session, session.compilation.top, None if self.is_main else _ONLY_DEFINITIONS):
                session.load(self.file)
        return session.modules[self.file.source.path]


@contextmanager
def _whole_body(session: Session, scope: Scope, refusal: str | None = None) -> Iterator[None]:
    resources = session.compilation.catalog.resources
    start = len(resources)
    with session.running(scope, refusal) as body:
        yield
        for name, position in body.delayed:
            include_class(body, "include", name, position)
        settle_amendments(session)
        settle_uses(session, body.links, final=False)
    # What a body includes is applied before its own resources, wherever the call stands.
    if included := set(body.included):
        resources[start:] = sorted(resources[start:], key=lambda each: each not in included)


def include_class(body: Body, function: str, name: str, position: Position | None) -> None:
    resources = body.session.compilation.catalog.resources
    known = len(resources)
    try:
        body.scope.call(function, [name], position)
    except CompileError as error:
        raise error.at(position) from None
    body.included += resources[known:]


@node
class TopLevel(Block):
    """The syntax node that runs a Python manifest's own statements."""

    manifest: Manifest


@evaluates(TopLevel)
def _top_level(code: TopLevel, scope: Scope) -> None:
    code.manifest.module(session_of(scope.compilation))


@node
class FunctionBody(Block):
    """The syntax node that runs a class, defined type or node written in Python."""

    manifest: Manifest
    name: str

    def function(self, session: Session) -> tuple[Callable[..., object], inspect.Signature]:
        if self not in session.signatures:
            found = vars(self.manifest.module(session)).get(self.name)
            if not isinstance(found, Definition):
                message = f"{self.name}() is needed before its definition has run, or its name was given to another"
                raise CompileError(message, self.position)
            with self.at_definition(session):
                session.signatures[self] = found.function, inspect.signature(found.function, eval_str=True)
        function, signature = session.signatures[self]
        return function, signature

    @contextmanager
    def at_definition(self, session: Session) -> Iterator[None]:
        try:
            with session.running(session.compilation.top, "An annotation cannot declare anything"):
                yield
        except CompileError as error:
            raise error.at(self.position) from None


@evaluates(FunctionBody)
def _function_body(code: FunctionBody, scope: Scope) -> None:
    session = session_of(scope.compilation)
    function, signature = code.function(session)
    arguments = {name: session.outward(scope.variables[name]) for name in signature.parameters}
    with code.at_definition(session):
        faults = list(_unmet_conditions(signature, scope))
    if faults:
        resource = scope.container.resource
        raise CompileError(f"{resource.reference}: {'; '.join(faults)}", resource.position or code.position)
    with _whole_body(session, scope):
        current().flow.read([scope.variables[name] for name in signature.parameters])
        if inspect.isgenerator(function(**arguments)):
            raise CompileError(f"{code.name}() yields, so its body would never run", code.position)


def _unmet_conditions(signature: inspect.Signature, scope: Scope) -> Iterator[str]:
    loader, attributes = scope.compilation.loader, scope.container.resource.attributes
    for name, parameter in signature.parameters.items():
        value = scope.variables[name]
        if name in _GIVEN and not (kind := puppet_type(parameter.annotation, loader)).accepts(value):
            yield f"its {name} must be {kind}"
        for message in dict.fromkeys(unmet(parameter.annotation, value, loader)):
            yield f"parameter '{name}' {message} (from {_origin(attributes.get(name), scope)})"


def _origin(attribute: Attribute | None, scope: Scope) -> str:
    if attribute is None:
        return "the title"
    if attribute.origin == "Hiera":
        return scope.compilation.hiera.origin(f"{scope.container.definition.name}::{attribute.name}", scope)
    position = attribute.position or scope.container.resource.position
    return f"the {attribute.origin}" + (f" at {locate(position)}" if position else "")


@node
class _Annotation(Expression):
    """The syntax node that gives a parameter's type."""

    body: FunctionBody
    name: str


@evaluates(_Annotation)
def _annotation(code: _Annotation, scope: Scope) -> DataType:
    session = session_of(scope.compilation)
    if code not in session.signatures:
        annotation = code.body.function(session)[1].parameters[code.name].annotation
        with code.body.at_definition(session):
            session.signatures[code] = puppet_type(annotation, scope.compilation.loader)
    kind: DataType = session.signatures[code]
    # What should have been Sensitive is a secret all the same, and the error is about to describe it.
    if "Sensitive" in str(kind) and not kind.accepts(value := scope.variables.get(code.name)):
        scope.compilation.secrets.add_wrapped(value)
    return kind


@node
class _Default(Expression):
    """The syntax node that gives a parameter's default."""

    body: FunctionBody
    name: str
    written: ast.expr


@evaluates(_Default)
def _default(code: _Default, scope: Scope) -> object:
    session = session_of(scope.compilation)
    default = code.body.function(session)[1].parameters[code.name].default
    with code.body.at_definition(session):
        return session.inward(default)


def describe_parameter(parameter: Parameter) -> ParameterDescription:
    """For the list of an environment's classes. Its type is left out, since only a compile can tell it."""
    described: ParameterDescription = {"name": parameter.name}
    if isinstance(parameter.default, _Default):
        written = parameter.default.written
        described["default_source"] = ast.unparse(written)
        if isinstance(written, ast.Constant) and isinstance(written.value, str | int | float):
            described["default_literal"] = written.value
    return described


def program_of(file: PythonFile, namespace: str | None) -> Program:
    """`namespace` is what the path of a module's file stands for, and None in the main manifest."""
    _check_calls(file)
    manifest, containers, seen = Manifest(file, namespace is None), [], set()
    for decorator, expression, definition in file.decorated(*DECORATORS):
        position = file.position_of(definition)
        if not isinstance(definition, ast.FunctionDef):
            raise CompileError(f"@{decorator} goes on a function", position)
        if definition.name in seen:
            raise CompileError(f"Two definitions in this file have a function named {definition.name}", position)
        seen.add(definition.name)
        body = FunctionBody(position, (), manifest, definition.name)
        try:
            containers.append(_definition(decorator, *file.literal_arguments(expression), definition, body, namespace))
        except CompileError as error:
            raise error.at(position) from None
    return Program(file.source, TopLevel((file.source, 0), (), manifest), tuple(containers), ())


def _check_calls(file: PythonFile) -> None:
    """A verb without its parentheses would declare nothing. Another bare attribute may be a probe for an error."""
    for parent in ast.walk(file.tree):
        probing = parent.body if isinstance(parent, ast.Try | ast.With) else ()
        for child in (each for each in ast.iter_child_nodes(parent) if isinstance(each, ast.Expr)):
            match child.value:
                case ast.Tuple(elts=[*_, value]) | ast.ListComp(elt=value) | value:
                    if isinstance(value, ast.Attribute) and (value.attr in KNOWN_VERBS or child not in probing):
                        message = f"This has no effect. To call it, write {value.attr}()"
                        raise CompileError(message, file.position_of(child))
    for verb in _verbs_never_called(file.tree):
        raise CompileError(f"This declares nothing. To call it, write {verb.attr}()", file.position_of(verb))


def _verbs_never_called(tree: ast.Module) -> Iterator[ast.Attribute]:
    """Those that are only given a name, which nothing reads."""
    read = {each.id for each in ast.walk(tree) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}
    for statement in ast.walk(tree):
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.Attribute() as verb)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.Attribute() as verb)
            ) if name not in read and _is_verb(verb):
                yield verb


def _is_verb(attribute: ast.Attribute) -> bool:
    match attribute.value:
        case ast.Attribute(value=ast.Call(func=maker)) | ast.Subscript(value=ast.Call(func=maker)):
            return ast.unparse(maker).rpartition(".")[2] in ("state", "extend")
    return False


def _definition(
    decorator: str,
    arguments: list[Any],
    keywords: dict[str, Any],
    definition: ast.FunctionDef,
    body: FunctionBody,
    namespace: str | None,
) -> ContainerDefinition:
    parameters = _parameters(definition, body)
    if not all(type(each) is str for each in (*arguments, *keywords.values())):
        raise CompileError(f"@{decorator} takes strings")
    if decorator == "node":
        if namespace is not None:
            raise CompileError("A module's manifest can hold only classes and defined types")
        if parameters or keywords.keys() - {"matching"} or not (arguments or keywords):
            raise CompileError("@node takes names or matching=PATTERN, and its function takes no parameters")
        hosts: tuple[str | Regexp, ...] = (*map(str.lower, arguments), *map(Regexp, keywords.values()))
        return NodeDefinition(body.position, "", {}, body, hosts=hosts)
    if keywords or len(arguments) > 1:
        raise CompileError(f"@{decorator} takes a name, or nothing")
    name = definition.name
    if namespace:
        name = namespace if namespace.rpartition("::")[2] == name else f"{namespace}::{name}"
    if not _NAME.fullmatch(name := arguments[0] if arguments else name):
        raise CompileError(f"'{name}' cannot name a class or a defined type: use lower case, digits, _ and ::")
    return (DefineDefinition if decorator == "define" else ClassDefinition)(body.position, name, parameters, body)


def _parameters(definition: ast.FunctionDef, body: FunctionBody) -> dict[str, Parameter]:
    given, parameters = definition.args, {}
    if given.vararg or given.kwarg or given.posonlyargs:
        raise CompileError("Parameters are given by name, so *arguments, **keywords and / cannot be used here")
    defaults = [*[None] * (len(given.args) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    for argument, default in zip([*given.args, *given.kwonlyargs], defaults, strict=True):
        name, position = argument.arg, body.manifest.file.position_of(argument)
        if name in ("facts", "trusted", "server_facts"):
            raise CompileError(f"'{name}' is reserved, and cannot name a parameter")
        if name in _GIVEN and default:
            raise CompileError(f"'{name}' always has a value, so it takes no default")
        if name not in _GIVEN:
            kind = _Annotation(position, body, name) if argument.annotation else None
            parameters[name] = Parameter(
                position, name, kind, _Default(position, body, name, default) if default else None, False
            )
    return parameters
