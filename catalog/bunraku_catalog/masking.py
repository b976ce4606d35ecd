"""Parameters with a digest in place of each secret, so that they can be kept and compared but never shown."""

import hashlib
from collections.abc import Collection, Iterator, Sequence

import orjson

from bunraku_catalog.schemas import RELATIONSHIPS
from bunraku_catalog.types import secret_attributes
from bunraku_catalog.wire import Json, WireResource

_MASKED = "Masked secret"
# What `show_diff => false` hides of a file, an INI setting and an Augeas edit.
_DIFFED = ("content", "value", "changes")


def canonical(value: Json) -> bytes:
    """Equal for equal values only: to `==`, 1 is 1.0 and true."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def is_masked(value: Json) -> bool:
    return type(value) is dict and value.get("__ptype") == _MASKED


def fingerprint(value: Json) -> str:
    """The same for a value and for its masked form."""
    if is_masked(value):
        return str(value["digest"])
    return hashlib.blake2b(canonical(value), digest_size=20, person=b"bunraku mask").hexdigest()


def masked_parameters(resource: WireResource, secrets: Collection[str], quiet: bool = False) -> dict[str, Json]:
    """Masks what is Sensitive, what holds the text of a secret, and what an agent keeps out of its log."""
    given, sensitive = resource.get("parameters", {}), resource.get("sensitive_parameters", ())
    unlogged = secret_attributes(resource["type"]) + (_DIFFED if quiet or hides_content(given) else ())
    parameters = {}
    for name, value in given.items():
        if name in sensitive:
            value = {"__ptype": "Sensitive", "__pvalue": value}
        elif name in RELATIONSHIPS:
            value = sorted(set(map(str, value))) if type(value) is list else [value]
        if name in unlogged or holds_secret(value, secrets):
            value = {"__ptype": _MASKED, "digest": fingerprint(value)}
        parameters[name] = value
    return parameters


def hides_content(parameters: dict[str, Json]) -> bool:
    return parameters.get("show_diff") in (False, "false", "no")


def quiet_fragments(resources: Sequence[WireResource]) -> set[str]:
    """The references of the fragments whose concat file has `show_diff => false`."""
    targets = [
        name
        for each in resources
        if each["type"] == "Concat_file" and hides_content(given := each.get("parameters", {}))
        for name in (each["title"], given.get("path"), given.get("tag"))
        if name
    ]
    return {
        f"{each['type']}[{each['title']}]"
        for each in resources
        if each["type"] in ("Concat_fragment", "Concat::Fragment")
        and any(each.get("parameters", {}).get(name) in targets for name in ("target", "tag"))
    }


def holds_secret(value: Json, secrets: Collection[str]) -> bool:
    if type(value) is dict:
        return value.get("__ptype") == "Sensitive" or holds_secret([*value, *value.values()], secrets)
    if type(value) is list:
        return any(holds_secret(item, secrets) for item in value)
    return type(value) in (str, int) and any(map(str(value).__contains__, secrets))


def sensitive_values(resource: WireResource) -> Iterator[Json]:
    """What is inside each Sensitive, whole or nested."""
    parameters = resource.get("parameters", {})
    yield from (parameters.get(name) for name in resource.get("sensitive_parameters", ()))
    waiting: list[Json] = [parameters]
    for value in waiting:
        if type(value) is dict and value.get("__ptype") == "Sensitive":
            yield value["__pvalue"]
        elif type(value) in (dict, list):
            waiting += value.values() if type(value) is dict else value
