"""`lookup`, and the older Hiera functions."""

from collections.abc import Callable
from functools import partial

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.inference import mismatch
from bunraku_compiler.errors import CompileError, KeyNotFound
from bunraku_compiler.evaluator.state import Call, step
from bunraku_compiler.functions.registry import function
from bunraku_compiler.values.basic import MISSING, flatten

_NAME = "Variant[String, Array[String]]"
_MERGE = "Optional[Variant[String[1], Hash[String, Scalar]]]"
_OPTIONS = (
    f"value_type => Optional[Type], default_value => Any, merge => {_MERGE},"
    "override => Optional[Hash[String, Any]], default_values_hash => Optional[Hash[String, Any]]"
)


@function("lookup", _NAME, optional=["Optional[Type]", _MERGE], block="optional")
@function("lookup", _NAME, "Optional[Type]", _MERGE, "Any")
def lookup(
    call: Call,
    name: str | list[str],
    kind: DataType | None = None,
    merge: str | dict[str, object] | None = None,
    default: object = MISSING,
) -> object:
    return lookup_with_options(call, name, {"value_type": kind, "merge": merge, "default_value": default})


@function("lookup", f"Struct[{{name => {_NAME}, {_OPTIONS}}}]", block="optional")
def lookup_by_hash(call: Call, options: dict[str, Value]) -> object:
    return lookup_with_options(call, options["name"], options)


@function("lookup", _NAME, f"Struct[{{{_OPTIONS}}}]", block="optional")
def lookup_with_options(call: Call, name: Value, options: dict[str, Value]) -> object:
    from bunraku_compiler.hiera.lookup import hiera_of

    names = name if type(name) is list else [name]
    overrides, defaults = options.get("override") or {}, options.get("default_values_hash") or {}

    def checked(value: object, what: str, key: str | None = None) -> Value:
        if (kind := options.get("value_type")) and not kind.accepts(value):
            origin = f" (from {hiera_of(call.compilation).origin(key, call.scope)})" if key else ""
            raise CompileError(
                f"lookup(): {what} has the wrong type: it {mismatch(kind, value)}{origin}", code="type_mismatch"
            )
        return value

    for key in names:
        if key in overrides:
            return checked(overrides[key], f"the override for '{key}'")
        value = _look_up(call, call.scope.locals(), key, options.get("merge"), overrides, defaults)
        if value is not MISSING:
            return checked(value, f"the value of '{key}'", key)
    default = next((defaults[key] for key in names if key in defaults), MISSING)
    if default is MISSING:
        default = call.block(name) if call.block else options.get("default_value", MISSING)
    if default is MISSING:
        raise KeyNotFound(f"lookup() did not find a value for {' or '.join(map(repr, names))}")
    return checked(default, "the default")


@step
def _look_up(
    call: Call, _locals: object, key: str, merge: object, overrides: dict[str, Value], defaults: dict[str, Value]
) -> Value:
    """Data may interpolate the caller's local variables, so they count among the arguments."""
    from bunraku_compiler.hiera.interpolation import Context
    from bunraku_compiler.hiera.lookup import hiera_of

    hiera = hiera_of(call.compilation)
    return hiera.lookup(key, Context(call.scope, hiera, overrides, defaults), merge)


@step
def _look_up_classically(call: Call, _locals: object, key: str, merge: str, first_paths: tuple[str, ...]) -> Value:
    from bunraku_compiler.hiera.interpolation import Context
    from bunraku_compiler.hiera.lookup import hiera_of

    hiera = hiera_of(call.compilation)
    context = Context(call.scope, hiera, global_only=not hiera.has_environment_layer, first_paths=first_paths)
    return hiera.lookup(key, context, merge)


def _classic(merge: str, call: Call, key: Value, default: object = MISSING, override: object = None) -> Value:
    if type(key) is list:
        return _classic(merge, call, *key)
    if call.block and default is not MISSING:
        override = default
    # The override names levels to put before a version 3 hierarchy. Puppet too does nothing with it for version 5.
    first_paths = tuple(path for path in flatten([override]) if type(path) is str)
    value = _look_up_classically(call, call.scope.locals(), key, merge, first_paths)
    if value is MISSING:
        value = call.block(key) if call.block else default
    if value is MISSING:
        raise KeyNotFound(f"Hiera did not find a value for '{key}', and no default was given")
    return value


def _include_classes(call: Call, *arguments: object) -> Value:
    classes = _classic("unique", call, *arguments)
    if classes is None:
        raise CompileError(f"hiera_include() found no classes for {arguments[0]!r}")
    return call.function("include", classes) if classes not in ([], "") else None


_CLASSIC: dict[str, Callable[..., Value]] = {
    "hiera": partial(_classic, "first"),
    "hiera_array": partial(_classic, "unique"),
    "hiera_hash": partial(_classic, "hash"),
    "hiera_include": _include_classes,
}
for _name, _body in _CLASSIC.items():
    function(_name, "String", optional=["Any", "Any"], block="optional")(_body)
    function(_name, "Tuple[String, Any, Any, 1, 3]")(_body)


def _builtin_backend(name: str, call: Call, *arguments: object) -> Value:
    """Users' own backends may call these, with the options and context that they were given."""
    from bunraku_compiler.hiera.backends import call_builtin

    return call_builtin(name, call, *arguments)


for _name in ("yaml_data", "json_data", "hocon_data"):
    function(_name, "Struct[{path => String[1]}]", "Puppet::LookupContext")(partial(_builtin_backend, _name))
function("eyaml_lookup_key", "String[1]", "Hash", "Puppet::LookupContext")(
    partial(_builtin_backend, "eyaml_lookup_key")
)
