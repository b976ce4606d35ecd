"""/pdb/query/v4."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO
from urllib.parse import parse_qsl, unquote_to_bytes

from anyio import CapacityLimiter, to_thread
from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError, QueryTimeout, Withheld, brief
from bunraku_pdb.jsontext import loads
from bunraku_pdb.query.reader import Reader
from bunraku_pdb.query.request import Answer
from bunraku_server.api.common import is_viewer
from bunraku_server.api.pdb.endpoints import Endpoint, find_endpoint
from bunraku_server.api.pdb.parameters import build_request
from bunraku_server.api.pdb.replies import JSON_TYPE, error_reply, json_reply
from bunraku_server.http.bodies import read_body

_CHUNK = 2**20
_MOST_PARAMETERS = 100
# Threads of their own, so that runaway queries cannot take those that serve agents.
_THREADS = CapacityLimiter(8)


async def answer(request: Request) -> Response:
    accepted = {part.partition(";")[0].strip() for part in (request.headers.get("accept") or "*/*").lower().split(",")}
    if accepted.isdisjoint(("application/json", "application/*", "*/*")):
        return PlainTextResponse("the answer is application/json, which the Accept header does not allow", 406)
    # The raw path, since a segment may hold an escaped slash.
    parts = request.scope["raw_path"].rstrip(b"/").split(b"/")[4:]
    endpoint = find_endpoint([unquote_to_bytes(part).decode(errors="replace") for part in parts])
    if endpoint is None:
        return error_reply("there is no such endpoint under /pdb/query/v4", 404)
    pdb = request.app.state.pdb
    body = await read_body(request, pdb.settings.max_query_size, "max_query_size")
    try:
        return await to_thread.run_sync(
            lambda: _respond(
                pdb.reader, endpoint, _parameters(request.scope["query_string"], body), is_viewer(request)
            ),
            limiter=_THREADS,
        )
    except QueryError as error:
        return PlainTextResponse(str(error), {QueryTimeout: 503, Withheld: 403}.get(type(error), 400))


async def unknown_version() -> Response:
    return error_reply("the query API is at /pdb/query/v4", 404)


def _parameters(query_string: bytes, body: bytes) -> dict[str, Json]:
    """A body is JSON, or the form that `curl --data-urlencode` sends even with a GET."""
    try:
        is_json = body.lstrip().startswith((b"{", b"["))
        pairs = [
            pair
            for form in ([query_string] if is_json else [query_string, body])
            for pair in parse_qsl(form.decode(), True, errors="strict", max_num_fields=_MOST_PARAMETERS)
        ]
        sent = loads(body) if is_json else {}
    except ValueError as error:
        raise QueryError(f"the request is malformed: {error}") from None
    if not isinstance(sent, dict):
        raise QueryError('the body must be an object, such as {"query": ...}')
    parameters: dict[str, Json] = {}
    for name, value in (*pairs, *sent.items()):
        if parameters.setdefault(name, value) != value:
            raise QueryError(f"the parameter {brief(name)} is given twice")
    return parameters


def _respond(reader: Reader, endpoint: Endpoint, parameters: dict[str, Json], for_viewer: bool) -> Response:
    request = replace(build_request(endpoint, parameters), without_values=for_viewer)
    if endpoint.parent and not endpoint.single and not reader.exists(*endpoint.parent):
        return _unknown(endpoint)
    if endpoint.part:
        if parameters.keys() - {"pretty", "origin", "timeout"}:
            raise QueryError(f"a report's {endpoint.part} can be neither filtered nor paged")
        request = replace(request, query=["extract", endpoint.part])
    match endpoint.entity, endpoint.restrictions:
        case "facts", (("name", name),) if not reader.exists("facts", "name", name):
            request = replace(request, restrictions=(("certname", name),))
    found = reader.answer(request)
    if not endpoint.single:
        return _listed(found)
    with found.body:
        rows = loads(found.body.read())
    if not rows:
        return _unknown(endpoint)
    return json_reply(rows[0][endpoint.part]["data"] or [] if endpoint.part else rows[0], pretty=request.pretty)


def _unknown(endpoint: Endpoint) -> Response:
    assert endpoint.parent is not None
    entity, _, name = endpoint.parent
    return error_reply(f"No information is known about {entity.removesuffix('s')} {name}", 404)


def _listed(found: Answer) -> Response:
    headers = {} if found.total is None else {"X-Records": str(found.total)}
    if found.size > _CHUNK:
        return StreamingResponse(_chunks(found.body), headers=headers, media_type=JSON_TYPE)
    with found.body:
        return Response(found.body.read(), headers=headers, media_type=JSON_TYPE)


def _chunks(body: IO[bytes]) -> Iterator[bytes]:
    with body:
        while chunk := body.read(_CHUNK):
            yield chunk
