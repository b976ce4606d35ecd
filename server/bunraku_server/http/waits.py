"""Holds the daemons' requests for orders. Inside FastAPI, each of those thousands would take far more memory."""

import re

from starlette.types import ASGIApp, Receive, Scope, Send

from bunraku_server.fleet.jobs.waiting import WaitingAgents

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
            state = scope["state"]
            has_order = state.get("has_order")  # It is there once the request has waited.
            if has_order is None and not self._agents.is_closed and (parked := state["park"](scope)):
                state["is_parked"] = True
                parked.wait(self._agents, found[1])
                return
            if has_order is False or self._agents.is_closed:
                await send({"type": "http.response.start", "status": 204, "headers": []})
                await send({"type": "http.response.body"})
                return
        await self._app(scope, receive, send)
