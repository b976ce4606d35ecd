"""hiera.yaml."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.inference import mismatch
from bunraku_compiler.datatypes.parsing import builtin_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.hiera.files import parse_yaml

if TYPE_CHECKING:
    from bunraku_compiler.loading.loader import Loader

_KINDS = ("data_hash", "lookup_key", "data_dig")
_LOCATIONS = ("path", "paths", "glob", "globs", "uri", "uris", "mapped_paths")
_SHARED = (
    ", ".join(f"Optional[{key}] => String[1]" for key in (*_KINDS, "datadir"))
    + ", Optional[options] => Hash[String, Data]"
)
_PLACES = ", ".join(
    f"Optional[{key}] => String[1], Optional[{key}s] => Array[String[1], 1]" for key in ("path", "glob", "uri")
)
_LEVELS = (
    f"Array[Struct[{{name => String[1], {_SHARED}, {_PLACES}, Optional[mapped_paths] => Array[String[1], 3, 3]}}]]"
)
_SCHEMAS = {
    5: f"Struct[{{version => Any, defaults => Optional[Struct[{{{_SHARED}}}]], hierarchy => Optional[{_LEVELS}],"
    f"Optional[default_hierarchy] => {_LEVELS}, Optional[plan_hierarchy] => {_LEVELS}}}]",
    4: "Struct[{version => Any, Optional[datadir] => String[1], Optional[hierarchy] => Array[Struct[{name => String[1],"
    "backend => Enum[yaml, json, hocon], Optional[datadir] => String[1], Optional[path] => String[1],"
    "Optional[paths] => Array[String[1]]}]]}]",
}


class Level(NamedTuple):
    name: str
    kind: str
    function: str
    datadir: str = ""
    location: str | None = None  # path, glob, uri or mapped_paths
    patterns: tuple[str, ...] = ()
    options: Mapping[str, Value] = MappingProxyType({})


class Config(NamedTuple):
    path: str
    version: int
    hierarchy: tuple[Level, ...]
    default_hierarchy: tuple[Level, ...] = ()


def load_config(path: str, layer: str, loader: "Loader") -> Config | None:
    """`layer` is global, environment or module. A version 3 file gives a Config with no levels."""
    data = loader.inputs.read(path)
    if data is None:
        return None
    given = parse_yaml(data, path, loader.settings.max_nesting)
    version = given.get("version", 3) if type(given) is dict else 3
    if version == 3 and layer != "global" and not loader.settings.strict:
        return Config(path, 3, ())
    if type(version) is not int or version not in _SCHEMAS:
        raise CompileError(f"{path} must be a hiera.yaml of version 5, and it is of version {version}")
    if not builtin_type(_SCHEMAS[version]).accepts(given):
        raise CompileError(f"{path} {mismatch(builtin_type(_SCHEMAS[version]), given)}")
    if "default_hierarchy" in given and layer != "module":
        raise CompileError(f"{path}: only a module's hiera.yaml can have a default_hierarchy")
    given = _from_version_4(given) if version == 4 else given
    defaults = given.get("defaults") or {"data_hash": "yaml_data"}
    hierarchy = [{"name": "Common", "path": "common.yaml"}] if given.get("hierarchy") is None else given["hierarchy"]
    return Config(
        path, version, _levels(hierarchy, defaults, path), _levels(given.get("default_hierarchy", []), defaults, path)
    )


def _from_version_4(given: dict[str, Value]) -> dict[str, Value]:
    levels = []
    for level in given.get("hierarchy", [{"name": "common", "backend": "yaml"}]):
        suffix = {"hocon": ".conf"}.get(level["backend"], f".{level['backend']}")
        paths = [
            path.removesuffix(suffix) + suffix for path in level.get("paths") or [level.get("path", level["name"])]
        ]
        datadir = level.get("datadir", given.get("datadir", "data"))
        levels.append(
            {"name": level["name"], "data_hash": f"{level['backend']}_data", "paths": paths, "datadir": datadir}
        )
    return {"hierarchy": levels}


def _levels(entries: list[dict[str, Value]], defaults: dict[str, Value], path: str) -> tuple[Level, ...]:
    levels: dict[str, Level] = {}
    for entry in entries:
        name, options = entry["name"], (defaults | entry).get("options", {})
        kinds = [key for key in _KINDS if key in entry] or [key for key in _KINDS if key in defaults]
        locations = [key for key in _LOCATIONS if key in entry]
        if name in levels:
            raise CompileError(f"{path}: the hierarchy has two levels named '{name}'")
        if len(kinds) != 1:
            raise CompileError(f"{path}: the level '{name}' needs exactly one of {', '.join(_KINDS)}")
        if len(locations) > 1:
            raise CompileError(f"{path}: the level '{name}' can have only one of {', '.join(_LOCATIONS)}")
        if "path" in options or "uri" in options:
            raise CompileError(f"{path}: the level '{name}' cannot have an option named path or uri")
        patterns: Value = entry[locations[0]] if locations else []
        levels[name] = Level(
            name=name,
            kind=kinds[0],
            function=(defaults | entry)[kinds[0]],
            datadir=os.path.join(os.path.dirname(path), (defaults | entry).get("datadir", "data")),
            location=next((key if key == "mapped_paths" else key.removesuffix("s") for key in locations), None),
            patterns=tuple(patterns) if type(patterns) is list else (patterns,),
            options=options,
        )
    return tuple(levels.values())
