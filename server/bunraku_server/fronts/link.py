"""The socket between the first front and another. Either end may ask, while it answers."""

import asyncio
import contextlib
import itertools
import logging
import pickle
import socket
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, Self

from bunraku_catalog.errors import BunrakuError
from bunraku_server.errors import Busy
from bunraku_server.pool.messages import LENGTH, frame

log = logging.getLogger(__name__)

Answer = Callable[[Any], Awaitable[object]]


class LinkLost(Exception):
    """The other front has ended."""


class _Frame(NamedTuple):
    number: int
    is_reply: bool
    content: object
    failure: str | None = None


class Link:
    """One end of that socket."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, answer: Answer) -> None:
        self._reader = reader
        self._writer = writer
        self._answer = answer
        self._numbers = itertools.count()
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._answering: set[asyncio.Task[None]] = set()

    @classmethod
    async def over(cls, connection: socket.socket, answer: Answer) -> Self:
        return cls(*await asyncio.open_unix_connection(sock=connection), answer)

    async def ask(self, question: object) -> Any:
        if self._writer.is_closing():
            raise LinkLost
        number = next(self._numbers)
        self._asked[number] = reply = asyncio.get_running_loop().create_future()
        self._send(_Frame(number, False, question))
        try:
            return await reply
        finally:
            del self._asked[number]

    async def run(self) -> None:
        """Returns when the other end has gone."""
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                (length,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
                self._take(pickle.loads(await self._reader.readexactly(length)))
        self._writer.close()
        for reply in self._asked.values():
            if not reply.done():
                reply.set_exception(LinkLost())

    def _take(self, received: _Frame) -> None:
        if not received.is_reply:
            task = asyncio.create_task(self._reply_to(received))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)
        elif (reply := self._asked.get(received.number)) and not reply.done():
            if received.failure:
                reply.set_exception(Busy(received.failure))
            else:
                reply.set_result(received.content)

    async def _reply_to(self, question: _Frame) -> None:
        try:
            self._send(_Frame(question.number, True, await self._answer(question.content)))
        except (BunrakuError, OSError) as error:
            self._send(_Frame(question.number, True, None, str(error)))
        except Exception:  # The other front must not wait for ever.
            log.exception("a bug stopped an answer to another front")
            self._send(_Frame(question.number, True, None, "another front met a bug"))

    def _send(self, sent: _Frame) -> None:
        if not self._writer.is_closing():
            self._writer.writelines(frame(sent))
