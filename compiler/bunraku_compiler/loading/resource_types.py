"""Finds a resource type: one of Puppet's, a module's in Ruby or Python, or a defined type."""

from typing import TYPE_CHECKING

from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.types import CORE_TYPES, MODULE_TYPES
from bunraku_compiler.errors import CompileError
from bunraku_compiler.syntax.definitions import DefineDefinition

if TYPE_CHECKING:
    from bunraku_compiler.loading.loader import Loader


class ResourceTypes:
    def __init__(self, loader: "Loader") -> None:
        self._loader = loader
        self._inputs = loader.inputs

    def find(self, name: str) -> TypeSchema | DefineDefinition | None:
        name = name.lower().removeprefix("::")
        if name in CORE_TYPES:
            return CORE_TYPES[name]
        found = self._inputs.memo(("resource type", name), self._load, name)
        if found is None and isinstance(known := self._loader.containers.known.get(name), DefineDefinition):
            self._inputs.keep_private()
            return known
        if type(found) is DefineDefinition and found.beside:
            self._loader.beside.add(found.beside)
        return found

    def _load(self, name: str) -> TypeSchema | DefineDefinition | None:
        if path := self._loader.plugins.ruby_files("lib/puppet/type").get(name):
            from bunraku_compiler.ruby.resource_types import load_schema

            return load_schema(name, path, self._loader)
        found = self._loader.containers.peek(name)
        if "::" not in name and (path := self._loader.plugins.python_file("types", name)):
            from bunraku_compiler.python.resource_types import schema_of

            if isinstance(found, DefineDefinition):
                raise CompileError(f"'{name}' is also defined in {path}", found.position)
            return schema_of(name, self._loader.python_file(path))
        return found if isinstance(found, DefineDefinition) else MODULE_TYPES.get(name)

    def provider_attributes(self, type_name: str) -> set[str]:
        """Those that providers' files add to a type. Few do, so ask only about an attribute that the type lacks."""
        from bunraku_compiler.ruby.resource_types import added_attributes

        paths = self._loader.plugins.ruby_files(f"lib/puppet/provider/{type_name}").values()
        sources = filter(None, map(self._loader.source, paths))
        return {name for source in sources for name in added_attributes(source.text)}

    def required(self, name: str) -> TypeSchema | DefineDefinition:
        if found := self.find(name):
            return found
        lowered = name.lower()
        known = [*CORE_TYPES, *MODULE_TYPES, *self._loader.plugins.ruby_files("lib/puppet/type")]
        hint = self._loader.containers.hint(lowered, *known)
        hint = " It is a class: use include." if self._loader.containers.find(lowered) else hint
        raise CompileError(f"Unknown resource type '{name}'.{hint}")
