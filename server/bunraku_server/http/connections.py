"""Gives each request its connection's certificate, and bounds what an unfinished request can hold."""

import asyncio
import contextlib
import socket
from collections.abc import Callable, Mapping

from cryptography import x509
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from bunraku_server.http.peers import Peer
from bunraku_server.http.tls import ListenerTls
from bunraku_server.http.visitors import Visitor, Visitors

_MAX_HEAD_SIZE = 128 * 2**10
# Each of these takes far more memory than the few bytes that send it.
_MOST_HEADERS = 200
_MOST_PIPELINED = 32


class Connection(HttpToolsProtocol):
    """HTTP on one connection."""

    _head_size = 0
    _stopping = False
    _end_wait: Callable[[], None] | None = None
    _idle_timer: asyncio.TimerHandle | None = None

    def attach(
        self, visitor: Visitor, visitors: Visitors, tls: ListenerTls, own_names: Mapping[str, str], idle_timeout: float
    ) -> None:
        self._visitor = visitor
        self._visitors = visitors
        self._tls = tls
        self._own_names = own_names
        self._idle_timeout = idle_timeout

    def is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def is_dispensable(self) -> bool:
        return self.is_idle() or self._end_wait is not None

    def _on_wait(self, end: Callable[[], None]) -> None:
        """For a request that only waits. `end` is called if the connection is lost, as when room is needed."""
        self._end_wait = end
        if self.transport.is_closing():
            end()

    def abort(self) -> None:
        self.transport.abort()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._socket: socket.socket = transport.get_extra_info("socket")
        secure = transport.get_extra_info("ssl_object")
        presented = secure and secure.getpeercert(binary_form=True)
        certificate = x509.load_der_x509_certificate(presented) if presented else None
        peer = Peer.of(certificate, self._own_names) if certificate and self._tls.is_ours(certificate) else None
        # uvicorn copies this into each request's state. All connections share the original, so it is replaced.
        self.app_state = {"peer": peer, "idle_timeout": self._idle_timeout, "on_wait": self._on_wait}
        self.client = self._visitor.address
        self._visitor.session = self
        if peer:
            self._visitor.certname = peer.name
            self._visitors.regroup(self._visitor)
        self._await_request()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._visitors.discard(self._visitor)
        self._visitor.session = None
        if self._end_wait:
            self._end_wait()
        if self._idle_timer:
            self._idle_timer.cancel()

    def data_received(self, data: bytes) -> None:
        # The parser would gather a URL, a header or a trailer of any length.
        self._head_size += len(data)
        super().data_received(data)
        if self._head_size > _MAX_HEAD_SIZE and not self.transport.is_closing():
            self.send_400_response(f"the request's URL and headers are larger than {_MAX_HEAD_SIZE} bytes")

    def on_message_begin(self) -> None:
        if len(self.pipeline) >= _MOST_PIPELINED:
            raise ValueError  # The parser stops, and uvicorn answers 400.
        super().on_message_begin()

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self.headers) >= _MOST_HEADERS:
            raise ValueError
        super().on_header(name, value)

    def on_body(self, body: bytes) -> None:
        self._head_size = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_size = 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._end_wait = None
        super().on_response_complete()
        self._end_input_if_stopping()
        self._await_request()

    def shutdown(self) -> None:
        super().shutdown()
        self._stopping = True
        self._end_input_if_stopping()

    def _end_input_if_stopping(self) -> None:
        """Closing TLS waits for a farewell that an idle client never sends. What is being sent is not cut short."""
        if self._stopping and self.transport.is_closing():
            with contextlib.suppress(OSError), self._socket.dup() as same:
                same.shutdown(socket.SHUT_RD)

    def _await_request(self) -> None:
        """uvicorn's own timer stops at the first byte, which would let a trickle hold a connection for ever."""
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = self.loop.call_later(self._idle_timeout, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self.is_idle():
            self.transport.close()
