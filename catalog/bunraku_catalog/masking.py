"""Parameters with a digest in place of each secret, so that they can be kept and compared but never shown."""

import hashlib
from collections.abc import Iterator, Sequence

import orjson

from bunraku_catalog.schemas import RELATIONSHIPS
from bunraku_catalog.secrets import has_secret_title, secret_parameters
from bunraku_catalog.types import secret_attributes
from bunraku_catalog.wire import Json, WireResource

_MASKED = "Masked secret"
# Stands among the parameters of a resource whose title is not shown, so that a change of it is.
_TITLE = "(title)"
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


def masked(value: Json) -> Json:
    return {"__ptype": _MASKED, "digest": fingerprint(value)}


def masked_parameters(resource: WireResource, quiet: bool = False) -> dict[str, Json]:
    """Masks what is Sensitive, what holds a secret, and what an agent keeps out of its log."""
    given, sensitive = resource.get("parameters", {}), resource.get("sensitive_parameters", ())
    unlogged = secret_attributes(resource["type"]) + (_DIFFED if quiet or hides_content(given) else ())
    secret = secret_parameters(resource)
    parameters = {}
    for name, value in given.items():
        if name in sensitive:
            value = {"__ptype": "Sensitive", "__pvalue": value}
        elif name in RELATIONSHIPS:
            value = sorted(set(map(str, value))) if type(value) is list else [value]
        parameters[name] = masked(value) if name in unlogged or name in secret or _holds_sensitive(value) else value
    if has_secret_title(resource):
        parameters[_TITLE] = masked(resource["title"])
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


def _holds_sensitive(value: Json) -> bool:
    if type(value) is dict:
        return value.get("__ptype") == "Sensitive" or any(map(_holds_sensitive, value.values()))
    return type(value) is list and any(map(_holds_sensitive, value))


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
