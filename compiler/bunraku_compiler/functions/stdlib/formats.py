"""stdlib's functions that write JSON, YAML and other formats."""

import re

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.rich_data import encode
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.stdlib import serializing
from bunraku_compiler.functions.stdlib.hashes import delete_undef_values
from bunraku_compiler.functions.stdlib.native import BUILT_IN, Unhandled, plain, stdlib
from bunraku_compiler.values.text import inspect

_JSON_STYLE = (
    "Struct[{indent => Optional[String], space => Optional[String], space_before => Optional[String],"
    "object_nl => Optional[String], array_nl => Optional[String], allow_nan => Optional[Boolean],"
    "max_nesting => Optional[Integer[-1]]}]"
)
_JSON_NESTING = 100


def _nested_at_most(limit: int, value: object) -> Value:
    if 0 < limit < _depth(value):
        raise CompileError(f"The value nests deeper than {limit}, so it cannot be written as JSON")
    return value


@stdlib("to_json", "Any")
def to_json(call: Call, value: object) -> str:
    return serializing.to_json(_nested_at_most(_JSON_NESTING, plain(value)))


@stdlib("to_json_pretty", "Collection", optional=["Optional[Boolean]", _JSON_STYLE])
def to_json_pretty(call: Call, value: object, skip_undef: bool | None = False, style: Value = None) -> str:
    style = style or {}
    if None in style.values():
        raise Unhandled("to_json_pretty(): an option is undef")
    value = plain(delete_undef_values(call, value) if skip_undef else value)
    _nested_at_most(style.get("max_nesting", _JSON_NESTING), value)
    return serializing.to_json(value, {**serializing.PRETTY, **style}) + "\n"


def _depth(value: Value) -> int:
    return (
        1 + max(map(_depth, value.values() if type(value) is dict else value), default=0)
        if type(value) in (list, dict)
        else 0
    )


@stdlib("to_yaml", "Any", optional=["Hash[String, Any]"], before=(8, 2))
def to_yaml_without_options(call: Call, value: object, options: dict[str, object] | None = None) -> str:
    """These releases pass the options on under names that Ruby takes no notice of."""
    return to_yaml(call, value)


@stdlib("to_yaml", "Any", optional=["Hash[String, Any]"], since=(8, 2))
def to_yaml(call: Call, value: object, options: dict[str, object] | None = None) -> str:
    options = options or {}
    if unwritten := options.keys() & {"canonical", "header", "version", "stringify_names"}:
        raise Unhandled(f"to_yaml() does not have the option {min(unwritten)}")
    layout = {name: options[name] for name in options.keys() & {"indentation", "line_width"}}
    try:
        return serializing.to_yaml(value, layout)
    except CompileError as error:
        raise Unhandled(error.message) from None


def _without_repeats(value: Value, seen: set[int]) -> Value:
    """Where an array or hash occurs again, stdlib writes a reference in Puppet's own notation."""
    if type(value) in (list, dict):
        if id(value) in seen:
            raise Unhandled("One array or hash occurs twice in the value")
        seen.add(id(value))
        for item in value.values() if type(value) is dict else value:
            _without_repeats(item, seen)
    return value


def _source_code(value: object, arrow: str, constants: dict[str, str]) -> str:
    if type(value) is list:
        return f"[{', '.join(_source_code(item, arrow, constants) for item in value)}]"
    if type(value) is dict:
        return (
            "{"
            + ", ".join(inspect(key) + arrow + _source_code(item, arrow, constants) for key, item in value.items())
            + "}"
        )
    return constants.get(inspect(value), inspect(value))


@stdlib("to_python", "Data", before=(8, 2))
def to_python_with_nil(call: Call, value: object) -> str:
    return _source_code(value, ": ", {"true": "True", "false": "False"})


@stdlib("to_python", "Data", since=(8, 2), before=BUILT_IN)
@stdlib("to_python", "Any", since=BUILT_IN)
def to_python(call: Call, value: object) -> str:
    return _source_code(encode(_without_repeats(value, set())), ": ", {"true": "True", "false": "False", "nil": "None"})


@stdlib("to_ruby", "Data", before=(8, 2))
def to_ruby_with_repeats(call: Call, value: object) -> str:
    return _source_code(value, " => ", {})


@stdlib("to_ruby", "Data", since=(8, 2), before=BUILT_IN)
@stdlib("to_ruby", "Any", since=BUILT_IN)
def to_ruby(call: Call, value: object) -> str:
    return _source_code(encode(_without_repeats(value, set())), " => ", {})


# In earlier releases, stock Puppet cannot load its helper unless the module is on Ruby's load path.
@stdlib("to_toml", "Hash", since=(8, 5))
def to_toml(call: Call, table: dict[object, object]) -> str:
    return _toml(plain(table))


def _toml(table: dict[Value, Value], path: str = "", header: str | None = None) -> str:
    simple, nested, repeated = "", "", ""
    if not all(type(key) is str and "\n" not in key for key in table):
        raise Unhandled("to_toml(): each key must be one line of text")
    for key, value in sorted(table.items()):
        key = key if re.fullmatch(r"[a-zA-Z0-9_-]*", key) else '"' + key.replace('"', '\\"') + '"'
        inner = f"{path}.{key}" if path else key
        if type(value) is dict:
            nested += _toml(value, inner)
        elif type(value) is list and value and all(type(item) is dict for item in value):
            repeated += "".join(_toml(item, inner, f"[[{inner}]]\n") for item in value)
        else:
            text = re.sub(r"\\(#[$@{])", r"\1", inspect(value)) if type(value) is str else inspect(value)
            simple += f"{key} = {text}\n"
    return (header or (f"[{path}]\n" if path and (simple or not table) else "")) + simple + nested + repeated
