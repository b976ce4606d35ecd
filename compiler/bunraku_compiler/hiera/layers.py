"""A hierarchy with one node's variables filled in."""

import os
from collections.abc import Sequence
from dataclasses import replace

from bunraku_catalog.values import Value, identity
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Scope
from bunraku_compiler.hiera.backends import FILE_FUNCTIONS, Backend, FileBackend, FunctionBackend
from bunraku_compiler.hiera.config import Config, Level
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.merging import Merge
from bunraku_compiler.layout import glob
from bunraku_compiler.values.basic import MISSING
from bunraku_compiler.values.uri import Uri

# What cannot differ from one scope to the next.
_FIXED = tuple(f"{prefix}{name}." for prefix in ("", "::") for name in ("facts", "trusted", "server_facts"))


class Layer:
    """The levels of one hiera.yaml."""

    is_version_3 = False

    def __init__(self, path: str, levels: Sequence[Level], module: str | None) -> None:
        self.path = path
        self._levels = levels
        self.module = module
        self._variables: list[str] | None = None  # those of the last filling that can differ
        self._filled: dict[object, list[list[Backend]]] = {}

    def backends(self, scope: Scope) -> list[list[Backend]]:
        """For each level, the places that exist."""
        if self._variables == []:
            return self._filled[()]
        if self._variables is not None and (known := self._filled.get(self._state(scope))) is not None:
            return known
        context = self._context(scope)
        try:
            filled = [self._fill(level, context) for level in self._levels]
        except CompileError as error:
            raise error.within(f"in the hierarchy of {self.path}") from None
        self._variables = [name for name in context.used or () if not name.startswith(_FIXED)]
        return self._filled.setdefault(self._state(scope), filled)

    def outline(self, scope: Scope) -> tuple[str, list[tuple[Level, list[str], list[Backend]]]]:
        """Its hiera.yaml, and each level with every path that it tries and the places that exist."""
        levels = zip(self._levels, self.backends(scope), strict=True)
        context = self._context(scope)
        return self.path, [
            (level, [] if level.location in (None, "uri") else self._paths(level, context), backends)
            for level, backends in levels
        ]

    def _context(self, scope: Scope) -> Context:
        return Context(scope, None, used={}, in_version_3=self.is_version_3)

    def _state(self, scope: Scope) -> object:
        context = Context(scope, None, in_version_3=self.is_version_3, is_lenient=True)
        return tuple((name, identity(context.variable(name))) for name in self._variables or ())

    def _fill(self, level: Level, context: Context) -> list[Backend]:
        compilation, options = context.scope.compilation, context.interpolate(dict(level.options))
        places: list[dict[str, Value]] = [{}]
        if level.location == "uri":
            lenient = replace(context, is_lenient=True)
            places = [{"uri": str(Uri.parse(lenient.interpolate(pattern)))} for pattern in level.patterns]
        elif level.location:
            paths, inputs = self._paths(level, context), compilation.inputs
            kinds = [inputs.memo(("data exists", path), inputs.kind, path) for path in paths]
            wanted = ("file",) if level.location == "glob" else ("file", "directory")
            places = [{"path": path} for path, kind in zip(paths, kinds, strict=True) if kind in wanted]
        if level.function in FILE_FUNCTIONS:
            return [FileBackend(level.function, options | place, compilation) for place in places]
        return [FunctionBackend(level, options | place, self.module) for place in places]

    def _paths(self, level: Level, context: Context) -> list[str]:
        datadir = context.interpolate(level.datadir)
        if not level.extension:
            context = replace(context, is_lenient=True)
        if level.location == "mapped_paths":
            source, name, template = level.patterns
            items = _mapped(context.variable(source), source)
            relative = [replace(context, overrides={name: item}).interpolate(template) for item in items]
        else:
            relative = context.interpolate(list(level.patterns))
        if extension := level.extension:
            relative = [path.removesuffix(extension) + extension for path in relative]
        paths = [os.path.abspath(os.path.join(datadir, path)) for path in relative]
        inputs = context.scope.compilation.inputs
        if level.location == "glob":
            return [found for path in paths for found in inputs.memo(("data glob", path), glob, path, inputs)]
        return paths

    def lookup(self, path: Sequence[str | int], context: Context, merge: Merge) -> Value:
        levels = self.backends(context.scope)
        if merge.strategy == "first":
            for backends in levels:
                for backend in backends:
                    if (value := backend.get(path, context)) is not MISSING:
                        return value
            return MISSING
        found = (
            merge.combine((backend.get(path, context) for backend in backends), max(len(backends), len(level.patterns)))
            for level, backends in zip(self._levels, levels, strict=True)
            if backends
        )
        return merge.combine(found, len(levels))


class Version3Layer(Layer):
    """A global hiera.yaml of Hiera 3."""

    is_version_3 = True

    def __init__(self, config: Config, is_alone: bool) -> None:
        super().__init__(config.path, config.hierarchy, None)
        self._config = config
        self._is_alone = is_alone  # whether what its data looks up stays in this layer
        self._extended: dict[tuple[str, ...], Layer] = {}

    def lookup(self, path: Sequence[str | int], context: Context, merge: Merge) -> Value:
        context = replace(context, in_version_3=True, global_only=context.global_only or self._is_alone)
        if context.first_paths is None:
            return super().lookup(path, context, merge)
        is_hash = merge.strategy == "hash"
        if is_hash and self._config.hash_merge and path[0] != "lookup_options":
            merge = Merge.of(self._config.hash_merge)
        value = Layer.lookup(self._with_first(context.first_paths), path, context, merge)
        if value is not MISSING and is_hash and type(value) is not dict:
            raise CompileError(f"hiera_hash() expects a Hash, got {described(value)}")
        if value is not MISSING and len(path) > 1 and merge.strategy in ("hash", "unique"):
            raise CompileError("With a hiera.yaml of version 3, hiera_hash() and hiera_array() take no dotted key")
        return value

    def _with_first(self, paths: tuple[str, ...]) -> Layer:
        if paths and paths not in self._extended:
            levels = tuple(level._replace(patterns=(*paths, *level.patterns)) for level in self._levels)
            self._extended[paths] = Version3Layer(self._config._replace(hierarchy=levels), self._is_alone)
        return self._extended.get(paths, self)


def _mapped(values: object, source: str) -> Sequence[Value]:
    if type(values) in (list, dict):
        return list(items_of(values) or ())
    if values is not None and type(values) is not str:
        raise CompileError(f"mapped_paths needs '{source}' to be an Array, a Hash or a String, got {described(values)}")
    return [values] if values else []
