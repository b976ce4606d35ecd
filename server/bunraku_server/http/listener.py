"""Accepts connections. uvicorn would hear of one only after its handshake, too late to count it or to read a header."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import Iterator
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from bunraku_server.http.connections import Connection, Reception
from bunraku_server.http.proxy import BadHeader, read_header
from bunraku_server.http.tls_transport import TlsTransport
from bunraku_server.http.visitors import Visitor

log = logging.getLogger(__name__)

# Between batches, handshakes go on and dropped connections give back their files.
_ACCEPTED_AT_ONCE = 16
_SECONDS_OF_PAUSE = 0.2
_LONGEST_USER_TIMEOUT = 2**31 - 1
_SECONDS_TO_DRAIN = 30


def config_for(app: ASGIApp, idle_timeout: float) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        interface="asgi3",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,  # They would let a client choose the address that is logged.
        server_header=False,
        timeout_keep_alive=int(idle_timeout) + 1,
        timeout_graceful_shutdown=_SECONDS_TO_DRAIN,
    )


class Listener(uvicorn.Server):
    """One port."""

    def __init__(self, config: uvicorn.Config, bound: socket.socket, reception: Reception, *, secure: bool) -> None:
        super().__init__(config)
        self._bound = bound
        self._reception = reception
        self._secure = secure
        self._arriving: dict[asyncio.Task[None], Visitor] = {}

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise SIGTERM again once it has drained, and only one listener would hear of it."""
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._bound.setblocking(False)
        self._resume()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().remove_reader(self._bound.fileno())
        for visitor in self._arriving.values():
            visitor.drop()
        await super().shutdown([self._bound])

    def _resume(self) -> None:
        if not self.should_exit:
            asyncio.get_running_loop().add_reader(self._bound.fileno(), self._accept)

    def _accept(self) -> None:
        visitors = self._reception.visitors
        for _ in range(_ACCEPTED_AT_ONCE):
            try:
                connection, address = self._bound.accept()
            except (BlockingIOError, ConnectionAbortedError):
                return
            except OSError as error:
                log.error("cannot accept a connection: %s", error.strerror)
                self._pause()
                return
            if not visitors.make_room():
                log.warning("refused %s: every connection has an open request (max_connections)", address[0])
                connection.close()
                continue
            visitors.add(visitor := Visitor(connection, address[:2]))
            task = asyncio.create_task(self._welcome(visitor))
            self._arriving[task] = visitor
            task.add_done_callback(self._arriving.pop)

    def _pause(self) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._bound.fileno())
        loop.call_later(_SECONDS_OF_PAUSE, self._resume)

    async def _welcome(self, visitor: Visitor) -> None:
        reception = self._reception
        try:
            await self._prepare(visitor)
        except (OSError, BadHeader) as error:
            if isinstance(error, BadHeader):
                log.warning("refused %s, which is in proxy_protocol_from: %s", visitor.address[0], error)
            reception.visitors.discard(visitor)
            visitor.connection.close()
            return
        if not await self._start_http(visitor):
            reception.visitors.discard(visitor)

    async def _start_http(self, visitor: Visitor) -> bool:
        """If the handshake fails, the loop closes the socket."""
        loop, reception = asyncio.get_running_loop(), self._reception
        http = partial(Connection, self.config, self.server_state, reception, visitor)
        handshake = loop.create_future()
        tls = partial(TlsTransport, reception.tls.context, http, handshake, reception.idle_timeout)
        try:
            await loop.connect_accepted_socket(tls if self._secure else http, visitor.connection)
        except OSError:
            return False
        return not self._secure or await handshake

    async def _prepare(self, visitor: Visitor) -> None:
        reception, connection = self._reception, visitor.connection
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The kernel ends a connection whose client takes nothing of what is sent for this long.
        patience = min(int(reception.idle_timeout * 1000), _LONGEST_USER_TIMEOUT)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, patience)
        if self._secure and visitor.address[0] in reception.balancers:
            async with asyncio.timeout(reception.idle_timeout):
                visitor.address = await read_header(connection) or visitor.address
            reception.visitors.regroup(visitor)
