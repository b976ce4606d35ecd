"""One place that Hiera looks in: a data file, or a function with its options."""

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

from bunraku_catalog.ruby_yaml import YamlReading
from bunraku_catalog.values import Value, to_key
from bunraku_compiler.datatypes.aliases import RICH_DATA
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.datatypes.objects import LookupContextBase
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.closures import Closure
from bunraku_compiler.evaluator.jumps import NotFound
from bunraku_compiler.evaluator.state import Call, Compilation, per_compile
from bunraku_compiler.hiera.config import Level
from bunraku_compiler.hiera.files import parse_hocon, parse_json, parse_yaml
from bunraku_compiler.hiera.interpolation import Context, needs_interpolation
from bunraku_compiler.values.basic import MISSING, copied, from_bytes, is_true, pairs_of

FILE_FUNCTIONS: dict[str, Literal["yaml", "json", "hocon"]] = {
    "yaml_data": "yaml",
    "json_data": "json",
    "hocon_data": "hocon",
    "eyaml_lookup_key": "yaml",
}


class Backend(Protocol):
    """A place that Hiera asks for keys."""

    def get(self, path: Sequence[str | int], context: Context) -> Value:
        """The value of the key `path[0]`, or MISSING."""

    def keys(self, context: Context) -> Collection[Value] | None:
        """None if only asking for a key can tell."""

    def parameters(self, name: str, context: Context) -> Collection[str] | None:
        """Those of a class that are among its keys."""

    def place(self, key: str) -> str: ...


@dataclass(eq=False, repr=False)
class DataFile:
    """A parsed data file, which compiles share."""

    values: dict[Value, Value]
    lines: dict[Value, int]
    warning: str | None = None
    binaries: Sequence[str] = ()
    # For each key that has been asked for, whether its value has something to interpolate.
    dynamic: dict[Value, bool] = field(default_factory=dict)

    @cached_property
    def by_class(self) -> dict[str, list[str]]:
        return _by_class(self.values)


def _by_class(keys: Iterable[Value]) -> dict[str, list[str]]:
    parameters: dict[str, list[str]] = {}
    for key in keys:
        if type(key) is str:
            owner, _, name = key.rpartition("::")
            parameters.setdefault(owner, []).append(name)
    return parameters


@dataclass
class AskedOfFiles:
    """What one compile has asked of data files."""

    files: dict[str, str] = field(default_factory=dict)  # each one's syntax, by its path
    whole: set[str] = field(default_factory=set)  # those of which it used more than the keys below
    keys: set[str | int] = field(default_factory=set)
    classes: set[str] = field(default_factory=set)


asked_of_files = per_compile(lambda _: AskedOfFiles())


def data_memo_key(path: str, syntax: str) -> Hashable:
    return "data", path, syntax


def load_data_file(path: str, syntax: str, compilation: Compilation) -> DataFile:
    def load() -> DataFile:
        data = compilation.inputs.read(path)
        if data is None:
            raise CompileError(f"Hiera cannot read {path}, as it is not a file")
        reading = YamlReading(max_nesting=compilation.settings.max_nesting)
        if syntax == "yaml":
            values = parse_yaml(data, path, reading)
        else:
            values = (
                parse_json(data, path)
                if syntax == "json"
                else parse_hocon(data, path, compilation.inputs.environment_variable)
            )
        if type(values) is dict or (not is_true(values) and syntax == "yaml"):
            return DataFile(values or {}, reading.lines, binaries=reading.binaries)
        message = f"{path} does not hold a hash of keys and values"
        if compilation.settings.strict or syntax != "yaml":
            raise CompileError(message)
        return DataFile({}, {}, message)

    return compilation.inputs.memo(data_memo_key(path, syntax), load)


def _checked(value: object, key: object, place: str) -> Value:
    if not RICH_DATA.accepts(value):
        raise CompileError(
            f"The value of '{key}' in {place} is not valid data. Put quotes around anything that starts with a colon, "
            "and around keys such as on, yes, no and null"
        )
    return value


class FileBackend:
    """A data file as one compile reads it."""

    def __init__(self, function: str, options: dict[str, Value], compilation: Compilation) -> None:
        if type(options.get("path")) is not str:
            raise CompileError(f"A level that uses {function} needs one of path, paths, glob, globs or mapped_paths")
        self._options = options
        self._encrypted = function == "eyaml_lookup_key"
        self._decrypted: dict[Value, Value] = {}  # Like any lookup_key function, eyaml is asked once for a key.
        self._file = load_data_file(options["path"], FILE_FUNCTIONS[function], compilation)
        self._asked = asked_of_files(compilation)
        self._asked.files[options["path"]] = FILE_FUNCTIONS[function]
        if self._file.binaries:
            for text in self._file.binaries:
                compilation.binary_strings.add(text)
        if self._file.warning:
            compilation.log("warning", self._file.warning, None)

    def get(self, path: Sequence[str | int], context: Context) -> Value:
        key, file = path[0], self._file
        self._asked.keys.add(key)
        value = file.values.get(key, MISSING)
        if value is MISSING:
            return value
        if key not in file.dynamic:
            file.dynamic[key] = needs_interpolation(_checked(value, key, self.place(str(key))))
        try:
            if self._encrypted:
                from bunraku_compiler.hiera.eyaml import decrypt

                if key not in self._decrypted:
                    self._decrypted[key] = context.interpolate(decrypt(value, self._options, context.scope.compilation))
                return self._decrypted[key]
            if file.dynamic[key]:
                return context.interpolate(value)
            return value if key == "lookup_options" else copied(value)  # No code ever sees the options.
        except CompileError as error:
            raise error.within(f"in the value of '{key}' in {self.place(str(key))}") from None

    def keys(self, context: Context) -> Collection[Value]:
        self._asked.whole.add(self._options["path"])
        return self._file.values.keys()

    def parameters(self, name: str, context: Context) -> Collection[str]:
        self._asked.classes.add(name)
        return self._file.by_class.get(name, ())

    def place(self, key: str) -> str:
        line = self._file.lines.get(key)
        return f"{self._options['path']}{f':{line}' if line else ''}"


