"""stdlib's functions that read and write JSON, YAML and other formats."""

import os
import re
from collections.abc import Callable
from functools import partial

from bunraku_catalog.errors import DataError
from bunraku_catalog.ruby_json import read_json
from bunraku_catalog.values import Sensitive, Value, from_key, to_key
from bunraku_compiler.errors import CompileError
from bunraku_compiler.functions.registry import Call, stdlib
from bunraku_compiler.functions.stdlib.release import rewraps_secrets
from bunraku_compiler.layout import glob
from bunraku_compiler.runtime.rich_data import encode
from bunraku_compiler.values import serializing
from bunraku_compiler.values.basic import MISSING, flatten, from_bytes, is_true, pairs_of, to_bytes
from bunraku_compiler.values.text import inspect, ruby_text

_JSON_STYLE = (
    "Optional[Struct[{indent => Optional[String], space => Optional[String], space_before => Optional[String],"
    "object_nl => Optional[String], array_nl => Optional[String], allow_nan => Optional[Boolean],"
    "max_nesting => Optional[Integer[-1]]}]]"
)


@stdlib("stdlib::rewrap_sensitive_data", "Any", block="optional")
def rewrap_sensitive_data(call: Call, value: Value) -> Value:
    return _rewrapped(call, value, call.block or (lambda plain: plain))


def _rewrapped(call: Call, value: Value, change: Callable[[Value], Value]) -> Value:
    """What `change` makes of a value with its secrets unwrapped. That is Sensitive if there were any."""
    secrets: list[Value] = []

    def unwrapped(part: Value) -> Value:
        if type(part) is Sensitive:
            secrets.append(part)
            return unwrapped(part.value)
        if type(part) is dict:
            return {to_key(unwrapped(key)): unwrapped(item) for key, item in pairs_of(part)}
        return list(map(unwrapped, part)) if type(part) is list else part

    plain = unwrapped(value)
    call.compilation.note_secrets(secrets)
    return Sensitive(change(plain)) if secrets else change(value)


def _rewrapping(write: Callable[..., str]) -> Callable[..., Value]:
    def run(call: Call, value: Value, *options: Value) -> Value:
        if not rewraps_secrets(call):
            return write(call, value, *options)
        return _rewrapped(call, value, lambda plain: write(call, plain, *options))

    return run


@stdlib("to_json", "Any")
@_rewrapping
def to_json(call: Call, value: Value) -> str:
    return serializing.to_json(value)


@stdlib("to_json_pretty", "Collection", optional=["Optional[Boolean]", _JSON_STYLE])
@_rewrapping
def to_json_pretty(call: Call, value: Value, skip_undef: bool | None = False, style: Value = None) -> str:
    given = {name: option for name, option in (style or {}).items() if option is not None}
    value = call.function("delete_undef_values", value) if skip_undef else value
    if 0 < given.get("max_nesting", 0) < _depth(value):
        raise CompileError(f"to_json_pretty(): the value nests deeper than {given['max_nesting']}")
    return serializing.to_json(value, {**serializing.PRETTY, **given}) + "\n"


def _depth(value: Value) -> int:
    return (
        1 + max(map(_depth, value.values() if type(value) is dict else value), default=0)
        if type(value) in (list, dict)
        else 0
    )


@stdlib("to_yaml", "Any", optional=["Hash"])
@_rewrapping
def to_yaml(call: Call, value: Value, options: Value = None) -> str:
    return serializing.to_yaml(value, options)


def _source_code(value: Value, arrow: str, constants: dict[str, str]) -> str:
    if type(value) is list:
        return f"[{', '.join(_source_code(item, arrow, constants) for item in value)}]"
    if type(value) is dict:
        return (
            "{"
            + ", ".join(inspect(key) + arrow + _source_code(item, arrow, constants) for key, item in value.items())
            + "}"
        )
    return constants.get(inspect(value), inspect(value))


@stdlib("to_python", "Any")
@_rewrapping
def to_python(call: Call, value: Value) -> str:
    return _source_code(encode(value), ": ", {"true": "True", "false": "False", "nil": "None"})


@stdlib("to_ruby", "Any")
@_rewrapping
def to_ruby(call: Call, value: Value) -> str:
    return _source_code(encode(value), " => ", {})


@stdlib("to_toml", "Hash")
@_rewrapping
def to_toml(call: Call, table: dict[Value, Value]) -> str:
    return _toml(table)


