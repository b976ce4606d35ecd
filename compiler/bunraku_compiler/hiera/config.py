"""hiera.yaml."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from bunraku_catalog.ruby_yaml import YamlReading
from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.inference import mismatch
from bunraku_compiler.datatypes.parsing import builtin_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.hiera.files import parse_yaml
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.puppet_settings import SettingValues
from bunraku_compiler.values.basic import flatten

_KINDS = ("data_hash", "lookup_key", "data_dig")
_DATA_FUNCTION = "v4_data_hash"  # Puppet 4's, which takes no arguments
_LOCATIONS = ("path", "paths", "glob", "globs", "uri", "uris", "mapped_paths")
_SHARED = (
    ", ".join(f"Optional[{key}] => String[1]" for key in (*_KINDS, "datadir"))
    + ", Optional[options] => Hash[String, Data]"
)
_PLACES = ", ".join(
    f"Optional[{key}] => String[1], Optional[{key}s] => Array[String[1], 1]" for key in ("path", "glob", "uri")
)
_LEVELS = (
    f"Array[Struct[{{name => String[1], {_SHARED}, {_PLACES}, Optional[mapped_paths] => Array[String[1], 3, 3],"
    f"Optional[{_DATA_FUNCTION}] => String[1], Optional[hiera3_backend] => String[1]}}]]"
)
_SCHEMAS = {
    5: f"Struct[{{version => Any, defaults => Optional[Struct[{{{_SHARED}}}]], hierarchy => Optional[{_LEVELS}],"
    f"Optional[default_hierarchy] => {_LEVELS}, Optional[plan_hierarchy] => {_LEVELS}}}]",
    4: "Struct[{version => Any, datadir => Optional[String[1]], hierarchy => Optional[Array[Struct[{name => String[1],"
    "backend => Enum[yaml, json, hocon], Optional[datadir] => String[1], Optional[path] => String[1],"
    "Optional[paths] => Array[String[1]]}]]]}]",
    3: "Struct[{version => Any, backends => Optional[Variant[String[1], Array[String[1]]]],"
    "hierarchy => Optional[Variant[String[1], Array[String[1]]]], Optional[logger] => String[1],"
    "merge_behavior => Optional[Enum[deep, deeper, native]],"
    "deep_merge_options => Optional[Hash[String[1], Variant[String, Boolean]]]}]",
}
# The backends of versions 3 and 4, each with its kind of function and its files' extension.
_BACKENDS = {
    "yaml": ("data_hash", "yaml_data", ".yaml"),
    "json": ("data_hash", "json_data", ".json"),
    "hocon": ("data_hash", "hocon_data", ".conf"),
    "eyaml": ("lookup_key", "eyaml_lookup_key", ".eyaml"),
}
_COMMON = [{"name": "Common", "path": "common.yaml"}]
_YAML = {"data_hash": "yaml_data"}


class Level(NamedTuple):
    """One entry of a hierarchy."""

    name: str
    kind: str
    function: str
    datadir: str = ""
    location: str | None = None  # path, glob, uri or mapped_paths
    patterns: tuple[str, ...] = ()
    options: Mapping[str, Value] = MappingProxyType({})
    extension: str = ""  # added to each path that lacks it, before version 5


class Config(NamedTuple):
    """A parsed hiera.yaml."""

    path: str
    version: int
    hierarchy: tuple[Level, ...]
    default_hierarchy: tuple[Level, ...] = ()
    hash_merge: Value = None  # what version 3 has `hiera_hash` do in place of a hash merge
    is_ignored: bool = False  # as version 3 is, outside the global layer


def load_config(path: str, layer: str, codebase: Codebase) -> Config | None:
    """`layer` is global, environment or module."""
    data = codebase.inputs.read(path)
    if data is None:
        return None
    given = parse_yaml(data, path, YamlReading(max_nesting=codebase.settings.max_nesting))
    given = given if type(given) is dict else {}
    version = 3 if given.get("version") is None else given["version"]
    if version == 3 and layer != "global" and not codebase.settings.strict:
        return Config(path, 3, (), is_ignored=True)
    if type(version) is not int or version not in (5, 3 if layer == "global" else 4):
        raise CompileError(f"{path} must be a hiera.yaml of version 5, and it is of version {version}")
    if version == 3:
        return _version_3(given, path, codebase)
    _check(given, version, path)
    if version == 4:
        return _version_4(given, path)
    if "default_hierarchy" in given and layer != "module":
        raise CompileError(f"{path}: only a module's hiera.yaml can have a default_hierarchy")
    defaults = given.get("defaults") or _YAML
    hierarchy = _COMMON if given.get("hierarchy") is None else given["hierarchy"]
    return Config(
        path, 5, _levels(hierarchy, defaults, path), _levels(given.get("default_hierarchy", []), defaults, path)
    )


def with_provider(provider: object, config: Config | None, owner: str, declared_in: str) -> Config | None:
    """What is in effect where environment.conf or metadata.json names a data provider, as Puppet 4 had them do."""
    if provider is None or (config and config.version == 5):
        return config
    if provider == "none":
        return None
    if provider == "function":
        return Config(declared_in, 5, (Level("data", _DATA_FUNCTION, f"{owner}::data"),))
    if provider != "hiera":
        raise CompileError(f"{declared_in}: the data provider must be hiera, function or none, and it is '{provider}'")
    if config and config.is_ignored:
        raise CompileError(f"{declared_in} asks for Hiera, but {config.path} is of version 3")
    return config or Config(declared_in, 5, _levels(_COMMON, _YAML, declared_in))


def _check(given: dict[str, Value], version: int, path: str) -> None:
    schema = builtin_type(_SCHEMAS[version])
    if not schema.accepts(given):
        raise CompileError(f"{path} {mismatch(schema, given)}")


def _version_3(given: dict[str, Value], path: str, codebase: Codebase) -> Config:
    """Each backend is one level, which goes through the whole hierarchy."""
    backends = flatten([_or(given.get("backends"), "yaml")])
    _check({key: value for key, value in given.items() if key not in backends}, 3, path)
    patterns = tuple(flatten([_or(given.get("hierarchy"), ["nodes/%{::trusted.certname}", "common"])]))
    usual_datadir = f"{SettingValues(codebase.settings).get('codedir')}/environments/%{{::environment}}/hieradata"
    levels = []
    for name in backends:
        options = given.get(name, {})
        if name not in _BACKENDS:
            raise CompileError(f"{path}: of Hiera 3's backends, {', '.join(_BACKENDS)} are supported, and not '{name}'")
        if backends.count(name) > 1:
            raise CompileError(f"{path} names the backend '{name}' twice")
        if type(options) is not dict or type(datadir := options.get("datadir") or usual_datadir) is not str:
            raise CompileError(f"{path}: the settings of '{name}' must be a hash, whose datadir is a path")
        kind, function, extension = _BACKENDS[name]
        extension = extension if options.get("extension") is None else f".{options['extension']}"
        levels.append(Level(name, kind, function, datadir, "path", patterns, options, extension))
    strategy = {"deep": "reverse_deep", "deeper": "unconstrained_deep"}.get(given.get("merge_behavior", ""))
    merge = strategy and {"strategy": strategy, **(given.get("deep_merge_options") or {})}
    return Config(path, 3, tuple(levels), hash_merge=merge)


def _version_4(given: dict[str, Value], path: str) -> Config:
    levels: dict[str, Level] = {}
    for entry in _or(given.get("hierarchy"), [{"name": "common", "backend": "yaml"}]):
        if (name := entry["name"]) in levels:
            raise CompileError(f"{path}: the hierarchy has two levels named '{name}'")
        kind, function, extension = _BACKENDS[entry["backend"]]
        datadir = os.path.join(os.path.dirname(path), entry.get("datadir") or given.get("datadir") or "data")
        patterns = tuple(entry.get("paths", [entry.get("path", name)]))
        levels[name] = Level(name, kind, function, datadir, "path", patterns, extension=extension)
    return Config(path, 4, tuple(levels.values()))


def _or(value: object, default: object) -> Value:
    return default if value is None else value


def _levels(entries: list[dict[str, Value]], defaults: dict[str, Value], path: str) -> tuple[Level, ...]:
    levels: dict[str, Level] = {}
    for entry in entries:
        name, options = entry["name"], (defaults | entry).get("options", {})
        kinds = [key for key in (*_KINDS, _DATA_FUNCTION) if key in entry] or [key for key in _KINDS if key in defaults]
        locations = [key for key in _LOCATIONS if key in entry]
        if name in levels:
            raise CompileError(f"{path}: the hierarchy has two levels named '{name}'")
        if "hiera3_backend" in entry:
            raise CompileError(
                f"{path}: the level '{name}' has a hiera3_backend, which is not supported. "
                "Use the backend's function for Hiera 5, such as `lookup_key: eyaml_lookup_key`"
            )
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
