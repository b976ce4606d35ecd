"""The catalog as JSON, and its values to and from Puppet's rich-data form."""

import base64
import math
from collections.abc import Callable
from typing import Any, NotRequired, TypeAlias, TypedDict

from bunraku_catalog.values import Binary, Deferred, Opaque, Sensitive, Value, from_key, to_key

Json: TypeAlias = Any

_SCALARS = frozenset({str, int, bool, type(None)})


class WireResource(TypedDict):
    type: str
    title: str
    tags: list[str]
    file: NotRequired[str]
    line: NotRequired[int]
    exported: bool
    # Set on an export that the node does not collect itself: it is for the store, not for the agent.
    virtual: NotRequired[bool]
    kind: NotRequired[str]
    parameters: NotRequired[dict[str, Json]]
    # These parameters are written in clear. A Sensitive inside an array or hash stays wrapped.
    sensitive_parameters: NotRequired[list[str]]
    # Those of its title, its tags and the strings and numbers in its parameters that are secret, though not Sensitive.
    # This is for the store and the tools. No agent gets it.
    secrets: NotRequired[list[Json]]


class WireEdge(TypedDict):
    """Containment: the source holds the target."""

    source: str
    target: str


class WireCatalog(TypedDict):
    name: str
    version: int | str
    code_id: str | None
    catalog_uuid: str
    catalog_format: int
    environment: str
    tags: list[str]
    classes: list[str]
    resources: list[WireResource]
    edges: list[WireEdge]
    # Set by a rollout, on a catalog that is only for a dry run.
    noop: NotRequired[bool]


def _refuse(value: Value) -> Json:
    raise TypeError(f"a {type(value).__name__} has no wire form")


def to_wire(value: Value, other: Callable[[Value], Json] = _refuse) -> Json:
    """`other` encodes the kinds of value that only the compiler has."""
    kind = type(value)
    if kind in _SCALARS or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [to_wire(item, other) for item in value]
    if kind is dict:
        if all(type(key) is str for key in value) and "__ptype" not in value:
            return {key: to_wire(item, other) for key, item in value.items()}
        pairs = [to_wire(part, other) for key, item in value.items() for part in (from_key(key), item)]
        return {"__ptype": "Hash", "__pvalue": pairs}
    if kind is Sensitive:
        return {"__ptype": "Sensitive", "__pvalue": to_wire(value.value, other)}
    if kind is Binary:
        return {"__ptype": "Binary", "__pvalue": base64.b64encode(value.data).decode()}
    if kind is Deferred:
        arguments = {"arguments": to_wire(value.arguments, other)} if value.arguments else {}
        return {"__ptype": "Deferred", "name": value.name, **arguments}
    return value.wire if kind is Opaque else other(value)


def from_wire(data: Json, other: Callable[[dict[str, Json]], Value] = Opaque) -> Value:
    """`other` decodes the kinds of value that only the compiler has."""
    if type(data) is list:
        return [from_wire(item, other) for item in data]
    if type(data) is not dict:
        return data
    match data.get("__ptype"):
        case None:
            return {key: from_wire(item, other) for key, item in data.items()}
        case "Hash":
            flat = from_wire(data["__pvalue"], other)
            return dict(zip(map(to_key, flat[::2]), flat[1::2], strict=True))
        case "Sensitive":
            return Sensitive(from_wire(data["__pvalue"], other))
        case "Binary":
            return Binary(base64.b64decode(data["__pvalue"]))
        case "Deferred":
            return Deferred(data["name"], from_wire(data.get("arguments", []), other))
    return other(data)


def for_agent(catalog: WireCatalog) -> WireCatalog:
    """The catalog less the resources that the node only exports, and less the lists of secrets."""
    virtual = {f"{r['type']}[{r['title']}]" for r in catalog["resources"] if "virtual" in r}
    served = catalog.copy()
    served["resources"] = [
        unmarked(resource) if "secrets" in resource else resource
        for resource in catalog["resources"]
        if "virtual" not in resource
    ]
    if virtual:
        served["edges"] = [edge for edge in catalog["edges"] if virtual.isdisjoint((edge["source"], edge["target"]))]
    return served


def unmarked(resource: WireResource) -> WireResource:
    """A copy that still holds its secrets, and does not say which they are."""
    plain = resource.copy()
    plain.pop("secrets", None)
    return plain
