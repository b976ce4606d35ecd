"""stdlib's `is_*` and `validate_*`, which came before data types."""

import re
import subprocess
from collections.abc import Callable
from functools import partial

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.inference import described, infer, mismatch
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.flow import named_type
from bunraku_compiler.functions.stdlib.deprecations import deprecate
from bunraku_compiler.functions.stdlib.native import (
    BUILT_IN,
    NeedsRuby,
    StdlibFunction,
    Unhandled,
    stdlib,
    text_of,
)
from bunraku_compiler.functions.stdlib.strings import parse_network
from bunraku_compiler.functions.strings import regexps_of
from bunraku_compiler.values.basic import flatten, from_bytes, is_number, to_bytes
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.sprintf import strict_float, strict_integer
from bunraku_compiler.values.text import brief, float_text, leading_float, leading_integer

# The validators that stdlib 8's validate_legacy runs natively.
LEGACY_VALIDATORS = (
    *("validate_absolute_path", "validate_array", "validate_bool", "validate_hash", "validate_integer"),
    *("validate_numeric", "validate_re", "validate_string"),
)
_DIGITS = r"Pattern[/\A(0|-?[1-9]\d*)\z/]"
_LABEL = "[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"


def _matches(pattern: str) -> Callable[[Value], bool]:
    return lambda value: type(value) is str and bool(Regexp(pattern).search(value))


def _spells_integer(value: object) -> bool:
    return type(value) is str and value == str(leading_integer(value))


def _spells_float(value: object) -> bool:
    return type(value) is str and value == float_text(leading_float(value))


def _is_domain_name(value: object) -> bool:
    if type(value) is str and "\n" in value:
        raise Unhandled("A domain name is one line")
    name = value.removesuffix(".") if type(value) is str else ""
    labels = all(re.fullmatch(r"(?!-)[A-Za-z0-9-]{1,63}(?<!-)", label) for label in name.split("."))
    return value == "." or (labels and len(name) <= 255 and ("." not in name or bool(re.search(r"\.[A-Za-z]+$", name))))


def _ip_version(*versions: int) -> Callable[[Value], bool]:
    return lambda value: (network := parse_network(value)) is not None and network.version in versions


_TESTS: dict[str, Callable[[Value], bool]] = {
    "array": lambda value: type(value) is list,
    "hash": lambda value: type(value) is dict,
    "bool": lambda value: type(value) is bool,
    "string": lambda value: (
        value is None or (type(value) is str and not _spells_integer(value) and not _spells_float(value))
    ),
    "integer": lambda value: type(value) is int or _matches(r"^-?(?:[1-9]\d*|0)$")(value),
    "float": lambda value: type(value) is float or _spells_float(value),
    "numeric": lambda value: is_number(value) or _matches(r"^-?(?:[1-9]\d*|0)(?:\.\d+)?(?:[eE]-?\d+)?$")(value),
    "absolute_path": _matches(r"^(?:/|[A-Za-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)"),
    "domain_name": _is_domain_name,
    "email_address": _matches(r"\A(?:[\w+\-]|(?<=[\w+\-])[^\w+\-\n])+@[a-z\d\-]+(?:\.[a-z]+)+\z"),
    "mac_address": _matches(r"^\h{1,2}(?:(?::\h{1,2}){5}|(?::\h{1,2}){19})$"),
    "ip_address": _ip_version(4, 6),
    "ipv4_address": _ip_version(4),
    "ipv6_address": _ip_version(6),
}
_VALIDATED: dict[str, Callable[[Value], bool]] = {
    **{name: test for name, test in _TESTS.items() if name not in ("integer", "float", "numeric", "mac_address")},
    "string": lambda value: value is None or type(value) is str,
    "absolute_path": lambda value: all(map(_TESTS["absolute_path"], value if type(value) is list else [value])),
}


def _test(name: str, call: Call, value: object) -> bool:
    return _TESTS[name](value)


def _validate(name: str, call: Call, *values: object) -> None:
    for value in values:
        if not _VALIDATED[name](value):
            raise CompileError(f"validate_{name}(): {described(value)} is not a valid {name.replace('_', ' ')}")


for _name in _TESTS:
    _takes = {"mac_address": "String", "numeric": "Data"}.get(_name, "Any")
    stdlib(f"is_{_name}", _takes, lenient=_name in ("array", "string"))(partial(_test, _name))
for _name in _VALIDATED:
    _until = (9, 0) if _name in ("domain_name", "email_address") else None
    stdlib(f"validate_{_name}", "Any", repeated="Any", before=_until)(partial(_validate, _name))


def _validate_all(what: str, pattern: str, call: Call, *values: str) -> None:
    for value in values:
        if not re.fullmatch(pattern, value, re.ASCII):
            raise CompileError(f"{described(value)} is not a valid {what}")


_LONG_LABEL = "[a-zA-Z0-9]++(?:-++[a-zA-Z0-9]++)*+"
stdlib("validate_domain_name", "String", repeated="String", since=(9, 0))(
    partial(_validate_all, "domain name", rf"\.|{_LONG_LABEL}(?:\.{_LONG_LABEL})*\.?")
)
stdlib("validate_email_address", "String", repeated="String", since=(9, 0))(
    partial(_validate_all, "email address", rf"[\w.!#$%&'*+/=?^`{{|}}~-]+@{_LABEL}(?:\.{_LABEL})*")
)


