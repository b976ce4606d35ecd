"""The console's own URLs."""

from collections.abc import Mapping
from urllib.parse import quote, urlencode

from starlette.requests import Request


def url(path: str, *steps: object, **query: object) -> str:
    """Each step is one segment, whatever it holds. A list repeats its parameter, and an empty value is left out."""
    return _with_query("/".join([path, *(quote(str(step), safe="") for step in steps)]), query)


def here(request: Request, path: str | None = None, **changes: object) -> str:
    """This page with other parameters, or another page with these. Either starts at the first page of rows."""
    present = {name: request.query_params.getlist(name) for name in request.query_params if name != "page"}
    return _with_query(path or quote(request.scope["path"]), present | changes)


def _with_query(path: str, query: Mapping[str, object]) -> str:
    pairs = [
        (name, str(each))
        for name, value in query.items()
        for each in (value if isinstance(value, list) else [value])
        if each not in (None, "")
    ]
    return f"{path}?{urlencode(pairs)}" if pairs else path
