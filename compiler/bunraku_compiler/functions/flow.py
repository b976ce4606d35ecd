"""Functions that steer evaluation, log, or deal in types."""

from typing import NoReturn

from bunraku_catalog.values import Deferred, Sensitive, Value, to_key
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.conversions import InitType, constructor_of, convert
from bunraku_compiler.datatypes.inference import infer, mismatch
from bunraku_compiler.datatypes.objects import Instance
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.expressions import interpolated
from bunraku_compiler.evaluator.jumps import Break, Next, Return
from bunraku_compiler.evaluator.state import Call, step
from bunraku_compiler.functions.registry import function
from bunraku_compiler.values.basic import MISSING
from bunraku_compiler.values.text import ruby_text
from bunraku_compiler.values.times import Timestamp


def _declare_logger(level: str) -> None:
    @function(level, repeated="Any")
    @step
    def log(call: Call, *values: object) -> None:
        call.log(level, " ".join(map(interpolated, values)))


for _level in ("debug", "info", "notice", "warning", "err", "alert", "crit", "emerg"):
    _declare_logger(_level)


@function("fail", repeated="Any", legacy=True)
def fail(call: Call, *values: object) -> NoReturn:
    raise CompileError(" ".join(map(ruby_text, values)), code="fail")


@function("import", repeated="Any")
def import_(call: Call, *patterns: object) -> NoReturn:
    raise CompileError(
        "'import' is no longer part of the language. Put the files in the manifests folder, or in a module"
    )


@function("break")
def break_(call: Call) -> NoReturn:
    raise Break(None, call.position)


@function("next", optional=["Any"])
def next_(call: Call, value: object = None) -> NoReturn:
    raise Next(value, call.position)


@function("return", optional=["Any"])
def return_(call: Call, value: object = None) -> NoReturn:
    raise Return(value, call.position)


@function("with", repeated="Any", block="required")
def with_(call: Call, *values: object) -> object:
    return call.closure(*values) if call.closure.arity else call.closure()


@function("then", "Any", block="required")
def then(call: Call, value: object) -> object:
    return None if value is None else call.closure(value)


@function("lest", "Any", block="required")
def lest(call: Call, value: object) -> object:
    return call.closure() if value is None else value


@function("call", "String", repeated="Any", block="optional")
def call_by_name(call: Call, name: str, *arguments: object) -> object:
    return call.scope.call(name, list(arguments), call.position, call.block)


@function("call", "Deferred")
def call_deferred(call: Call, deferred: Deferred) -> object:
    def resolved(value: object) -> Value:
        if type(value) is Sensitive:
            return Sensitive(resolved(value.value))
        if type(value) is dict:
            return {key: resolved(item) for key, item in value.items()}
        if type(value) is list:
            return list(map(resolved, value))
        return call_deferred(call, value) if type(value) is Deferred else value

    arguments = resolved(deferred.arguments)
    if not deferred.name.startswith("$"):
        call.compilation.secrets.add_wrapped(arguments, inside=False)
        return call.function(deferred.name, *arguments)
    value = call.scope.lookup(deferred.name[1:])
    return call.function("dig", None if value is MISSING else value, *arguments)


def named_type(call: Call, given: DataType | str) -> DataType:
    return parse_type(given, call.compilation.loader.data_types.find) if isinstance(given, str) else given


@function("assert_type", "Variant[Type, String]", "Any", block="optional")
def assert_type(call: Call, expected: DataType | str, value: object) -> object:
    kind = named_type(call, expected)
    if kind.accepts(value):
        return value
    if call.block:
        return call.block(kind, infer(value))
    raise CompileError(f"assert_type() {mismatch(kind, value)}", code="type_mismatch")


@function("type", "Any", optional=["Enum[detailed, reduced, generalized]"])
def type_of(call: Call, value: object, detail: str = "detailed") -> DataType:
    kind = infer(value, detailed=detail == "detailed")
    return kind.generalized() if detail == "generalized" else kind


@function("new", "Type", repeated="Any", block="optional")
def new(call: Call, kind: DataType, *arguments: object) -> object:
    # As in Puppet, a value that is of the type already is given back, and the block is not called.
    if _is_already(kind, arguments):
        return arguments[0]
    value = _made(call, kind, arguments)
    return call.block(value) if call.block else value


def _is_already(kind: DataType, arguments: tuple[Value, ...]) -> bool:
    return len(arguments) == 1 and not isinstance(kind, InitType) and kind.accepts(arguments[0])


def _made(call: Call, kind: DataType, arguments: tuple[Value, ...]) -> Value:
    match constructor_of(kind).name, arguments:
        case "Timestamp", ():
            return Timestamp(call.inputs.now())
        case "Type", (str() as text,):
            return assert_type(Call(call.scope, call.position, None), kind, named_type(call, text))
        case "Sensitive", _:
            for argument in arguments:
                call.compilation.secrets.add_wrapped(argument)
    return convert(kind, arguments)


@function("convert_to", "Any", "Type", repeated="Any", block="optional")
def convert_to(call: Call, value: object, kind: DataType, *arguments: object) -> object:
    converted = value if _is_already(kind, (value, *arguments)) else _made(call, kind, (value, *arguments))
    return call.block(converted) if call.block else converted


@function("unwrap", "Any", block="optional")
def unwrap(call: Call, value: object) -> object:
    if type(value) is Sensitive:
        value = call.compilation.secrets.add(value.value)
    return call.block(value) if call.block else value


@function("annotate", "Type[Annotation]", "Any", optional=["Variant[Enum[clear], Hash]"], block="optional")
def annotate(call: Call, kind: DataType, target: object, given: str | dict[object, object] | None = None) -> object:
    call.compilation.spoil_journal()
    notes = call.compilation.annotations
    key = (kind, id(target) if isinstance(target, Instance) else to_key(target))
    if given == "clear":
        return notes.pop(key, (None, None))[0]
    if given is not None or (key not in notes and call.block):
        notes[key] = convert(kind, [call.closure() if given is None else given]), target
    return notes.get(key, (None, None))[0]
