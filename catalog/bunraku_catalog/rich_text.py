"""Rich values for readers of plain JSON: with text in place of what JSON lacks, and no secret.

PuppetDB and Puppet Server each have their own way, and their clients can tell the two apart.
"""

import json

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.values import REDACTED
from bunraku_catalog.wire import Json, WireCatalog


def readable(data: Json) -> Json:
    """As PuppetDB shows a value."""
    if type(data) is list:
        return [readable(item) for item in data]
    if type(data) is not dict:
        return data
    match data:
        case {"__ptype": "Sensitive"}:
            return REDACTED
        case {"__ptype": "Hash", "__pvalue": list(flat)}:
            return {as_text(key): readable(item) for key, item in zip(flat[::2], flat[1::2], strict=False)}
        case {"__ptype": "Default"}:
            return "default"
        case {"__ptype": "Regexp", "__pvalue": str(source)}:
            return f"/{source}/"
        case {"__ptype": _, "__pvalue": value}:
            return as_text(value)
        case {"__ptype": str(name), **attributes}:
            return f"{name}({_in_puppet(readable(attributes))})"
    return {key: readable(item) for key, item in data.items()}


def as_text(data: Json) -> str:
    """The text that Ruby makes of a value, which is what events hold."""
    value = readable(data)
    return "" if value is None else value if isinstance(value, str) else _in_ruby(value)


def _in_ruby(value: Json) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_in_ruby, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_in_ruby(key)}=>{_in_ruby(item)}" for key, item in value.items()) + "}"
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)


def _in_puppet(value: Json) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_in_puppet, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_in_puppet(key)} => {_in_puppet(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "undef" if value is None else json.dumps(value)


def plain_catalog(catalog: WireCatalog) -> Json:
    """For a client that cannot read rich data, as Puppet Server gives it."""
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
