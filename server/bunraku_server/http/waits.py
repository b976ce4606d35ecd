"""Holds the daemons' requests for orders. Inside FastAPI, each of those thousands would take far more memory."""

import asyncio
import re
from functools import partial

from starlette.types import ASGIApp, Receive, Scope, Send

from bunraku_server.fleet.jobs.waiting import WaitingAgents, end

_PATH = re.compile(r"/bunraku/v1/orders/([^/]+)")


class Waits:
    """Stands behind the access check and before the routes. The route answers once the wait is over."""

    def __init__(self, app: ASGIApp, agents: WaitingAgents) -> None:
        self._app = app
        self._agents = agents

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["query_string"] == b"wait=true"
            and scope["method"] == "GET"
            and (found := _PATH.fullmatch(scope["path"]))
        ):
            turn = asyncio.get_running_loop().create_future()
            scope["state"]["on_wait"](partial(end, turn))
            if not await self._agents.wait(found[1], turn):
                await send({"type": "http.response.start", "status": 204, "headers": []})
                await send({"type": "http.response.body"})
                return
        await self._app(scope, receive, send)
