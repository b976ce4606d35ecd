"""Finds a data type: a built-in one, an alias, one written in Ruby, or the name of a resource type."""

from bunraku_catalog.references import capitalized
from bunraku_catalog.types import CORE_TYPES
from bunraku_compiler.datatypes.base import Alias, DataType
from bunraku_compiler.datatypes.names import BUILTIN
from bunraku_compiler.datatypes.references import ResourceType
from bunraku_compiler.errors import CompileError, did_you_mean
from bunraku_compiler.layout import QUALIFIED_NAME
from bunraku_compiler.loading.aliases import resolve_alias
from bunraku_compiler.loading.beside import Beside
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.containers import Containers
from bunraku_compiler.loading.languages import Languages
from bunraku_compiler.loading.manifests import Manifests
from bunraku_compiler.loading.resource_types import ResourceTypes
from bunraku_compiler.syntax.definitions import AliasDefinition


class DataTypes:
    """The data types of one compile."""

    def __init__(
        self,
        codebase: Codebase,
        languages: Languages,
        manifests: Manifests,
        containers: Containers,
        resource_types: ResourceTypes,
        beside: Beside,
    ) -> None:
        self._codebase = codebase
        self._inputs = codebase.inputs
        self._languages = languages
        self._manifests = manifests
        self._containers = containers
        self._resource_types = resource_types
        self._beside = beside
        self._resolved_beside: dict[str, Alias] = {}

    def find(self, name: str) -> DataType | None:
        lowered = name.lower().removeprefix("::")
        if lowered in BUILTIN:
            return BUILTIN[lowered]
        if lowered in self._beside.aliases:
            return self._alias_beside(lowered)
        key = ("alias", lowered)
        if alias := self._inputs.in_progress(key) or self._inputs.memo(key, self._load_alias, lowered):
            return alias
        known = self._resource_types.find(lowered) or lowered == "node" or self._containers.peek(lowered)
        return ResourceType(capitalized(lowered)) if known else None

    def _alias_beside(self, name: str) -> Alias:
        def resolve() -> Alias:
            self._inputs.keep_private()
            return resolve_alias(self._beside.aliases[name], self._inputs, self.find)

        self._inputs.keep_private()
        key = ("alias beside", name)
        if name not in self._resolved_beside:
            self._resolved_beside[name] = self._inputs.in_progress(key) or self._inputs.memo(key, resolve)
        return self._resolved_beside[name]

    def _load_alias(self, name: str) -> Alias | None:
        paths = self._paths(name, "types", ".pp", keep_module=False)
        definition = self._manifests.site.aliases.get(name) or self._codebase.sole_definition(
            name, paths, AliasDefinition
        )
        if definition:
            return resolve_alias(definition, self._inputs, self.find)
        if path := next(
            filter(self._inputs.kind, self._paths(name, "lib/puppet/datatypes", ".rb", keep_module=True)), None
        ):
            return self._languages.ruby_data_type(path, self.find)
        return None

    def required(self, name: str) -> DataType:
        if found := self.find(name):
            return found
        known = [
            *(kind.name for kind in BUILTIN.values()),
            *(each.name for each in self._manifests.site.aliases.values()),
        ]
        hint = did_you_mean(name, [*known, *map(capitalized, CORE_TYPES)]) or self._containers.hint(name.lower())
        raise CompileError(f"Resource type not found: {name}. It is not a data type either.{hint}", code="unknown_type")

    def _paths(self, name: str, subfolder: str, suffix: str, keep_module: bool) -> list[str]:
        """Where the environment, and then the module, would keep a file for a name."""
        module, *parts = name.split("::")
        paths = (
            [f"{self._codebase.layout.root}/{subfolder}/{'/'.join([module, *parts])}{suffix}"]
            if self._codebase.layout.root
            else []
        )
        if parts and (folder := self._codebase.layout.modules.get(module)):
            paths.append(f"{folder}/{subfolder}/{'/'.join([module] * keep_module + parts)}{suffix}")
        return paths if QUALIFIED_NAME.fullmatch(name) else []
