"""The reply to a request that takes minutes: JSON lines, which keep balancers from dropping the connection."""

import asyncio
import json
from collections.abc import Callable, Coroutine

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_server.data.outages import worded_failures
from bunraku_server.errors import ClientLeft

JSON_LINES = "application/x-ndjson"
Tell = Callable[[dict[str, Json]], None]

_LONGEST_SILENCE = 5


class EventStream(Response):
    """Sends what the work tells, `{}` in each pause, and at last `{"result": ...}` or `{"error": TEXT}`.

    An error before the first line is an ordinary refusal. If the client leaves, the work is cancelled,
    unless it `outlasts_client`.
    """

    def __init__(self, work: Callable[[Tell], Coroutine[None, None, Json]], *, outlasts_client: bool = False) -> None:
        super().__init__()
        self._work = work
        self._outlasts_client = outlasts_client

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        events = asyncio.Queue[dict[str, Json] | None]()
        silence = min(_LONGEST_SILENCE, scope["state"]["idle_timeout"] / 2)
        working = asyncio.create_task(self._work(events.put_nowait))
        leaving = asyncio.create_task(_departure(receive))
        for task in (working, leaving):
            task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            event = await _next(events, silence)
            if event is None and leaving.done():
                raise ClientLeft("the client left before the answer")
            if event is None:
                working.result()
            # The second header keeps nginx from holding lines back.
            headers = [(b"content-type", JSON_LINES.encode()), (b"x-accel-buffering", b"no")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            while event is not None:
                await send({"type": "http.response.body", "body": _line(event), "more_body": True})
                event = await _next(events, silence)
            if working.done():
                await send({"type": "http.response.body", "body": await asyncio.to_thread(_last_line, working, scope)})
            else:
                scope["state"]["error"] = "the client left before the answer"
        finally:
            leaving.cancel()
            if not self._outlasts_client:
                working.cancel()
            await asyncio.gather(working, leaving, return_exceptions=True)


async def _next(events: "asyncio.Queue[dict[str, Json] | None]", seconds: float) -> dict[str, Json] | None:
    try:
        async with asyncio.timeout(seconds):
            return await events.get()
    except TimeoutError:
        return {}


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _last_line(work: "asyncio.Task[Json]", scope: Scope) -> bytes:
    try:
        with worded_failures():
            return _line({"result": work.result()})
    except BunrakuError as error:
        scope["state"]["error"] = str(error)
        return _line({"error": str(error)})


def _line(event: dict[str, Json]) -> bytes:
    return json.dumps(event).encode() + b"\n"
