"""The resource types that are known without any module: one file each, in `core/` or `modules/`."""

import os
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib import import_module

from bunraku_catalog.schemas import TypeSchema


class _Folder(Mapping[str, TypeSchema]):
    """The types of a folder, by name. Each is imported when it is first used, as a run needs few of them."""

    def __init__(self, folder: str) -> None:
        files = sorted(os.listdir(os.path.join(os.path.dirname(__file__), folder)))
        names = (file.removesuffix(".py") for file in files if file.endswith(".py") and file != "__init__.py")
        self._modules = {name: f"{__name__}.{folder}.{name}" for name in names}

    def __getitem__(self, name: str) -> TypeSchema:
        return _load(self._modules[name])

    def __contains__(self, name: object) -> bool:
        return name in self._modules

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


@cache
def _load(module: str) -> TypeSchema:
    schema: TypeSchema = import_module(module).SCHEMA
    return schema


CORE_TYPES = _Folder("core")
MODULE_TYPES = _Folder("modules")
# What `cmd.call` declares. `function` names a plugin, and `callable` something that `apply` holds in memory.
CALL_TYPE = TypeSchema(
    "python_call", frozenset({"name", "function", "arguments", "callable", "refreshonly"}), python=True
)
TYPE_NAMES = frozenset({*CORE_TYPES, *MODULE_TYPES, CALL_TYPE.name})


@lru_cache(maxsize=1024)
def known_schema(type_name: str) -> TypeSchema | None:
    if type_name == CALL_TYPE.name:
        return CALL_TYPE
    return CORE_TYPES.get(type_name) or MODULE_TYPES.get(type_name)


def secret_attributes(type_name: str) -> tuple[str, ...]:
    schema = known_schema(type_name.lower())
    return schema.secrets if schema else ()
