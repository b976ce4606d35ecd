"""Carries a connection's bytes through OpenSSL.

The event loop's own TLS gives each connection a buffer of 256 KB and a decoded copy of the client's certificate. With
thousands of waiting agents, that is a quarter of the server's memory.
"""

import asyncio
import contextlib
import ssl
from collections.abc import Callable
from typing import Any, cast

_LARGEST_RECORD = 2**14
# OpenSSL's input buffer never shrinks, so a client's certificates go in piece by piece.
_HANDSHAKE_PIECE = 512
_SECONDS_TO_LINGER = 30
_NOBODY = asyncio.Protocol()


class TlsTransport(asyncio.Transport, asyncio.Protocol):
    """The protocol of a TCP transport, and the transport of what `protocol_factory` makes after the handshake."""

    __slots__ = ("_incoming", "_is_closing", "_opening", "_outgoing", "_protocol", "_tcp", "_timer", "_tls")

    def __init__(
        self,
        context: ssl.SSLContext,
        protocol_factory: Callable[[], asyncio.Protocol],
        handshake: asyncio.Future[bool],
        handshake_timeout: float,
    ) -> None:
        """`handshake` is told whether it succeeded."""
        self._incoming = ssl.MemoryBIO()
        self._outgoing = ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self._opening: tuple[Callable[[], asyncio.Protocol], asyncio.Future[bool]] | None = (
            protocol_factory,
            handshake,
        )
        self._protocol = _NOBODY
        self._is_closing = False
        self._timer: asyncio.TimerHandle | None = handshake.get_loop().call_later(handshake_timeout, self.abort)

    # What the TCP transport calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._tcp = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._is_closing:
            return
        try:
            if self._opening:
                data = self._shake_hands(data)
            plain, has_ended = self._decrypt(data)
        except ssl.SSLError:
            self._flush()  # OpenSSL's alert tells the client why.
            self._is_closing = True
            self._tcp.close()
            return
        self._flush()
        if plain:
            self._protocol.data_received(plain)
        if has_ended:
            self.close()
            self._tcp.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_closing = True
        self._stop_timer()
        self._end_handshake(succeeded=False)
        self._protocol.connection_lost(exc)
        self._protocol = _NOBODY

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()

    # What the protocol calls.

    def get_extra_info(self, name: str, default: Any = None) -> Any:
        if name == "ssl_object":
            return self._tls
        return self._tls.context if name == "sslcontext" else self._tcp.get_extra_info(name, default)

    def set_protocol(self, protocol: asyncio.BaseProtocol) -> None:
        self._protocol = cast(asyncio.Protocol, protocol)

    def is_closing(self) -> bool:
        return self._is_closing or self._tcp.is_closing()

    def pause_reading(self) -> None:
        if not self.is_closing():
            self._tcp.pause_reading()

    def resume_reading(self) -> None:
        if not self.is_closing():
            self._tcp.resume_reading()

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if self.is_closing():
            return
        is_first = not self._outgoing.pending
        rest = memoryview(data)
        while rest:
            rest = rest[self._tls.write(rest) :]
        if self._outgoing.pending > _LARGEST_RECORD:
            self._flush()
        elif is_first:  # A reply's head and body are written apart, and each send costs far more than this wait.
            asyncio.get_running_loop().call_soon(self._flush)

    def close(self) -> None:
        """The client closes first. A socket that is closed with input unread would lose the end of its reply."""
        if self.is_closing():
            return
        with contextlib.suppress(ssl.SSLWantReadError):  # It has said farewell, and need not hear one.
            self._tls.unwrap()
        self._flush()
        self._is_closing = True
        if not self._tcp.is_closing():
            self._tcp.resume_reading()
            self._tcp.write_eof()
            self._timer = asyncio.get_running_loop().call_later(_SECONDS_TO_LINGER, self._tcp.close)

    def abort(self) -> None:
        self._flush()
        self._is_closing = True
        self._tcp.abort()

    def _shake_hands(self, data: bytes) -> bytes:
        """Gives what follows the handshake."""
        for start in range(0, len(data), _HANDSHAKE_PIECE):
            self._incoming.write(data[start : start + _HANDSHAKE_PIECE])
            try:
                self._tls.do_handshake()
            except ssl.SSLWantReadError:
                continue
            self._end_handshake(succeeded=True)
            return data[start + _HANDSHAKE_PIECE :]
        return b""

    def _end_handshake(self, *, succeeded: bool) -> None:
        if self._opening is None:
            return
        protocol_factory, handshake = self._opening
        if succeeded:
            self._stop_timer()
            self._protocol = protocol_factory()
            self._protocol.connection_made(self)
        self._opening = None
        if not handshake.cancelled():
            handshake.set_result(succeeded)

    def _decrypt(self, data: bytes) -> tuple[bytes, bool]:
        """Also gives whether the client has said farewell."""
        self._incoming.write(data)
        records: list[bytes] = []
        try:
            while self._incoming.pending:
                if not (record := self._tls.read(_LARGEST_RECORD)):
                    return b"".join(records), True
                records.append(record)
        except ssl.SSLWantReadError:
            pass  # The rest of a record is still to come.
        return b"".join(records), False

    def _flush(self) -> None:
        if self._outgoing.pending and not self._tcp.is_closing():
            self._tcp.write(self._outgoing.read())

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
