"""Reads a request's body without ever holding more than its limit."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from isal import isal_zlib as zlib
from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from bunraku_server import parsing
from bunraku_server.budget import Claim
from bunraku_server.errors import BadRequest, ClientLeft, Stalled, TooLarge, UnsupportedBody
from bunraku_server.services import Services

Model = TypeVar("Model", bound=BaseModel)
Result = TypeVar("Result")

_WINDOW_BITS = {"gzip": 31, "x-gzip": 31, "deflate": 15}
_STEP = 2**20
_MOST_FAULTS = 1000


async def read_body(request: Request, limit: int, setting: str) -> bytes:
    """`limit` holds both as sent and after decompression. `setting` names it in the refusal."""
    too_large = f"the request is larger than {setting} ({limit} bytes)"
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(too_large)
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding != "identity" and encoding not in _WINDOW_BITS:
        raise UnsupportedBody(f"the Content-Encoding must be gzip, deflate or identity, not {encoding!r}")
    claim: Claim = request.scope["state"]["claim"]
    chunks, size, more = [], 0, True
    while more:
        try:
            async with asyncio.timeout(request.scope["state"]["idle_timeout"]):
                message = await request.receive()
        except TimeoutError:
            raise Stalled("the body stopped arriving for longer than idle_timeout") from None
        if message["type"] == "http.disconnect":
            raise ClientLeft("the client left before it had sent the body")
        chunks.append(message["body"])
        size, more = size + len(chunks[-1]), message["more_body"]
        if size > limit:
            raise TooLarge(too_large)
        claim.grow(len(chunks[-1]))
    body = b"".join(chunks)
    chunks.clear()
    if encoding == "identity":
        return body
    # A large body is measured first and kept only afterwards, so that a bomb costs no memory.
    measured = _measure(body, encoding, min(limit, _STEP)) or await asyncio.to_thread(_measure, body, encoding, limit)
    if measured is None:
        raise TooLarge(too_large)
    size, whole = measured
    claim.grow(size)
    return await asyncio.to_thread(zlib.decompress, body, _WINDOW_BITS[encoding], size) if whole is None else whole


async def parse_within_limits(
    request: Request,
    body: bytes,
    work: Callable[[], Result],
    *,
    object_size: int = parsing.PLAIN_OBJECT,
    is_heavy: bool = False,
    executor: Callable[[Callable[[], Result]], Awaitable[Result]] | None = None,
) -> Result:
    """Runs `work`, which parses the JSON `body`, in a thread. Costly bodies take turns, apart from all others."""
    services: Services = request.app.state.services
    client = request.state.claim.client
    limit = services.settings.max_parse_memory
    if not is_heavy and parsing.is_light(body, object_size, limit):
        return await (executor(work) if executor else services.executors.in_turn(client, work, is_heavy=False))

    def checked() -> Result:
        parsing.check_cost(body, object_size, limit)
        return work()

    return await services.executors.in_turn(client, checked, is_heavy=True)


async def read_model(request: Request, model: type[Model], limit: int, setting: str) -> Model:
    body = await read_body(request, limit, setting)
    try:
        return await parse_within_limits(request, body, lambda: model.model_validate_json(body))
    except ValidationError as error:
        if error.error_count() > _MOST_FAULTS:  # To list them would take more memory than the body did.
            raise BadRequest(f"the body has {error.error_count()} faults") from None
        first = error.errors(include_input=False)[0]
        raise BadRequest(f"{'.'.join(map(str, first['loc'])) or 'the body'}: {first['msg']}") from None


def _measure(packed: bytes, encoding: str, limit: int) -> tuple[int, bytes | None] | None:
    """The size after decompression, with the data if it is small. None past the limit."""
    broken = f"the body is not whole {encoding} data, as its Content-Encoding says"
    meter, rest, size, last = zlib.decompressobj(_WINDOW_BITS[encoding]), packed, 0, b""
    try:
        while not meter.eof and (piece := meter.decompress(rest, _STEP)):
            rest, size, last = meter.unconsumed_tail, size + len(piece), piece
            if size > limit:
                return None
    except zlib.error:  # type: ignore[misc]  # The stub declares an instance.
        raise BadRequest(broken) from None
    if not meter.eof:
        raise BadRequest(broken)
    if meter.unused_data:
        raise BadRequest(f"the body has more after the end of its {encoding} data")
    return size, last if size == len(last) else None
