"""A hierarchy with one node's variables filled in."""

import os
from collections.abc import Sequence
from dataclasses import replace

from bunraku_catalog.values import Value, identity
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.hiera.backends import FILE_FUNCTIONS, Backend, FileBackend, FunctionBackend
from bunraku_compiler.hiera.config import Level
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.merging import Merge
from bunraku_compiler.layout import glob
from bunraku_compiler.runtime.scope import Scope
from bunraku_compiler.values.basic import MISSING

# What cannot differ from one scope to the next.
_FIXED = tuple(f"{prefix}{name}." for prefix in ("", "::") for name in ("facts", "trusted", "server_facts"))


class Layer:
    def __init__(self, path: str, levels: Sequence[Level], module: str | None) -> None:
        self._path = path
        self._levels = levels
        self._module = module
        self._variables: list[str] | None = None  # those of the last filling that can differ
        self._filled: dict[object, list[list[Backend]]] = {}

    def backends(self, scope: Scope) -> list[list[Backend]]:
        """For each level, the places that exist."""
        if self._variables == []:
            return self._filled[()]
        context = Context(scope, used={})
        if self._variables is not None and (known := self._filled.get(self._state(context))) is not None:
            return known
        try:
            filled = [self._fill(level, context) for level in self._levels]
        except CompileError as error:
            raise error.within(f"in the hierarchy of {self._path}") from None
        self._variables = [name for name in context.used or () if not name.startswith(_FIXED)]
        return self._filled.setdefault(self._state(context), filled)

    def outline(self, scope: Scope) -> tuple[str, list[tuple[Level, list[str], list[Backend]]]]:
        """Its hiera.yaml, and each level with every path that it tries and the places that exist."""
        levels = zip(self._levels, self.backends(scope), strict=True)
        context = Context(scope, used={})
        return self._path, [
            (level, [] if level.location in (None, "uri") else self._paths(level, context), backends)
            for level, backends in levels
        ]

    def _state(self, context: Context) -> object:
        return tuple((name, identity(context.variable(name))) for name in self._variables or ())

    def _fill(self, level: Level, context: Context) -> list[Backend]:
        compilation, options = context.scope.compilation, context.interpolate(dict(level.options))
        places: list[dict[str, Value]] = [{}]
        if level.location == "uri":
            places = [{"uri": context.interpolate(pattern)} for pattern in level.patterns]
        elif level.location:
            paths, inputs = self._paths(level, context), compilation.inputs
            kinds = [inputs.memo(("data exists", path), inputs.kind, path) for path in paths]
            wanted = ("file",) if level.location == "glob" else ("file", "directory")
            places = [{"path": path} for path, kind in zip(paths, kinds, strict=True) if kind in wanted]
        if level.function in FILE_FUNCTIONS:
            return [FileBackend(level.function, options | place, compilation) for place in places]
        return [FunctionBackend(level, options | place, self._module) for place in places]

    def _paths(self, level: Level, context: Context) -> list[str]:
        if level.location == "mapped_paths":
            source, name, template = level.patterns
            values = context.variable(source)
            items = (
                [values] if type(values) is str and values else items_of(values) if type(values) in (list, dict) else ()
            )
            relative = [replace(context, overrides={name: item}).interpolate(template) for item in items or ()]
        else:
            relative = context.interpolate(list(level.patterns))
        datadir = context.interpolate(level.datadir)
        paths = [os.path.normpath(os.path.join(datadir, path)) for path in relative]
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
