"""stdlib's functions on hashes and facts."""

import re
from collections.abc import Callable
from contextlib import suppress

from bunraku_catalog.values import Value, to_key
from bunraku_catalog.versions import compare_versions
from bunraku_compiler.datatypes.collections import items_of
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.jumps import Break
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.stdlib.native import BUILT_IN, Unhandled, stdlib, text_of
from bunraku_compiler.values.basic import MISSING, is_true, pairs_of
from bunraku_compiler.values.comparison import ruby_equal
from bunraku_compiler.values.sprintf import strict_integer

_HASH_OR_NOTHING = "Variant[Hash, Undef, String[0, 0]]"


@stdlib("has_key", "Hash", "Any", legacy=True)
def has_key(call: Call, table: dict[object, object], key: object) -> bool:
    return to_key(key) in table


@stdlib("merge stdlib::merge", repeated="Variant[Hash[Scalar, Any], Undef, String[0, 0]]")
def merge(call: Call, *tables: Value) -> dict[Value, Value]:
    return {key: value for table in tables if table for key, value in table.items()}


# From 9.0 to 9.2 the old name passes no block on.
@stdlib("merge", "Iterable", block="required", before=(9, 0))
@stdlib("merge", "Iterable", block="required", since=(9, 3))
@stdlib("stdlib::merge", "Iterable", block="required")
def merge_results(call: Call, collection: object) -> dict[Value, Value]:
    block = call.closure
    if block.arity not in (2, 3) or block.takes(4):
        raise Unhandled("merge(): the block must have 2 or 3 parameters")
    merged: dict[Value, Value] = {}
    counts = block.arity == 3 and type(collection) is not dict
    with suppress(Break):
        for index, item in enumerate(items_of(collection) or ()):
            arguments = [index, item] if counts else item if block.arity == 3 else [item]
            if type(result := block(merged, *arguments)) is dict:
                merged |= result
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
def delete_undef_values(call: Call, collection: Value) -> dict[object, object] | list[object]:
    return (
        delete_values(call, collection, None)
        if type(collection) is dict
        else [each for each in collection if each is not None]
    )


@stdlib("delete_values", "Hash", "Any", legacy=True)
def delete_values(call: Call, table: dict[object, object], unwanted: object) -> dict[Value, Value]:
    return {key: value for key, value in table.items() if not ruby_equal(value, unwanted)}


@stdlib("join_keys_to_values", "Hash", "String", legacy=True)
def join_keys_to_values(call: Call, table: dict[object, object], separator: str) -> list[str]:
    return [
        text_of(key) + ("" if value == "undef" else separator + text_of(item))
        for key, value in pairs_of(table)
        for item in (value if type(value) is list else [value])
    ]


@stdlib("nested_values", "Hash")
def nested_values(call: Call, table: dict[object, object]) -> list[Value]:
    return [
        leaf for value in table.values() for leaf in (nested_values(call, value) if type(value) is dict else [value])
    ]


@stdlib("dig44", "Collection", "Array", optional=["Any"], legacy=True, lenient=True)
def dig44(call: Call, value: object, path: list[object], default: object = None) -> object:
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
def try_get_value(call: Call, value: object, path: str = "", default: object = None, separator: str = "/") -> object:
    if type(value) not in (list, dict) or not path:
        return default if is_true(default) else value
    if "" in path.split(separator) or separator == " ":
        raise Unhandled("try_get_value(): the path has an empty part")
    return dig44(
        call, value, [int(key) if re.fullmatch("[0-9]{1,18}", key) else key for key in path.split(separator)], default
    )


@stdlib("fact", "String")
def fact(call: Call, name: str) -> object:
    path = [plain or quoted for plain, quoted in re.findall(r'([^."]+)|"([^"]+)"', name)]
    value, used = call.inputs.variable("facts", path)
    return dig44(call, value, path[used:])


def _system(call: Call, system: str, name_fact: str, release_fact: str) -> str | None:
    """The major release, if the node runs this system."""
    name = fact(call, name_fact)
    if type(name) is not str:
        raise Unhandled(f"os_version_gte() needs the fact {name_fact}")
    if name != system:
        return None
    if type(release := fact(call, release_fact)) is not str:
        raise Unhandled(f"os_version_gte() needs the fact {release_fact}")
    return release


@stdlib("os_version_gte", "String[1]", "String[1]", before=(8, 1))
def os_version_lte(call: Call, system: str, version: str) -> bool:
    """stdlib 8.0 compares the wrong way round."""
    release = _system(call, system, "operatingsystem", "operatingsystemmajrelease")
    return release is not None and compare_versions(version, release) >= 0


@stdlib("os_version_gte", "String[1]", "String[1]", since=(8, 1), before=(9, 0))
def os_version_gte_by_legacy_facts(call: Call, system: str, version: str) -> bool:
    release = _system(call, system, "operatingsystem", "operatingsystemmajrelease")
    return release is not None and compare_versions(release, version) >= 0


@stdlib("os_version_gte", "String[1]", "String[1]", since=(9, 0))
def os_version_gte(call: Call, system: str, version: str) -> bool:
    release = _system(call, system, "os.name", "os.release.major")
    return release is not None and compare_versions(release, version) >= 0


@stdlib("has_interface_with", "String[1]", since=(9, 0))
@stdlib("has_interface_with", "Enum[macaddress, netmask, ipaddress, network, ip, mac]", "String[1]", since=(9, 0))
def has_interface_with(call: Call, kind: str, wanted: object = MISSING) -> bool:
    interfaces = fact(call, "networking.interfaces")
    if type(interfaces) is not dict or not all(type(each) is dict for each in interfaces.values()):
        raise Unhandled("has_interface_with() needs the fact networking.interfaces")
    if wanted is MISSING:
        return kind in interfaces
    key = {"macaddress": "mac", "ipaddress": "ip"}.get(kind, kind)
    return any(each.get(key) == wanted for each in interfaces.values())


@stdlib("has_interface_with", "String", optional=["String"], before=(9, 0))
def has_interface_by_legacy_facts(call: Call, kind: str, wanted: object = MISSING) -> bool:
    listed = call.scope.required("interfaces", call.position)
    if listed is None:
        return False
    if type(listed) is not str or not re.fullmatch(r"[^,]+(,[^,]+)*", listed):
        raise Unhandled("has_interface_with() needs names in the fact interfaces")
    names = listed.split(",")
    if wanted is MISSING:
        return kind in names
    variables = [kind, *(f"{kind}_{name.lower()}" for name in names)]
    return any(call.scope.lookup(variable) == wanted for variable in variables)


def _asking(search: Callable[[Call, str, str], bool], kind: str) -> Callable[[Call, str], bool]:
    return lambda call, address: search(call, kind, address)


for _name, _kind in (("has_ip_address", "ipaddress"), ("has_ip_network", "network")):
    stdlib(_name, "String", before=BUILT_IN)(_asking(has_interface_by_legacy_facts, _kind))
    stdlib(_name, "String", legacy=True, since=BUILT_IN)(_asking(has_interface_with, _kind))
