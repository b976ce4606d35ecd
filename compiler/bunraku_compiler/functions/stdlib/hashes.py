"""stdlib's functions on hashes and facts."""

import re
from contextlib import suppress

from bunraku_catalog.values import Value, to_key
from bunraku_catalog.versions import compare_versions
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.functions.registry import Call, stdlib
from bunraku_compiler.functions.stdlib.release import stdlib_major
from bunraku_compiler.runtime.closures import Break
from bunraku_compiler.values.basic import MISSING, is_true, pairs_of
from bunraku_compiler.values.comparison import ruby_equal
from bunraku_compiler.values.sprintf import strict_integer
from bunraku_compiler.values.text import ruby_text

_HASH_OR_NOTHING = "Variant[Hash, Undef, String[0, 0]]"


@stdlib("has_key", "Hash", "Any", legacy=True)
def has_key(call: Call, table: dict[Value, Value], key: Value) -> bool:
    return to_key(key) in table


@stdlib("merge", repeated=_HASH_OR_NOTHING)
def merge(call: Call, *tables: Value) -> dict[Value, Value]:
    return {key: value for table in tables if table for key, value in table.items()}


@stdlib("merge", "Iterable", block="required")
def merge_results(call: Call, collection: Value) -> dict[Value, Value]:
    merged: dict[Value, Value] = {}
    with suppress(Break):
        for index, item in enumerate(items_of(collection) or ()):
            arguments = [item] if not call.closure.takes(3) else item if type(collection) is dict else [index, item]
            if type(result := call.closure(merged, *arguments)) is dict:
                merged = merged | result
    return merged


@stdlib("deep_merge", _HASH_OR_NOTHING, _HASH_OR_NOTHING, repeated=_HASH_OR_NOTHING, legacy=True)
def deep_merge(call: Call, *tables: Value) -> dict[Value, Value]:
    merged: dict[Value, Value] = {}
    for table in filter(None, tables):
        for key, value in table.items():
            both = type(value) is dict and type(merged.get(key)) is dict
            merged[key] = deep_merge(call, merged[key], value) if both else value
    return merged


@stdlib("delete_undef_values", "Collection", legacy=True, lenient=True)
def delete_undef_values(call: Call, collection: Value) -> Value:
    return (
        delete_values(call, collection, None)
        if type(collection) is dict
        else [each for each in collection if each is not None]
    )


@stdlib("delete_values", "Hash", "Any", legacy=True)
def delete_values(call: Call, table: dict[Value, Value], unwanted: Value) -> dict[Value, Value]:
    return {key: value for key, value in table.items() if not ruby_equal(value, unwanted)}


@stdlib("join_keys_to_values", "Hash", "String", legacy=True)
def join_keys_to_values(call: Call, table: dict[Value, Value], separator: str) -> list[str]:
    return [
        ruby_text(key) + ("" if value == "undef" else separator + ruby_text(item))
        for key, value in pairs_of(table)
        for item in (value if type(value) is list else [value])
    ]


@stdlib("nested_values", "Hash")
def nested_values(call: Call, table: dict[Value, Value]) -> list[Value]:
    return [
        leaf for value in table.values() for leaf in (nested_values(call, value) if type(value) is dict else [value])
    ]


@stdlib("dig44", "Collection", "Array", optional=["Any"], legacy=True, lenient=True)
def dig44(call: Call, value: Value, path: list[Value], default: Value = None) -> Value:
    for key in path:
        if type(value) is list:
            try:
                value = value[strict_integer(key)]
            except (CompileError, IndexError):
                return default
        else:
            value = value.get(to_key(key)) if type(value) is dict else None
    return default if value is None else value


@stdlib("try_get_value", "Any", optional=["String", "Any", "String[1]"], legacy=True)
def try_get_value(call: Call, value: Value, path: str = "", default: Value = None, separator: str = "/") -> Value:
    if type(value) not in (list, dict) or not path:
        return default if is_true(default) else value
    return dig44(
        call, value, [int(key) if re.fullmatch("[0-9]{1,18}", key) else key for key in path.split(separator)], default
    )


@stdlib("fact", "String")
def fact(call: Call, name: str) -> Value:
    path = [plain or quoted for plain, quoted in re.findall(r'([^."]+)|"([^"]+)"', name)]
    value, used = call.inputs.variable("facts", path)
    return dig44(call, value, path[used:])


@stdlib("os_version_gte", "String[1]", "String[1]")
def os_version_gte(call: Call, system: str, version: str) -> bool:
    names = (
        ("os.name", "os.release.major") if stdlib_major(call) >= 9 else ("operatingsystem", "operatingsystemmajrelease")
    )
    return fact(call, names[0]) == system and compare_versions(ruby_text(fact(call, names[1])), version) >= 0


@stdlib("stdlib::has_interface_with", "String[1]", optional=["String[1]"])
def has_interface(call: Call, kind: str, wanted: Value = MISSING) -> bool:
    interfaces = fact(call, "networking.interfaces")
    interfaces = interfaces if type(interfaces) is dict else {}
    key = {"macaddress": "mac", "ipaddress": "ip"}.get(kind, kind)
    return (
        kind in interfaces
        if wanted is MISSING
        else any(dig44(call, each, [key]) == wanted for each in interfaces.values())
    )


@stdlib("has_interface_with", "String", optional=["Any"], legacy=True)
def has_interface_with(call: Call, kind: str, wanted: Value = MISSING) -> bool:
    if stdlib_major(call) >= 9:
        return has_interface(call, kind, wanted)
    listed = call.scope.required("interfaces", call.position)
    names = listed.split(",") if type(listed) is str else []
    if wanted is MISSING or listed is None:
        return kind in names
    return any(
        call.scope.lookup(variable) == wanted for variable in [kind, *(f"{kind}_{name.lower()}" for name in names)]
    )


@stdlib("has_ip_address", "String", legacy=True)
def has_ip_address(call: Call, address: str) -> bool:
    return has_interface_with(call, "ipaddress", address)


@stdlib("has_ip_network", "String", legacy=True)
def has_ip_network(call: Call, network: str) -> bool:
    return has_interface_with(call, "network", network)
