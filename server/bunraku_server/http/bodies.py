"""Reads a request's body without ever holding more than its limit."""

import asyncio
from typing import TypeVar

from isal import isal_zlib as zlib
from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from bunraku_server.errors import BadRequest, ClientLeft, Stalled, TooLarge, UnsupportedBody

Model = TypeVar("Model", bound=BaseModel)

_WINDOW_BITS = {"gzip": 31, "x-gzip": 31, "deflate": 15}
_STEP = 2**20


async def read_body(request: Request, limit: int, setting: str) -> bytes:
    """`limit` holds both as sent and after decompression. `setting` names it in the refusal."""
    too_large = TooLarge(f"the request is larger than {setting} ({limit} bytes)")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding != "identity" and encoding not in _WINDOW_BITS:
        raise UnsupportedBody(f"the Content-Encoding must be gzip, deflate or identity, not {encoding!r}")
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
            raise too_large
    if encoding == "identity":
        return b"".join(chunks)
    packed = b"".join(chunks)
    if (small := _inflate(packed, encoding, min(limit, _STEP))) is not None:
        return small
    if (large := await asyncio.to_thread(_inflate, packed, encoding, limit)) is None:
        raise too_large
    return large


async def read_model(request: Request, model: type[Model], limit: int, setting: str) -> Model:
    try:
        return model.model_validate_json(await read_body(request, limit, setting))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise BadRequest(f"{'.'.join(map(str, first['loc'])) or 'the body'}: {first['msg']}") from None


def _inflate(packed: bytes, encoding: str, limit: int) -> bytes | None:
    """None past the limit. A large body is measured first and kept only afterwards, so that a bomb costs no memory."""
    meter, rest, size, last = zlib.decompressobj(_WINDOW_BITS[encoding]), packed, 0, b""
    try:
        while not meter.eof and (piece := meter.decompress(rest, _STEP)):
            rest, size, last = meter.unconsumed_tail, size + len(piece), piece
            if size > limit:
                return None
        if meter.unused_data:
            raise BadRequest(f"the body has more after the end of its {encoding} data")
        return last if meter.eof and size == len(last) else zlib.decompress(packed, _WINDOW_BITS[encoding], size)
    except zlib.error:  # type: ignore[misc]  # The stub declares an instance.
        raise BadRequest(f"the body is not whole {encoding} data, as its Content-Encoding says") from None
