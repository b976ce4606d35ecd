"""Rich values as PuppetDB shows them: plain JSON, with text in place of the rest, and no secret."""

import json

from bunraku_catalog.values import REDACTED
from bunraku_catalog.wire import Json


def readable(data: Json) -> Json:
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
