"""stdlib's `is_*` and `validate_*`, which came before data types."""

import re
import subprocess
from collections.abc import Callable
from functools import partial

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.inference import described, infer, mismatch
from bunraku_compiler.errors import CompileError
from bunraku_compiler.functions.flow import named_type
from bunraku_compiler.functions.registry import Call, stdlib
from bunraku_compiler.functions.stdlib.release import stdlib_major
from bunraku_compiler.functions.stdlib.strings import parse_network
from bunraku_compiler.functions.strings import regexps_of
from bunraku_compiler.values.basic import flatten, from_bytes, is_number, to_bytes
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.sprintf import strict_float, strict_integer
from bunraku_compiler.values.text import brief, float_text, leading_float, leading_integer, ruby_text


def _matches(pattern: str) -> Callable[[Value], bool]:
    return lambda value: type(value) is str and bool(Regexp(pattern).search(value))


def _spells_integer(value: Value) -> bool:
    return type(value) is str and value == str(leading_integer(value))


def _spells_float(value: Value) -> bool:
    return type(value) is str and value == float_text(leading_float(value))


def _is_domain_name(value: Value) -> bool:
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
    "email_address": _matches(r"\A(?=[^@]{1,999}@)(?>[\w+\-][^@\n]?)+@[a-z\d\-]+(?:\.[a-z]+)+\z"),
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


def _test(name: str, call: Call, value: Value) -> bool:
    return _TESTS[name](value)


def _validate(name: str, call: Call, *values: Value) -> None:
    for value in values:
        if not _VALIDATED[name](value):
            raise CompileError(f"validate_{name}(): {described(value)} is not a valid {name.replace('_', ' ')}")


for _name in _TESTS:
    stdlib(f"is_{_name}", "Any", lenient=_name in ("array", "string"))(partial(_test, _name))
for _name in _VALIDATED:
    stdlib(f"validate_{_name}", "Any", repeated="Any")(partial(_validate, _name))


def _validate_within(name: str, measure: Callable[[Value], float], call: Call, values: Value, *limits: Value) -> None:
    high, low = (None if limit in (None, "") else strict_float(limit) for limit in (*limits, None, None)[:2])
    for value in values if type(values) is list else [values]:
        amount = measure(value)
        if (high is not None and amount > high) or (low is not None and amount < low):
            raise CompileError(f"{name}(): {brief(value)} is outside the limits {brief(list(limits[::-1]))}")


def _length(value: Value) -> int:
    if type(value) is not str:
        raise CompileError(f"validate_slength(): {described(value)} is not a String")
    return len(value)


_MEASURES: dict[str, Callable[[Value], float]] = {
    "validate_integer": lambda value: strict_integer(ruby_text(value)),
    "validate_numeric": lambda value: strict_float(ruby_text(value)),
    "validate_slength": _length,
}
for _name, _measure in _MEASURES.items():
    stdlib(_name, "Any", optional=["Any", "Any"])(partial(_validate_within, _name, _measure))


@stdlib("validate_re", "String", "Variant[String, Regexp, Array]", optional=["Any"])
def validate_re(call: Call, text: str, patterns: Value, message: Value = None) -> None:
    if not any(regexps_of(each)[0].search(text) for each in flatten([patterns])):
        raise CompileError(ruby_text(message) or f"validate_re(): {brief(text)} does not match {brief(patterns)}")


@stdlib("validate_legacy", "Variant[Type, String]", "String", "Any", repeated="Any")
def validate_legacy(call: Call, expected: DataType | str, validator: str, value: Value, *arguments: Value) -> None:
    if (kind := named_type(call, expected)).accepts(value):
        return
    complaint = CompileError(f"validate_legacy({validator}) {mismatch(kind, value)}")
    if stdlib_major(call) >= 9:
        raise complaint
    try:
        call.function(validator, value, *arguments)
    except CompileError:
        raise complaint from None
    call.function("deprecation", "validate_legacy", complaint.message)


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


@stdlib("validate_x509_rsa_key_pair", "String", "String", legacy=True)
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
def is_a(call: Call, value: Value, kind: DataType) -> bool:
    return kind.accepts(value)


@stdlib("type_of", "Any")
def type_of(call: Call, value: Value) -> DataType:
    return infer(value)


@stdlib("type3x", "Variant[ScalarData, Collection]", legacy=True)
def type3x(call: Call, value: Value) -> str:
    kind = int if _spells_integer(value) else float if _spells_float(value) else type(value)
    return {str: "string", int: "integer", bool: "boolean", list: "array", dict: "hash"}.get(kind, "float")
