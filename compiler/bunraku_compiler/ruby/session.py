"""One compile's use of the sidecar, and the answers to what Ruby code asks of the compiler."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json
from bunraku_compiler.datatypes.base import assignable
from bunraku_compiler.datatypes.inference import infer
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.datatypes.references import as_passed
from bunraku_compiler.errors import CompileError
from bunraku_compiler.functions.registry import Block, Call
from bunraku_compiler.generation import digest
from bunraku_compiler.ruby.digging import with_paths_marked
from bunraku_compiler.ruby.values import Exchange
from bunraku_compiler.syntax.definitions import ClassDefinition
from bunraku_compiler.values.basic import MISSING, grafted
from bunraku_compiler.values.versions import compare_versions

if TYPE_CHECKING:
    from bunraku_compiler.loading.loader import Loader
    from bunraku_compiler.runtime.compilation import Compilation
    from bunraku_compiler.runtime.scope import Scope

_NUMBERS = itertools.count()


def load(loader: "Loader", operation: str, path: str, *arguments: Json) -> Json:
    """Has Ruby load a file and describe what it defines."""

    def serve(name: str, given: list[Json]) -> Json:
        if name == "versioncmp":
            return compare_versions(str(given[0]), str(given[1]))
        raise CompileError(f"{path} uses the compiler ({name}) while it is being loaded, which is not supported")

    try:
        return loader.sidecar.call(path, [operation, *_to_run(path, loader), *arguments], serve)
    finally:
        record_required(loader)


def source_of(path: str, loader: "Loader") -> str:
    return (loader.inputs.read(path) or b"").decode("utf-8-sig", "replace")


def _to_run(path: str, loader: "Loader") -> list[str]:
    """The file's real path, from which it requires others, and its code."""
    return [loader.inputs.generation.real(path) or path, with_paths_marked(source_of(path, loader))]


def record_required(loader: "Loader") -> None:
    for path in loader.sidecar.required:
        loader.inputs.memo(("required", path), lambda path: digest(loader.inputs.read(path)), path)


@dataclass
class _RubyBlock:
    session: "Session"
    call: Call
    number: int
    arity: int

    def takes(self, count: int) -> bool:
        return self.arity >= count

    def __call__(self, *arguments: Value) -> Value:
        return self.session.run(self.call, "a block", "block", self.number, list(arguments))


