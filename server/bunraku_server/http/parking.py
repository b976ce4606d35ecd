"""A connection whose request only waits. It keeps the request's bytes, and none of the objects that HTTP needs."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from bunraku_server.fleet.jobs.waiting import WaitingAgents
from bunraku_server.http.visitors import Visitor, Visitors


class Resumable(Protocol):
    """HTTP, which takes a connection over."""

    def resume(self, transport: asyncio.Transport, request: bytes, *, has_order: bool) -> None: ...

    def data_received(self, data: bytes) -> None: ...


class Parked(asyncio.Protocol):
    """When the wait is over the request is made again, so the client's certificate is checked again too."""

    __slots__ = ("_agents", "_certname", "_http", "_request", "_transport", "_visitor", "_visitors")

    def __init__(
        self,
        transport: asyncio.Transport,
        request: bytes,
        http: Callable[[], Resumable],
        visitor: Visitor,
        visitors: Visitors,
    ) -> None:
        self._transport = transport
        self._request = request
        self._http = http
        self._visitor = visitor
        self._visitors = visitors

    def wait(self, agents: WaitingAgents, certname: str) -> None:
        self._agents = agents
        self._certname = certname
        self._transport.set_protocol(self)
        self._visitor.session = self
        agents.add(certname, self)

    def wake(self, *, has_order: bool) -> None:
        if not self._transport.is_closing():
            self._resume(has_order=has_order)

    def data_received(self, data: bytes) -> None:
        """Another request ends the wait."""
        self._agents.discard(self._certname, self)
        self._resume(has_order=False).data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._agents.discard(self._certname, self)
        self._visitors.discard(self._visitor)
        self._visitor.session = None

    def is_dispensable(self) -> bool:
        return True

    def abort(self) -> None:
        self._agents.discard(self._certname, self)
        self._transport.abort()

    def _resume(self, *, has_order: bool) -> Resumable:
        http = self._http()
        http.resume(self._transport, self._request, has_order=has_order)
        return http
