"""The first front starts the others, replaces one that dies, and passes on what any of them has to tell."""

import asyncio
import contextlib
import logging
import pickle
import socket
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bunraku_server.configuration import Configuration, Sockets
from bunraku_server.fronts.figures import Figures, added, lasting
from bunraku_server.fronts.link import Link, LinkLost
from bunraku_server.fronts.orders import Count, Flush, Obey, Order, Reconfigure, Stop

log = logging.getLogger(__name__)

_SECONDS_TO_OBEY = 60
_SECONDS_BEFORE_RESTART = 1


@dataclass(frozen=True, kw_only=True)
class Start:
    """What another front reads on its standard input."""

    configuration: Configuration
    workers: int
    link: int
    sockets: Sequence[int | None]


@dataclass(eq=False)
class _Other:
    process: "subprocess.Popen[bytes]"
    link: Link
    figures: Figures = field(default_factory=list)


class Leader:
    """The first front's view of them all. `workers` has the number for each of the others."""

    def __init__(self, configuration: Configuration, sockets: Sockets, workers: Sequence[int]) -> None:
        self._configuration = configuration
        self._sockets = [each.fileno() if each else None for each in (sockets.main, sockets.pdb, sockets.pdb_plain)]
        self._workers = workers
        self._others: list[_Other] = []
        self._figures_of_the_dead: Figures = []
        self._is_stopping = False

    async def run(self, obey: Obey) -> None:
        """Returns when the others have ended."""
        self._obey = obey
        await asyncio.gather(*map(self._keep_one, self._workers))

    async def tell(self, order: Flush | Stop) -> None:
        self._is_stopping |= isinstance(order, Stop)
        self._obey(order)
        await self._ask_others(order)

    async def pass_on(self, configuration: Configuration) -> None:
        self._configuration = configuration
        await self._ask_others(Reconfigure(configuration))

    async def figures(self) -> Figures:
        await self._ask_others(Count())
        return added([self._obey(Count()) or [], self._figures_of_the_dead, *(each.figures for each in self._others)])

    async def _ask_others(self, order: Order) -> None:
        await asyncio.gather(*(self._ask(other, order) for other in self._others))

    async def _ask(self, other: _Other, order: Order) -> None:
        """The one that takes a lost front's place starts afresh, and so needs no order."""
        try:
            async with asyncio.timeout(_SECONDS_TO_OBEY):
                other.figures = await other.link.ask(order) or other.figures
        except TimeoutError:
            log.error("front %d does not answer", other.process.pid)
            other.process.kill()
        except LinkLost:
            pass

    async def _answer(self, question: Flush | Count) -> Figures | None:
        if isinstance(question, Count):
            return await self.figures()
        await self.tell(question)
        return None

    async def _keep_one(self, workers: int) -> None:
        while not self._is_stopping:
            try:
                await self._run_one(workers)
            except OSError as error:
                log.error("cannot start a front: %s", error)
            if not self._is_stopping:
                await asyncio.sleep(_SECONDS_BEFORE_RESTART)

    async def _run_one(self, workers: int) -> None:
        ours, theirs = socket.socketpair()
        link = await Link.over(ours, self._answer)
        if self._is_stopping:
            theirs.close()
            return
        with theirs:
            process = self._spawn(theirs, workers)
        self._others.append(other := _Other(process, link))
        try:
            await link.run()
        finally:
            self._others.remove(other)
            self._figures_of_the_dead = added([self._figures_of_the_dead, lasting(other.figures)])
            assert process.stdin
            process.stdin.close()  # It ends when this does.
        status = await asyncio.to_thread(process.wait)
        if not self._is_stopping:
            log.error("front %d ended with status %d, and is replaced", process.pid, status)

    def _spawn(self, link: socket.socket, workers: int) -> "subprocess.Popen[bytes]":
        start = Start(configuration=self._configuration, workers=workers, link=link.fileno(), sockets=self._sockets)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "bunraku_server.follower"],
            stdin=subprocess.PIPE,
            pass_fds=[start.link, *filter(None, self._sockets)],
            start_new_session=True,
            bufsize=0,
        )
        assert process.stdin
        with contextlib.suppress(BrokenPipeError):  # Its link then closes, which is reported.
            process.stdin.write(pickle.dumps(start))
        return process


class Follower:
    """Another front's view of them all."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._link: Link | None = None
        self._is_linked = asyncio.Event()

    async def run(self, obey: Obey) -> None:
        async def answer(order: Order) -> Figures | None:
            return obey(order)

        self._link = await Link.over(self._connection, answer)
        self._is_linked.set()
        await self._link.run()

    async def tell(self, order: Flush) -> None:
        await self._ask(order)

    async def figures(self) -> Figures:
        figures: Figures = await self._ask(Count())
        return figures

    async def _ask(self, question: Flush | Count) -> Any:
        await self._is_linked.wait()
        assert self._link
        return await self._link.ask(question)
