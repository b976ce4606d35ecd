"""Gives the loader and the evaluator what they need from the layers above them.

Each of those is imported when it is first needed, so that a small manifest waits for neither Ruby nor Hiera.
"""

from collections.abc import Callable, Iterable

from bunraku_catalog.schemas import TypeSchema
from bunraku_compiler.datatypes.base import Alias, DataType
from bunraku_compiler.evaluator.state import ClassData, Compilation, Extensions, FunctionFinder
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.loader import Loader
from bunraku_compiler.request import Node
from bunraku_compiler.syntax.definitions import Program


def new_loader(codebase: Codebase) -> Loader:
    return Loader(codebase, _Languages(codebase))


def new_compilation(node: Node, codebase: Codebase) -> Compilation:
    """A compile that has not run yet."""
    return Compilation(node, new_loader(codebase), Extensions(_functions, _hiera, _finish))


class _Languages:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    def python_manifest(self, path: str, namespace: str | None) -> Program:
        from bunraku_compiler.python.files import load_file
        from bunraku_compiler.python.manifests import program_of

        return program_of(load_file(path, self._codebase.inputs), namespace)

    def python_resource_type(self, name: str, path: str) -> TypeSchema:
        from bunraku_compiler.python.files import load_file
        from bunraku_compiler.python.resource_types import schema_of

        return schema_of(name, load_file(path, self._codebase.inputs))

    def ruby_resource_type(self, name: str, path: str) -> TypeSchema:
        from bunraku_compiler.ruby.resource_types import load_schema

        return load_schema(name, path, self._codebase)

    def ruby_provider_attributes(self, text: str) -> Iterable[str]:
        from bunraku_compiler.ruby.resource_types import added_attributes

        return added_attributes(text)

    def ruby_data_type(self, path: str, find: Callable[[str], DataType | None]) -> Alias:
        from bunraku_compiler.ruby.data_types import load_data_type

        return load_data_type(path, self._codebase, find)


def _functions(compilation: Compilation) -> FunctionFinder:
    from bunraku_compiler.functions.finder import functions_of

    return functions_of(compilation)


def _hiera(compilation: Compilation) -> ClassData:
    from bunraku_compiler.hiera.lookup import hiera_of

    return hiera_of(compilation)


def _finish(compilation: Compilation) -> None:
    if compilation.ran_python or compilation.codebase.plugins.has_python:
        from bunraku_compiler.python.finishing import finish_python

        finish_python(compilation)