class Session:
    def __init__(self, compilation: "Compilation") -> None:
        self._compilation = compilation
        self._number = next(_NUMBERS)  # Ruby keeps each function's instance while this stays the same.
        self._exchange = Exchange(compilation.note_secrets)

    def handle(self, thing: "Scope | Block") -> int:
        return self._exchange.hold(thing)

    def run(self, call: Call, file: str, operation: str, *arguments: Value, template: str = "") -> Value:
        """Ruby asks for a template's text only the first time."""
        exchange, loader = self._exchange, self._compilation.loader

        def serve(name: str, given: list[Json]) -> Json:
            return exchange.encode(template if name == "template" else self._answer(call, name, exchange.decode(given)))

        try:
            with self._compilation.deeper(None, call.position):
                return exchange.decode(
                    loader.sidecar.call(
                        file, ["run", self._number, operation, *exchange.encode(list(arguments))], serve
                    )
                )
        finally:
            record_required(loader)

    def _answer(self, call: Call, name: str, arguments: list[Value]) -> Value:
        held, compilation = self._exchange.held, self._compilation
        match name, arguments:
            case "scope", [number, method, *rest]:
                return self._of_scope(compilation.top if number is None else held[number], call, method, rest)
            case "block", [number, values]:
                return held[number](*values)
            case "context", [context, method, values, block]:
                return context.call_method(method, values, self._block(call, block))
            case "source", [path]:
                return _to_run(path, compilation.loader)
            case "log", [level, message]:
                return call.log(level, message)
            case "setting", [setting]:
                return None if (value := compilation.setting(setting)) is MISSING else value
            case "versioncmp", [str() as left, str() as right]:
                return compare_versions(left, right)
            case "parse_type", [str() as text]:
                return parse_type(text, compilation.loader.data_type)
            case "infer", [value, detailed]:
                return infer(value, detailed)
            case "instance?", [kind, value]:
                return kind.accepts(value)
            case "assignable?", [kind, other]:
                return assignable(kind, other)
            case "module_path", [module]:
                return compilation.loader.layout.modules.get(module)
            case "module_file", [str() as file, subfolder]:
                path = compilation.loader.module_file(file, subfolder)
                return path if path and compilation.inputs.kind(path) else None
            case "function?", [str() as function]:
                return compilation.loader.function(function) is not None
            case "legacy_file", [str() as function]:
                from bunraku_compiler.ruby.functions import legacy_function

                legacy = legacy_function(function, compilation.loader)
                return legacy and legacy.prepare(call)
        return self._of_code(name, arguments)

    def _of_code(self, name: str, arguments: list[Value]) -> Value:
        compilation, loader = self._compilation, self._compilation.loader
        match name, arguments:
            case "modules", []:
                return dict(loader.layout.modules)
            case "given", []:
                return compilation.inputs.variables()
            case "definition", [str() as given, is_class]:
                recipe = loader.recipe(given.lower().removeprefix("::"))
                return (
                    [recipe.name, recipe.module] if recipe and isinstance(recipe, ClassDefinition) is is_class else None
                )
            case "class_scope", [str() as given]:
                container = compilation.classes.get(given)
                return container and self.handle(container.scope)
            case "type?", [str() as kind]:
                return isinstance(loader.resource_type(kind), TypeSchema)
            case "attribute?", [str() as kind, str() as attribute]:
                return isinstance(schema := loader.resource_type(kind), TypeSchema) and schema.accepts(attribute)
        return self._of_catalog(name, arguments)

    def _block(self, call: Call, described: list[int] | None) -> Block | None:
        return _RubyBlock(self, call, *described) if described else None

    def _of_scope(self, scope: "Scope", call: Call, method: str, arguments: list[Value]) -> Value:
        match method, arguments:
            case "lookup", [str() as name, keys]:
                value, used = scope.lookup_path(name, keys)
                return scope.required(name, call.position) if value is MISSING else grafted(None, keys[:used], value)
            case "find", [str() as name]:
                return [] if (value := scope.lookup(name)) is MISSING else [value]
            case "exist", [str() as name]:
                return scope.lookup(name) is not MISSING
            case "nearest", []:
                return scope.variables
            case "all", []:
                return visible_variables(scope)
            case "defaults", [str() as kind]:
                layers = reversed(scope.container.default_layers(kind))
                return {name: as_passed(each.value) for layer in layers for name, each in layer.items()}
            case "own", []:
                return {name: value for name, value in scope.variables.items() if value is not None}
            case "assign", [str() as name, value]:
                return scope.assign(name, value)
            case "rebind", [str() as name, value]:
                return scope.rebind(name, value)
            case "call", [str() as name, list() as values, block]:
                return scope.call(name, values, call.position, self._block(call, block))
            case "call as given", [str() as name, list() as values, block]:
                from bunraku_compiler.ruby.functions import call_as_given

                return call_as_given(name, Call(scope, call.position, self._block(call, block)), values)
            case "container", []:
                recipe = scope.container.recipe
                return [*scope.container.resource.reference, recipe.name, recipe.module]
        raise CompileError(f"Ruby code called scope.{method} with arguments of the wrong type")

    def _of_catalog(self, name: str, arguments: list[Value]) -> Value:
        catalog = self._compilation.catalog
        match name, arguments:
            case "classes", []:
                return catalog.classes
            case "tags", []:
                return list(catalog.tags)
            case "resources", []:
                return [list(resource.reference) for resource in catalog.resources]
            case "resource", [str() as kind, str() as title]:
                if (resource := catalog.find(Reference.of(kind, title))) is None:
                    return None
                return {
                    "reference": list(resource.reference),
                    "parameters": {key: as_passed(each.value) for key, each in resource.attributes.items()},
                    "from title": resource.title_attributes(),
                    "tags": list(resource.tags),
                    "builtin": resource.schema is not None,
                    "virtual": resource.virtual,
                    "exported": resource.exported,
                }
        raise CompileError(f"Ruby code asked for {name} with arguments of the wrong type")


def visible_variables(scope: "Scope") -> dict[str, Value]:
    variables = scope.compilation.inputs.variables() | scope.assigned()
    return {name: value for name, value in variables.items() if value is not None}