def _toml(table: dict[Value, Value], path: str = "", header: str | None = None) -> str:
    plain, nested, repeated = "", "", ""
    for key, value in sorted(
        ((ruby_text(from_key(key)), value) for key, value in table.items()), key=lambda pair: pair[0]
    ):
        key = key if re.fullmatch(r"[a-zA-Z0-9_-]*", key) else '"' + key.replace('"', '\\"') + '"'
        inner = f"{path}.{key}" if path else key
        if type(value) is dict:
            nested += _toml(value, inner)
        elif type(value) is list and value and all(type(item) is dict for item in value):
            repeated += "".join(_toml(item, inner, f"[[{inner}]]\n") for item in value)
        else:
            text = re.sub(r"\\(#[$@{])", r"\1", inspect(value)) if type(value) is str else inspect(value)
            plain += f"{key} = {text}\n"
    return (header or (f"[{path}]\n" if path and (plain or not table) else "")) + plain + nested + repeated


def _json(data: bytes, origin: str) -> Value:
    text = from_bytes(data).removeprefix("\ufeff")
    try:
        return read_json(text)
    except DataError as error:
        start = error.column - 1
        place = " near '{}'".format(text.split("\n")[error.line - 1][start : start + 20]) if error.line else ""
        raise CompileError(f"{origin} is not valid JSON{place}") from None


def _other(syntax: str, data: bytes, origin: str) -> Value:
    from bunraku_compiler.hiera.files import parse_hocon, parse_yaml

    try:
        return parse_yaml(data, origin) if syntax == "yaml" else parse_hocon(data, origin)
    except CompileError as error:
        raise CompileError(f"{error.location or origin}: {error.message}") from None


_Parser = Callable[[bytes, str], Value]


def _parse(parser: _Parser, call: Call, text: str | bytes, default: Value = MISSING, origin: str = "The text") -> Value:
    try:
        value = parser(text if isinstance(text, bytes) else to_bytes(text), origin)
    except CompileError:
        if default is MISSING or default is False:
            raise
        return default
    return value if is_true(value) else None if default is MISSING else default


def _load(parser: _Parser, call: Call, path: str, default: Value = MISSING) -> Value:
    if path.startswith(("http://", "https://")):
        raise CompileError(
            "Loading data from a URL during a compile is not supported. Put it in Hiera, or use generate()"
        )
    if (data := call.inputs.read(os.path.abspath(path))) is None:
        call.log("warning", f"There is no file {path} to load")
        return None if default is MISSING else default
    return _parse(parser, call, data, default, path)


_YAML = partial(_other, "yaml")
stdlib("parsejson", "String", optional=["Any"], legacy=True)(partial(_parse, _json))
stdlib("parsepson", "String[1]", optional=["Any"])(partial(_parse, _json))
stdlib("parseyaml", "String", optional=["Any"], legacy=True)(partial(_parse, _YAML))
stdlib("parsehocon", "String", optional=["Any"])(partial(_parse, partial(_other, "hocon")))
stdlib("loadjson", "String", optional=["Any"], legacy=True)(partial(_load, _json))
stdlib("loadyaml", "String", optional=["Any"], legacy=True)(partial(_load, _YAML))


@stdlib("get_module_path", "String", legacy=True)
def get_module_path(call: Call, module: str) -> str:
    if (folder := call.compilation.loader.layout.modules.get(module)) is None:
        raise CompileError(f"Could not find module {module} on the module path")
    return folder


@stdlib("load_module_metadata", "String", optional=["Any"], legacy=True)
def load_module_metadata(call: Call, module: str, optional: Value = False) -> Value:
    path = f"{get_module_path(call, module)}/metadata.json"
    if (data := call.inputs.read(path)) is None and not is_true(optional):
        raise CompileError(f"load_module_metadata(): the module {module} has no metadata.json")
    return {} if data is None else _json(data, path)


@stdlib("glob", "Variant[String, Array[String]]", legacy=True)
def glob_(call: Call, patterns: Value) -> list[str]:
    if not all(pattern.startswith("/") and "\0" not in pattern for pattern in flatten([patterns])):
        raise CompileError("glob() needs absolute patterns")
    return [path for pattern in flatten([patterns]) for path in glob(pattern, call.inputs) if call.inputs.kind(path)]
