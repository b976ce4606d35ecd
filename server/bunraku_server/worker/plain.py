"""A catalog for a client that cannot read rich data: such values become text, as with Puppet."""

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.values import REDACTED
from bunraku_catalog.wire import Json, WireCatalog


def plain_catalog(catalog: WireCatalog) -> Json:
    return {**catalog, "resources": [_plain(each, f"{each['type']}[{each['title']}]") for each in catalog["resources"]]}


def _plain(data: Json, resource: str) -> Json:
    if type(data) is list:
        return [_plain(item, resource) for item in data]
    if type(data) is not dict:
        return data
    match data.get("__ptype"):
        case None:
            return {key: _plain(item, resource) for key, item in data.items()}
        case "Hash":
            flat = _plain(data["__pvalue"], resource)
            return dict(zip(map(str, flat[::2]), flat[1::2], strict=True))
        case "Sensitive":
            return REDACTED
        case "Default":
            return "default"
        case _ if isinstance(data.get("__pvalue"), str):
            return data["__pvalue"]
    # As text, a Deferred would be applied as if it were the value.
    raise BunrakuError(f"{resource} holds a {data['__ptype']}, which needs a client that accepts rich data")
