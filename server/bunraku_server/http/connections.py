"""Gives each request its connection's certificate, and bounds what an unfinished request can hold."""

import asyncio
import contextlib
import socket
from collections.abc import Mapping

from cryptography import x509
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from bunraku_server.http.peers import Peer
from bunraku_server.http.tls import Tls

_MAX_HEAD_SIZE = 128 * 2**10


def protocol_for(tls: Tls, own_names: Mapping[str, str], idle_timeout: float) -> type[asyncio.Protocol]:
    class Connection(HttpToolsProtocol):
        _head_size = 0
        _stopping = False
        _idle_timer: asyncio.TimerHandle | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._socket: socket.socket = transport.get_extra_info("socket")
            secure = transport.get_extra_info("ssl_object")
            presented = secure and secure.getpeercert(binary_form=True)
            certificate = x509.load_der_x509_certificate(presented) if presented else None
            peer = Peer.of(certificate, own_names) if certificate and tls.is_ours(certificate) else None
            # uvicorn copies this into each request's state. All connections share the original, so it is replaced.
            self.app_state = {"peer": peer, "idle_timeout": idle_timeout}
            self._await_request()

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            if self._idle_timer:
                self._idle_timer.cancel()

        def data_received(self, data: bytes) -> None:
            # The parser would gather a URL, a header or a trailer of any length.
            self._head_size += len(data)
            super().data_received(data)
            if self._head_size > _MAX_HEAD_SIZE and not self.transport.is_closing():
                self.send_400_response(f"the request's URL and headers are larger than {_MAX_HEAD_SIZE} bytes")

        def on_body(self, body: bytes) -> None:
            self._head_size = 0
            super().on_body(body)

        def on_message_complete(self) -> None:
            self._head_size = 0
            super().on_message_complete()

        def on_response_complete(self) -> None:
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
            self._idle_timer = self.loop.call_later(idle_timeout, self._close_if_idle)

        def _close_if_idle(self) -> None:
            if self.cycle is None or self.cycle.response_complete:
                self.transport.close()

    return Connection
