"""Functions on text."""

import hashlib
import re
from functools import partial

from bunraku_catalog.values import Sensitive, Value, from_key, to_key
from bunraku_compiler.datatypes.base import DataType, VariantType, unaliased
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.datatypes.scalars import PatternType, RegexpType
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.registry import function
from bunraku_compiler.values.basic import flatten, is_number, to_bytes
from bunraku_compiler.values.regexp import Regexp, groups_of
from bunraku_compiler.values.ruby_strings import TEXT_CHANGES
from bunraku_compiler.values.scanf import scanf
from bunraku_compiler.values.sprintf import sprintf
from bunraku_compiler.values.text import ruby_text


def _change_all(name: str, call: Call, value: object) -> Value:
    if type(value) is str:
        return TEXT_CHANGES[name](value)
    if is_number(value):
        return value
    deep = name in ("upcase", "downcase")
    if type(value) is dict and deep:
        return {
            to_key(_change_all(name, call, from_key(key))): _change_all(name, call, item) for key, item in value.items()
        }
    items = None if type(value) is dict else items_of(value)
    if items is None:
        raise CompileError(f"'{name}' expects a String, a number or an Array of them, got {described(value)}")
    return [None if item is None and not deep else _change_all(name, call, item) for item in items]


for _name in TEXT_CHANGES:
    function(_name, "Any")(partial(_change_all, _name))


def _digest(algorithm: str, call: Call, text: str) -> str:
    return hashlib.new(algorithm, to_bytes(text), usedforsecurity=False).hexdigest()


for _name, _algorithm in {"md5": "md5", "sha1": "sha1", "sha256": "sha256", "digest": "sha256"}.items():
    function(_name, "String", legacy=True)(partial(_digest, _algorithm))


@function("sprintf", "String", repeated="Any", legacy=True)
def format_(call: Call, template: str, *values: object) -> str:
    return call.compilation.binary_strings.as_text(sprintf(template, list(values)))


@function("scanf", "String", "String", block="optional")
def scan(call: Call, text: str, template: str) -> object | list[object]:
    values = scanf(text, template)
    return call.block(values) if call.block else values


def regexps_of(pattern: Value) -> list[Regexp]:
    kind = unaliased(pattern) if isinstance(pattern, DataType) else pattern
    if isinstance(kind, PatternType) and kind.patterns:
        return list(kind.patterns)
    if isinstance(kind, RegexpType) and kind.exactly:
        return [kind.exactly]
    if type(pattern) not in (str, Regexp):
        raise CompileError(f"A regular expression is needed here, got {described(pattern)}")
    return [Regexp(pattern) if type(pattern) is str else pattern]


@function("split", "Variant[String, Sensitive[String]]", "Variant[String, Regexp, Type[Regexp]]")
def split(call: Call, text: str | Sensitive, pattern: str | Regexp | DataType) -> Sensitive | list[str]:
    if isinstance(text, Sensitive):
        return Sensitive(split(call, text.value, pattern))
    return regexps_of(pattern)[0].split(text)


@function("match", "Variant[String, Array[String]]", "Any")
def match(call: Call, subject: Value, pattern: object) -> object:
    if type(subject) is list:
        return [match(call, text, pattern) for text in subject]
    kind = unaliased(pattern) if isinstance(pattern, DataType) else pattern
    if type(kind) is list or isinstance(kind, VariantType):
        options = kind.options if isinstance(kind, VariantType) else flatten(kind)
        return next(filter(None, (match(call, subject, option) for option in options)), None)
    if isinstance(kind, PatternType) and not kind.patterns:
        return None
    return next((groups_of(found) for regexp in regexps_of(pattern) if (found := regexp.search(subject))), None)


_TARGET = "Variant[String, Sensitive[String], Array[Variant[String, Sensitive[String]]], Sensitive[Array[String]]]"
_REPLACEMENT = "Variant[String, Hash[String, String]]"


@function("regsubst", _TARGET, "Variant[Regexp, Type[Regexp]]", _REPLACEMENT, optional=["Optional[Pattern[/^G?$/]]"])
@function(
    "regsubst", _TARGET, "String", _REPLACEMENT, optional=["Optional[Pattern[/^[GEIM]*$/]]", "Pattern[/^[NESU]$/]"]
)
def regsubst(
    call: Call,
    target: Value,
    pattern: Regexp | DataType | str,
    replacement: Value,
    flags: str | None = None,
    _encoding: str = "",
) -> object:
    if type(target) is list:
        return [regsubst(call, text, pattern, replacement, flags) for text in target]
    if type(target) is Sensitive:
        return Sensitive(regsubst(call, target.value, pattern, replacement, flags))
    options = "".join(option for flag, option in zip("MIE", "mix", strict=True) if flag in (flags or ""))
    regexp = Regexp(pattern, options) if type(pattern) is str else regexps_of(pattern)[0]
    new = replacement if type(replacement) is str else lambda found: replacement.get(found[0], "")
    return regexp.replace(target, new, every="G" in (flags or ""))


@function("shellquote", repeated="Any", legacy=True)
def shellquote(call: Call, *words: object) -> str:
    def quoted(word: str) -> str:
        if re.fullmatch(r"[a-zA-Z0-9@%_+=:,./-]+", word):
            return word
        if not re.search(r'[!"`$\\]', word):
            return f'"{word}"'
        return f"'{word}'" if "'" not in word else '"' + re.sub(r'[!"`$\\]', r"\\\g<0>", word) + '"'

    return " ".join(quoted(ruby_text(word)) for word in flatten(words))
