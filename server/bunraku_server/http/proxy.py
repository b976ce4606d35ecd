"""The PROXY protocol, versions 1 and 2, by which a TCP balancer names the client of a connection."""

import asyncio
import contextlib
import socket
import struct
from collections.abc import Iterable
from ipaddress import IPv6Address, ip_address, ip_network

from bunraku_catalog.errors import BunrakuError

Address = tuple[str, int]

_SIGNATURE = b"\r\n\r\n\0\r\nQUIT\n"
_LOCAL, _PROXY = 0x20, 0x21
# The two addresses and the two ports of TCP over IPv4, and over IPv6.
_LAYOUTS = {0x11: struct.Struct("!4s4sHH"), 0x21: struct.Struct("!16s16sHH")}
_LONGEST_LINE = 107


class BadHeader(BunrakuError):
    """A balancer's connection does not start with a PROXY header."""


class Balancers:
    """The hosts whose word on a client's address is believed."""

    def __init__(self, networks: Iterable[str]) -> None:
        try:
            self._networks = list(map(ip_network, networks))
        except ValueError as error:
            raise BunrakuError(f"proxy_protocol_from takes IP addresses and networks: {error}") from None

    def __contains__(self, host: str) -> bool:
        if not self._networks:
            return False
        address = ip_address(host)
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        return any(address in network for network in self._networks)


async def read_header(connection: socket.socket) -> Address | None:
    """The client, or None if the balancer names none. What follows the header is left for TLS to read."""
    start = await _read(connection, len(_SIGNATURE))
    try:
        if start == _SIGNATURE:
            return await _binary(connection)
        if start.startswith(b"PROXY "):
            return _text(await _line(connection, start))
    except (ValueError, struct.error):
        raise BadHeader("its PROXY header is malformed") from None
    raise BadHeader("it sent no PROXY header")


async def _binary(connection: socket.socket) -> Address | None:
    command, family, size = struct.unpack("!BBH", await _read(connection, 4))
    if command not in (_LOCAL, _PROXY):
        raise ValueError(command)
    rest = await _read(connection, size)
    if command == _LOCAL or family not in _LAYOUTS:
        return None
    source, _, port, _ = _LAYOUTS[family].unpack_from(rest)
    return str(ip_address(source)), port


def _text(line: bytes) -> Address | None:
    match line.decode("ascii").split():
        case ["PROXY", "UNKNOWN", *_]:
            return None
        case ["PROXY", "TCP4" | "TCP6", source, _, port, _]:
            return str(ip_address(source)), int(port)
    raise ValueError(line)


async def _line(connection: socket.socket, line: bytes) -> bytes:
    while not line.endswith(b"\r\n"):
        if len(line) >= _LONGEST_LINE:
            raise ValueError(line)
        arrived = b""
        with contextlib.suppress(BlockingIOError):
            arrived = connection.recv(_LONGEST_LINE - len(line), socket.MSG_PEEK)
        line += await _read(connection, max(arrived.find(b"\n") + 1, 1))
    return line


async def _read(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (piece := await asyncio.get_running_loop().sock_recv(connection, size - len(data))):
            raise ConnectionResetError
        data += piece
    return data
