"""How a comparison's processes read the store. They ask the front, so they need no credentials for the database."""

import asyncio
import contextlib
import json
import os
import pickle
import secrets
import socket
import struct
from collections.abc import AsyncIterator
from dataclasses import dataclass

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json, WireResource
from bunraku_pdb.store import PuppetDB
from bunraku_server.data.outages import worded_failures
from bunraku_server.executors import Executor

_CREDENTIALS = struct.Struct("iII")


@dataclass(frozen=True)
class StoreLink:
    """The asking end. It can be sent to another process."""

    address: str

    def query_all(self, query: Json) -> Json:
        return self._ask("query_all", query)

    def latest_facts(self, certname: str) -> dict[str, Json] | None:
        facts: dict[str, Json] | None = self._ask("latest_facts", certname)
        return facts

    def exports(self, query: Json) -> list[tuple[str, WireResource]]:
        return list(self._ask("exports", query))

    def _ask(self, method: str, argument: Json) -> Json:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.address)
            connection.sendall(json.dumps([method, argument]).encode())
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as reply:
                answer, problem = pickle.load(reply)
        if problem is not None:
            raise BunrakuError(problem)
        return answer


@contextlib.asynccontextmanager
async def serving_store(pdb: PuppetDB, executor: Executor) -> AsyncIterator[str]:
    """Gives the address for a `StoreLink`. It has no file, so a kill leaves nothing behind."""
    methods = {"query_all": pdb.query_all, "latest_facts": pdb.latest_facts, "exports": pdb.exports}

    def answer(request: bytes) -> bytes:
        method, argument = json.loads(request)
        try:
            with worded_failures():
                return pickle.dumps((methods[method](argument), None))
        except BunrakuError as error:
            return pickle.dumps((None, str(error)))

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            if _user_of(writer.get_extra_info("socket")) == os.geteuid() and (request := await reader.read()):
                writer.write(await executor(answer, request))
                await writer.drain()

    address = f"\0bunraku-{secrets.token_hex(16)}"
    bound = socket.socket(socket.AF_UNIX)
    bound.bind(address)
    with contextlib.closing(await asyncio.start_unix_server(converse, sock=bound)):
        yield address


def _user_of(connection: socket.socket) -> int:
    """Any user of this host can connect to such an address."""
    _, uid, _ = _CREDENTIALS.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size))
    return int(uid)