def _validate_within(name: str, measure: Callable[[Value], float], call: Call, values: object, *limits: object) -> None:
    high, low = (None if limit in (None, "") else strict_float(limit) for limit in (*limits, None, None)[:2])
    if high is not None and low is not None and low > high:
        raise CompileError(f"{name}(): the minimum is above the maximum")
    for value in values if type(values) is list else [values]:
        amount = measure(value)
        if (high is not None and amount > high) or (low is not None and amount < low):
            raise CompileError(f"{name}(): {brief(value)} is outside the limits {brief(list(limits[::-1]))}")


def _length(value: object) -> int:
    if type(value) is not str:
        raise CompileError(f"validate_slength(): {described(value)} is not a String")
    return len(value)


_MEASURES: dict[str, Callable[[Value], float]] = {
    "validate_integer": lambda value: strict_integer(text_of(value)),
    "validate_numeric": lambda value: strict_float(text_of(value)),
    "validate_slength": _length,
}
for _name, _measure in _MEASURES.items():
    _check = partial(_validate_within, _name, _measure)
    if _name == "validate_slength":
        stdlib(_name, "Any", "Integer[1]", optional=["Integer[0]"])(_check)
    else:
        _limit = f"Variant[{'Integer' if _name == 'validate_integer' else 'Numeric'}, {_DIGITS}]"
        stdlib(_name, "Any", optional=[_limit])(_check)
        stdlib(_name, "Any", f"Variant[{_limit}, Undef, String[0, 0]]", _limit)(_check)


@stdlib("validate_re", "Any", "Variant[String, Regexp, Array]", optional=["Any"])
def validate_re(call: Call, text: object, patterns: str | Regexp | list[object], message: object = None) -> None:
    if type(text) is not str:
        raise CompileError(f"validate_re(): {described(text)} is not a String")
    try:
        matched = any(regexps_of(each)[0].search(text) for each in flatten([patterns]))
    except CompileError as error:
        raise Unhandled(error.message) from None
    if not matched:
        raise CompileError(text_of(message) or f"validate_re(): {brief(text)} does not match {brief(patterns)}")


def _validator_accepts(call: Call, validator: str, value: object, arguments: tuple[Value, ...]) -> bool:
    if validator not in LEGACY_VALIDATORS:
        raise Unhandled(f"validate_legacy() does not know {validator}")
    try:
        StdlibFunction(validator).invoke(call, [value, *arguments])
    except NeedsRuby:
        raise Unhandled(f"validate_legacy(): {validator} does not take these arguments") from None
    except CompileError:
        return False
    return True


@stdlib("validate_legacy", "Variant[Type, String]", "String", "Any", repeated="Any", before=(9, 0))
def validate_both_ways(call: Call, expected: DataType | str, validator: str, value: object, *arguments: object) -> None:
    kind = named_type(call, expected)
    was_valid = _validator_accepts(call, validator, value, arguments)
    if kind.accepts(value):
        if not was_valid:
            call.log("notice", f"{validator} would have refused a value that {kind} accepts")
        return
    complaint = f"validate_legacy({validator}) {mismatch(kind, value)}"
    if not was_valid:
        raise CompileError(complaint)
    deprecate(call, "validate_legacy", complaint)


@stdlib("validate_legacy", "Variant[Type, String]", "String", "Any", repeated="Any", since=(9, 0))
def validate_legacy(call: Call, expected: DataType | str, validator: str, value: object, *_: object) -> None:
    if not (kind := named_type(call, expected)).accepts(value):
        raise CompileError(f"validate_legacy({validator}) {mismatch(kind, value)}")


@stdlib("validate_cmd", "String", "String", optional=["String"], legacy=True)
def validate_cmd(call: Call, content: str, command: str, message: str | None = None) -> None:
    import tempfile

    call.inputs.volatile("validate_cmd()")
    with tempfile.NamedTemporaryFile(prefix="validate_cmd") as file:
        file.write(to_bytes(content))
        file.flush()
        # The command is a line for the shell, by the function's contract. The content never enters it.
        line = command.replace("%", file.name) if re.search(r"\s%(\s|$)", command) else f"{command} {file.name}"
        run = subprocess.run(line.replace("\0", ""), shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    if run.returncode:
        output = from_bytes(run.stdout + run.stderr).strip()[-1000:]
        raise CompileError(f"{message or f'validate_cmd(): the content does not pass {command!r}'}\n{output}".strip())


@stdlib("validate_x509_rsa_key_pair", "String", "String", legacy=True, since=BUILT_IN)
def validate_x509_rsa_key_pair(call: Call, certificate: str, key: str) -> None:
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        public = x509.load_pem_x509_certificate(to_bytes(certificate)).public_key()
        matching = public == load_pem_private_key(to_bytes(key), None).public_key()
    except (ValueError, TypeError):
        raise CompileError("validate_x509_rsa_key_pair() needs a certificate and an unencrypted key, in PEM") from None
    if not matching:
        raise CompileError("validate_x509_rsa_key_pair(): the key does not belong to the certificate")


@stdlib("is_a", "Any", "Type")
def is_a(call: Call, value: object, kind: DataType) -> bool:
    return kind.accepts(value)


@stdlib("type_of", "Data", before=BUILT_IN)
@stdlib("type_of", "Any", since=BUILT_IN)
def type_of(call: Call, value: object) -> DataType:
    return infer(value)


@stdlib("type3x", "Variant[ScalarData, Collection]", legacy=True)
def type3x(call: Call, value: object) -> str:
    kind = int if _spells_integer(value) else float if _spells_float(value) else type(value)
    return {str: "string", int: "integer", bool: "boolean", list: "array", dict: "hash"}.get(kind, "float")
