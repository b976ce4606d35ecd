"""Values as an explanation shows them."""

import json
from collections.abc import Collection

from bunraku_catalog.values import REDACTED
from bunraku_catalog.wire import Json
from bunraku_compiler.errors import conceal
from bunraku_compiler.evaluator.rich_data import encode


def shown_data(value: object, secrets: Collection[str] | None) -> Json:
    """Without `secrets`, they are shown too."""
    return _shown(encode(value), secrets)


def shown_text(value: object, secrets: Collection[str] | None) -> str:
    data = shown_data(value, secrets)
    return REDACTED if data == REDACTED else "undef" if data is None else json.dumps(data, ensure_ascii=False)


def _shown(data: object, secrets: Collection[str] | None) -> Json:
    if type(data) is list:
        return [_shown(item, secrets) for item in data]
    if type(data) is dict:
        if data.get("__ptype") == "Sensitive":
            return REDACTED if secrets is not None else _shown(data["__pvalue"], None)
        return {key: _shown(item, secrets) for key, item in data.items()}
    if secrets and type(data) in (str, int) and (hidden := conceal(str(data), secrets)) != str(data):
        return hidden
    return data
