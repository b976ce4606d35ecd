"""Values as an explanation shows them."""

import json

from bunraku_catalog.secrets import scalars_in
from bunraku_catalog.values import REDACTED
from bunraku_catalog.wire import Json
from bunraku_compiler.evaluator.rich_data import encode
from bunraku_compiler.evaluator.secret_marks import containing, on_the_wire, title_in
from bunraku_compiler.evaluator.secrets import Secrets


def shown_data(value: object, secrets: Secrets | None) -> Json:
    """Without `secrets`, they are shown too."""
    data = encode(value)
    if secrets is None:
        return _shown(data, None)
    held = {form for scalar in secrets.within(value) for form in on_the_wire(scalar)}
    scalars = scalars_in(data)
    hidden = containing(scalars, secrets.sought)
    hidden.update(each for each in scalars if each in held or (type(each) is str and title_in(each) in held))
    return _shown(data, {each: _concealed(str(each), secrets) for each in hidden})


def shown_text(value: object, secrets: Secrets | None) -> str:
    data = shown_data(value, secrets)
    return REDACTED if data == REDACTED else "undef" if data is None else json.dumps(data, ensure_ascii=False)


def _concealed(text: str, secrets: Secrets) -> str:
    shown = secrets.conceal(text)
    return shown if "[redacted]" in shown else "[redacted]"


def _shown(data: Json, hidden: dict[Json, str] | None) -> Json:
    if type(data) is list:
        return [_shown(item, hidden) for item in data]
    if type(data) is dict:
        if data.get("__ptype") == "Sensitive":
            return REDACTED if hidden is not None else _shown(data["__pvalue"], None)
        return {_shown(key, hidden): _shown(item, hidden) for key, item in data.items()}
    return hidden.get(data, data) if hidden else data
