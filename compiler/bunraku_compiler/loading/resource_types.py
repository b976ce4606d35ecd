"""Finds a resource type: one of Puppet's, a module's in Ruby or Python, or a defined type."""

from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.types import CORE_TYPES, MODULE_TYPES
from bunraku_compiler.errors import CompileError
from bunraku_compiler.loading.beside import Beside
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.containers import Containers
from bunraku_compiler.loading.languages import Languages
from bunraku_compiler.syntax.definitions import DefineDefinition


class ResourceTypes:
    """The resource types of one compile."""

    def __init__(self, codebase: Codebase, languages: Languages, containers: Containers, beside: Beside) -> None:
        self._codebase = codebase
        self._inputs = codebase.inputs
        self._languages = languages
        self._containers = containers
        self._beside = beside

    def find(self, name: str) -> TypeSchema | DefineDefinition | None:
        name = name.lower().removeprefix("::")
        if name in CORE_TYPES:
            return CORE_TYPES[name]
        found = self._inputs.memo(("resource type", name), self._load, name)
        if found is None and isinstance(known := self._containers.loaded.get(name), DefineDefinition):
            self._inputs.keep_private()
            return known
        if type(found) is DefineDefinition and found.beside:
            self._beside.add(found.beside)
        return found

    def _load(self, name: str) -> TypeSchema | DefineDefinition | None:
        if path := self._codebase.plugins.ruby_files("lib/puppet/type").get(name):
            return self._languages.ruby_resource_type(name, path)
        found = self._containers.peek(name)
        if "::" not in name and (path := self._codebase.plugins.python_file("types", name)):
            if isinstance(found, DefineDefinition):
                raise CompileError(f"'{name}' is also defined in {path}", found.position)
            return self._languages.python_resource_type(name, path)
        return found if isinstance(found, DefineDefinition) else MODULE_TYPES.get(name)

    def provider_attributes(self, type_name: str) -> set[str]:
        """Those that providers' files add to a type. Few do, so ask only about an attribute that the type lacks."""
        paths = self._codebase.plugins.ruby_files(f"lib/puppet/provider/{type_name}").values()
        sources = filter(None, map(self._codebase.source, paths))
        return {name for source in sources for name in self._languages.ruby_provider_attributes(source.text)}

    def required(self, name: str) -> TypeSchema | DefineDefinition:
        if found := self.find(name):
            return found
        lowered = name.lower()
        known = [*CORE_TYPES, *MODULE_TYPES, *self._codebase.plugins.ruby_files("lib/puppet/type")]
        hint = self._containers.hint(lowered, *known)
        hint = " It is a class: use include." if self._containers.find(lowered) else hint
        raise CompileError(f"Unknown resource type '{name}'.{hint}", code="unknown_type")