@per_compile
def _file_cache(compilation: Compilation) -> dict[str | tuple[str, str], Value]:
    """What `cached_file_data` has made of each path, and what `yaml_data` and its kin have, by name and path."""
    return {}


class LookupContext(LookupContextBase):
    """The `$context` that a backend function is given."""

    def __init__(self, context: Context, module: str | None, cache: dict[Value, Value]) -> None:
        self.context = context
        self._module = module
        self._cache = cache
        self.identity = id(cache)

    def call_method(self, name: str, arguments: list[Value], block: Callable[..., Value] | None) -> Value:
        inputs = self.context.scope.compilation.inputs
        match name, arguments:
            case "not_found", []:
                raise NotFound(None, None)
            case "interpolate", [value]:
                return self.context.interpolate(value)
            case "environment_name", []:
                return inputs.variable("environment")[0]
            case "module_name", []:
                return self._module
            case "cache", [key, value]:
                self._cache[to_key(key)] = value
                return value
            case "cache_all", [dict() as entries]:
                return self._cache.update(entries)
            case "cache_has_key", [key]:
                return to_key(key) in self._cache
            case "cached_value", [key]:
                return self._cache.get(to_key(key))
            case "cached_entries", [] if block is None:
                return pairs_of(self._cache)
            case "cached_entries", [] if block:
                for entry in pairs_of(self._cache):
                    block(*([entry] if isinstance(block, Closure) and block.arity == 1 else entry))
                return None
            case "cached_file_data", [str() as path]:
                return self._file_data(path, block)
            case "explain", []:
                return None  # Its block is for `lookup --explain` only.
        raise CompileError(f"Puppet::LookupContext has no method {name} that takes {len(arguments)} arguments")

    def _file_data(self, path: str, block: Callable[..., Value] | None) -> Value:
        compilation = self.context.scope.compilation
        known = _file_cache(compilation)
        if path not in known:
            if (data := compilation.inputs.read(os.path.abspath(path))) is None:
                raise CompileError(f"cached_file_data(): there is no file {path}")
            known[path] = block(from_bytes(data)) if block else from_bytes(data)
        return known[path]


class FunctionBackend:
    """A level that calls a module's function."""

    def __init__(self, level: Level, options: dict[str, Value], module: str | None) -> None:
        self._level = level
        self._options = options
        self._module = module
        self._cache: dict[Value, Value] = {}
        self._answers: dict[tuple[str | int, ...], Value] = {}
        self._by_class: dict[str, list[str]] | None = None

    def _ask(self, question: tuple[str | int, ...], context: Context, *arguments: object) -> Value:
        if question in self._answers:
            return self._answers[question]
        if self._level.kind != "v4_data_hash":
            # Backends change their options, as by writing the key into the URI. With a place, each call has its own.
            has_place = "path" in self._options or "uri" in self._options
            options = dict(self._options) if has_place else self._options
            arguments += (options, LookupContext(context, self._module, self._cache))
        try:
            answer = context.scope.call(self._level.function, list(arguments), None)
        except NotFound:
            if question:
                return MISSING  # As in Puppet, it is asked again: a variable that it reads may be set by then.
            answer = MISSING
        except CompileError as error:
            raise error.within(f"in the Hiera level '{self._level.name}'") from None
        self._answers[question] = answer
        return answer

    def _all(self, context: Context) -> dict[Value, Value]:
        values = self._ask((), context)
        if type(values) is not dict and values is not MISSING:
            raise CompileError(
                f"The data_hash function {self._level.function} must return a Hash, got {described(values)}"
            )
        return values if type(values) is dict else {}

    def get(self, path: Sequence[str | int], context: Context) -> Value:
        if self._level.kind == "lookup_key":
            value = self._ask((path[0],), context, path[0])
        elif self._level.kind == "data_dig":
            value = self._ask(tuple(path), context, list(path))
            for segment in reversed(path[1:]) if value is not MISSING else ():
                value = [*[None] * min(segment, 10**6), value] if type(segment) is int else {segment: value}
        else:
            value = context.interpolate(self._all(context).get(path[0], MISSING))
        return value if value is MISSING else _checked(value, path[0], self.place(""))

    def keys(self, context: Context) -> Collection[Value] | None:
        return None if self._level.kind in ("lookup_key", "data_dig") else self._all(context).keys()

    def parameters(self, name: str, context: Context) -> Collection[str] | None:
        if self._by_class is None and (keys := self.keys(context)) is not None:
            self._by_class = _by_class(keys)
        return None if self._by_class is None else self._by_class.get(name, ())

    def place(self, key: str) -> str:
        return f"the function {self._level.function} of the level '{self._level.name}'"


def call_builtin(name: str, call: Call, *arguments: Value) -> Value:
    *key, options, given = arguments
    if not key:
        # The caller may change it, and what other compiles share is worked out from the file's own values.
        known, place = _file_cache(call.compilation), (name, options["path"])
        if place not in known:
            asked_of_files(call.compilation).whole.add(options["path"])
            known[place] = copied(load_data_file(options["path"], FILE_FUNCTIONS[name], call.compilation).values)
        return known[place]
    if (value := FileBackend(name, options, call.compilation).get(key, given.context)) is MISSING:
        raise NotFound(None, None)
    return value
