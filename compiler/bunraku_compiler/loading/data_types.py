"""Finds a data type: a built-in one, an alias, one written in Ruby, or the name of a resource type."""

from typing import TYPE_CHECKING

from bunraku_catalog.references import capitalized
from bunraku_catalog.types import CORE_TYPES
from bunraku_compiler.datatypes.base import Alias, DataType
from bunraku_compiler.datatypes.builtin import BUILTIN
from bunraku_compiler.datatypes.references import ResourceType
from bunraku_compiler.errors import CompileError, did_you_mean
from bunraku_compiler.layout import QUALIFIED_NAME
from bunraku_compiler.loading.aliases import resolve_alias
from bunraku_compiler.syntax.definitions import AliasDefinition

if TYPE_CHECKING:
    from bunraku_compiler.loading.loader import Loader


class DataTypes:
    def __init__(self, loader: "Loader") -> None:
        self._loader = loader
        self._inputs = loader.inputs

    def find(self, name: str) -> DataType | None:
        lowered = name.lower().removeprefix("::")
        if lowered in BUILTIN:
            return BUILTIN[lowered]
        if lowered in self._loader.beside.aliases:
            return self._loader.beside.alias(lowered, self._loader)
        key = ("alias", lowered)
        if alias := self._inputs.in_progress(key) or self._inputs.memo(key, self._load_alias, lowered):
            return alias
        known = self._loader.resource_types.find(lowered) or lowered == "node" or self._loader.containers.peek(lowered)
        return ResourceType(capitalized(lowered)) if known else None

    def _load_alias(self, name: str) -> Alias | None:
        paths = self._paths(name, "types", ".pp", keep_module=False)
        definition = self._loader.site.aliases.get(name) or self._loader.sole_definition(name, paths, AliasDefinition)
        if definition:
            return resolve_alias(definition, self._loader)
        if path := next(
            filter(self._inputs.kind, self._paths(name, "lib/puppet/datatypes", ".rb", keep_module=True)), None
        ):
            from bunraku_compiler.ruby.data_types import load_data_type

            return load_data_type(path, self._loader)
        return None

    def required(self, name: str) -> DataType:
        if found := self.find(name):
            return found
        known = [*(kind.name for kind in BUILTIN.values()), *(each.name for each in self._loader.site.aliases.values())]
        hint = did_you_mean(name, [*known, *map(capitalized, CORE_TYPES)]) or self._loader.containers.hint(name.lower())
        raise CompileError(f"Resource type not found: {name}. It is not a data type either.{hint}")

    def _paths(self, name: str, subfolder: str, suffix: str, keep_module: bool) -> list[str]:
        """Where the environment, and then the module, would keep a file for a name."""
        module, *parts = name.split("::")
        paths = (
            [f"{self._loader.layout.root}/{subfolder}/{'/'.join([module, *parts])}{suffix}"]
            if self._loader.layout.root
            else []
        )
        if parts and (folder := self._loader.layout.modules.get(module)):
            paths.append(f"{folder}/{subfolder}/{'/'.join([module] * keep_module + parts)}{suffix}")
        return paths if QUALIFIED_NAME.fullmatch(name) else []
