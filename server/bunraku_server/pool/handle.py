"""The front's end of one worker."""

import asyncio
import contextlib
import pickle
from collections.abc import Callable

import psutil

from bunraku_server.pool import messages
from bunraku_server.pool.process import WorkerProcess


class Worker(asyncio.Protocol):
    """The connection to one worker."""

    def __init__(
        self, process: WorkerProcess, on_ready: Callable[["Worker"], None], on_exit: Callable[["Worker"], None]
    ) -> None:
        self.process = process
        self.ready = False
        self.busy_since: float | None = None
        self.flushes: set[str | None] = set()
        # None says that the worker has gone.
        self.inbox: asyncio.Queue[messages.StoreRequest | messages.Outcome | None] = asyncio.Queue()
        self._on_ready, self._on_exit = on_ready, on_exit
        self._received = bytearray()
        self._usage = psutil.Process(process.pid)
        self._transport: asyncio.WriteTransport | None = None
        loop = asyncio.get_running_loop()
        self._connecting = loop.create_task(loop.connect_accepted_socket(lambda: self, process.channel))

    def send(self, message: messages.Job | messages.Flush | messages.Answer) -> None:
        assert self._transport
        if not self._transport.is_closing():
            self._transport.writelines(messages.frame(message))

    def memory(self, *, with_children: bool) -> int:
        """Finding the children means reading about every process of the host, so it is not done for short jobs."""
        total = 0
        with contextlib.suppress(psutil.Error):
            total = self._usage.memory_info().rss
            for child in self._usage.children(recursive=True) if with_children else ():
                total += child.memory_info().rss
        return total

    def connection_made(self, transport: asyncio.WriteTransport) -> None:  # type: ignore[override]
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= messages.LENGTH.size:
            end = messages.LENGTH.size + messages.LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            message = pickle.loads(self._received[messages.LENGTH.size : end])
            del self._received[:end]
            if isinstance(message, messages.Ready):
                self.ready = True
                self._on_ready(self)
            else:
                self.inbox.put_nowait(message)

    def connection_lost(self, exc: Exception | None) -> None:
        self.inbox.put_nowait(None)
        self._on_exit(self)
