"""Gives each request its connection's certificate, and bounds what an unfinished request can hold."""

import asyncio
import contextlib
import socket
from dataclasses import dataclass
from functools import partial

from cryptography import x509
from starlette.types import Scope
from uvicorn import Config
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.server import ServerState

from bunraku_server.http.parking import Parked
from bunraku_server.http.peers import Peer
from bunraku_server.http.proxy import Balancers
from bunraku_server.http.tls import ListenerTls
from bunraku_server.http.visitors import Visitor, Visitors

_MAX_HEAD_SIZE = 128 * 2**10
# Each of these takes far more memory than the few bytes that send it.
_MOST_HEADERS = 200
_MOST_PIPELINED = 32
_OF_A_BODY = (b"content-length", b"transfer-encoding")


@dataclass(frozen=True, kw_only=True)
class Reception:
    """What all the listeners share."""

    tls: ListenerTls
    visitors: Visitors
    balancers: Balancers
    trusted_oids: dict[str, str]
    idle_timeout: float


class Connection(HttpToolsProtocol):
    """HTTP on one connection."""

    _head_size = 0
    _stopping = False
    _idle_timer: asyncio.TimerHandle | None = None

    def __init__(self, config: Config, server_state: ServerState, reception: Reception, visitor: Visitor) -> None:
        super().__init__(config, server_state, {})
        self._reception = reception
        self._visitor = visitor

    def is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def is_dispensable(self) -> bool:
        return self.is_idle()

    def abort(self) -> None:
        self.transport.abort()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        secure = transport.get_extra_info("ssl_object")
        presented = secure and secure.getpeercert(binary_form=True)
        certificate = x509.load_der_x509_certificate(presented) if presented else None
        if certificate and self._reception.tls.is_ours(certificate):
            self._visitor.peer = Peer.of(certificate, self._reception.trusted_oids)
            self._reception.visitors.regroup(self._visitor)
        self._take(transport)

    def resume(self, transport: asyncio.Transport, request: bytes, *, has_order: bool) -> None:
        """Takes a parked connection back, with the request that has waited."""
        transport.set_protocol(self)
        self._take(transport)
        super().data_received(request)
        self.scope["state"]["has_order"] = has_order

    def _take(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        # uvicorn copies this into each request's state.
        self.app_state = {"peer": self._visitor.peer, "idle_timeout": self._reception.idle_timeout, "park": self._park}
        self.client = self._visitor.address
        self._visitor.session = self
        self._await_request()

    def _park(self, scope: Scope) -> Parked | None:
        """Gives the connection up, unless it has more to do than to wait for this request's answer."""
        has_more = (
            scope is not self.scope or self.cycle.more_body or any(name in _OF_A_BODY for name, _ in self.headers)
        )
        if has_more or self.flow.read_paused or self.flow.write_paused or self.transport.is_closing():
            return None
        successor = partial(Connection, self.config, self.server_state, self._reception, self._visitor)
        parked = Parked(self.transport, _bytes_of(scope), successor, self._visitor, self._reception.visitors)
        self.cycle.disconnected = True  # So uvicorn expects no reply.
        self.connections.discard(self)
        self._unset_keepalive_if_required()
        self._stop_idle_timer()
        vars(self).clear()  # Its parts refer to it, and would be kept until the next garbage collection.
        return parked

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._reception.visitors.discard(self._visitor)
        self._visitor.session = None
        self._stop_idle_timer()
        self._unset_keepalive_if_required()  # After an error, uvicorn leaves that timer to hold this for a minute.
        # These refer back to it, and the garbage collector seldom looks at what has lived for long.
        self.app_state = {}
        self.scope = self.cycle = self._idle_timer = None  # type: ignore[assignment]
        self.pipeline.clear()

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
        super().on_response_complete()
        self._end_input_if_stopping()
        if not self.transport.is_closing():
            self._await_request()

    def shutdown(self) -> None:
        super().shutdown()
        self._stopping = True
        self._end_input_if_stopping()

    def _end_input_if_stopping(self) -> None:
        """Closing TLS waits for a farewell that an idle client never sends. What is being sent is not cut short."""
        if self._stopping and self.transport.is_closing():
            with contextlib.suppress(OSError), self.transport.get_extra_info("socket").dup() as same:
                same.shutdown(socket.SHUT_RD)

    def _await_request(self) -> None:
        """uvicorn's own timer stops at the first byte, which would let a trickle hold a connection for ever."""
        self._stop_idle_timer()
        self._idle_timer = self.loop.call_later(self._reception.idle_timeout, self._close_if_idle)

    def _stop_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()

    def _close_if_idle(self) -> None:
        if self.is_idle():
            self.transport.close()


def _bytes_of(request: Scope) -> bytes:
    """Of a GET."""
    start = b"GET %s?%s HTTP/%s" % (request["raw_path"], request["query_string"], request["http_version"].encode())
    return b"\r\n".join([start, *map(b": ".join, request["headers"]), b"", b""])
