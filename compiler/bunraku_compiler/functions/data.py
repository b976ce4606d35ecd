"""Functions on arrays and hashes."""

from collections.abc import Sized
from functools import cmp_to_key

from bunraku_catalog.values import Binary, Sensitive, Value, identity, to_key
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.datatypes.inference import described, infer
from bunraku_compiler.datatypes.objects import ERROR, Instance
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.dotted_keys import split_key
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.registry import function
from bunraku_compiler.values import basic, comparison
from bunraku_compiler.values.basic import MISSING, is_number
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.text import brief, ruby_join


@function("length size", "Variant[String, Collection]")
def length(call: Call, value: Sized) -> int:
    return len(value)


@function("length size", "Binary")
def length_in_bytes(call: Call, value: Binary) -> int:
    return len(value.data)


@function("empty", "Variant[String, Collection, Sensitive[String], Numeric, Binary, Undef]")
def empty(call: Call, value: object) -> bool:
    content = value.value if type(value) is Sensitive else value.data if type(value) is Binary else value
    return not is_number(content) and not content


@function("keys", "Hash")
def keys(call: Call, table: dict[object, object]) -> list[Value]:
    return basic.keys_of(table)


@function("values", "Hash")
def values(call: Call, table: dict[object, object]) -> list[Value]:
    return list(table.values())


@function("flatten", repeated="Any")
def flatten(call: Call, *items: object) -> list[Value]:
    return basic.flatten(items)


@function("join", "Array", optional=["String"])
def join(call: Call, items: list[object], separator: str = "") -> str:
    return ruby_join(items, separator)


def by_block(call: Call, left: object, right: object) -> int:
    sign = call.closure(left, right)
    if not is_number(sign):
        raise CompileError(f"A block that compares must give -1, 0 or 1, got {described(sign)}")
    return int(sign > 0) - int(sign < 0)


@function("sort", "Variant[String, Array]", block="optional")
def sort(call: Call, value: Value) -> str | list[object]:
    if call.block:
        ordered = sorted(value, key=cmp_to_key(lambda left, right: by_block(call, left, right)))
    else:
        ordered = comparison.ruby_sorted(value)
    return "".join(ordered) if type(value) is str else ordered


@function("unique", "Hash", block="optional")
def unique_values(call: Call, table: dict[object, object]) -> dict[Value, Value]:
    groups: dict[object, list[list[Value]]] = {}
    for pair in basic.pairs_of(table):
        groups.setdefault(identity(call.block(pair[1]) if call.block else pair[1]), []).append(pair)
    return {
        to_key([key for key, _ in pairs]): comparison.unique(item for _, item in pairs) for pairs in groups.values()
    }


@function("unique", "Iterable", block="optional")
def unique(call: Call, value: object) -> str | list[object]:
    firsts: dict[object, Value] = {}
    for item in items_of(value) or ():
        firsts.setdefault(identity(call.block(item) if call.block else item), item)
    return "".join(firsts.values()) if type(value) is str else list(firsts.values())


@function("index", "String", "Variant[String, Regexp]")
def index_in_text(call: Call, text: str, wanted: str | Regexp) -> int | None:
    if isinstance(wanted, str):
        return text.index(wanted) if wanted in text else None
    found = wanted.search(text)
    return found.start() if found else None


@function("index", "Iterable", "Any")
def index(call: Call, value: object, wanted: object) -> object:
    entries = basic.pairs_of(value) if type(value) is dict else enumerate(items_of(value) or ())
    return next((key for key, item in entries if comparison.ruby_equal(item, wanted)), None)


class _CannotDig(CompileError):
    """What `get` hands to its block as an Error."""

    def __init__(self, message: str, issue_code: str, details: dict[str, Value]) -> None:
        super().__init__(message)
        self.value = Instance(
            ERROR, {"msg": message, "kind": "SLICE_ERROR", "details": details, "issue_code": issue_code}
        )


@function("dig", "Optional[Collection]", repeated="Any")
def dig(call: Call, value: object, *path: object) -> object:
    for depth, key in enumerate(path):
        if value is None or key is None:
            return None
        if type(value) is dict:
            value = value.get(to_key(key))
        elif type(value) is list and type(key) is int:
            value = value[key] if -len(value) <= key < len(value) else None
        else:
            walked = list(path[:depth])
            message = f"Cannot dig for {brief(key)}: at {brief(walked)} there is {described(value)}"
            if type(value) is list:
                details = {"walked_path": [*walked, key], "index_type": infer(key, detailed=False)}
                raise _CannotDig(message, "EXPECTED_INTEGER_INDEX", details)
            details = {"walked_path": walked, "value_type": infer(value, detailed=False)}
            raise _CannotDig(message, "EXPECTED_COLLECTION", details)
    return value


def _navigate(call: Call, value: object, path: list[Value], default: object) -> Value:
    try:
        found = dig(call, value, *path)
    except _CannotDig as error:
        if call.block is None:
            raise
        return call.block(error.value)
    return default if found is None else found


@function("get", "Any", "String", optional=["Any"], block="optional")
def get(call: Call, value: object, path: str, default: object = None) -> object:
    return _navigate(call, value, split_key(path) if path else [], default)


@function("getvar", r"Pattern[/\A(?:::)?(?:[a-z]\w*::)*[a-z_]\w*(?:\.|\z)/]", optional=["Any"], block="optional")
def getvar(call: Call, path: str, default: object = None) -> object:
    name, _, rest = path.partition(".")
    keys = split_key(rest) if rest else []
    # An error's details give the whole path, so a block gets no shortcut through the facts.
    value, used = call.scope.lookup_path(name, () if call.block else keys)
    return default if value is MISSING else _navigate(call, value, keys[used:], default)
