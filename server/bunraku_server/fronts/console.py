"""The first front starts the console's process, replaces it if it dies, and stops it."""

import asyncio
import contextlib
import logging
import pickle
import socket
import sys
from asyncio.subprocess import PIPE, Process
from dataclasses import dataclass

from bunraku_server.configuration import Configuration

log = logging.getLogger(__name__)

_SECONDS_BEFORE_RESTART = 1
_SECONDS_TO_STOP = 35


@dataclass(frozen=True)
class Start:
    """What the console reads on its standard input."""

    configuration: Configuration
    socket: int


class ConsoleProcess:
    """The front keeps the socket open, so browsers wait in its backlog while no console runs."""

    def __init__(self, configuration: Configuration, bound: socket.socket) -> None:
        self._configuration = configuration
        self._bound = bound
        self._running: set[Process] = set()
        self._newest: Process | None = None
        self._is_outdated = asyncio.Event()
        self._is_stopping = False

    async def run(self) -> None:
        """Returns after `stop`, once each process has ended."""
        async with asyncio.TaskGroup() as tasks:
            while not self._is_stopping:
                self._is_outdated.clear()
                try:
                    process = await self._spawn()
                except OSError as error:
                    log.error("cannot start the console: %s", error)
                    await asyncio.sleep(_SECONDS_BEFORE_RESTART)
                    continue
                tasks.create_task(self._watch(process))
                await self._is_outdated.wait()
                if process.returncode is None:
                    process.terminate()  # It finishes what it has begun, while the next one starts.
                elif not self._is_stopping:
                    await asyncio.sleep(_SECONDS_BEFORE_RESTART)

    def restart(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._is_outdated.set()

    def stop(self) -> None:
        """The second time, at once."""
        asyncio.get_running_loop().call_later(0 if self._is_stopping else _SECONDS_TO_STOP, self._kill)
        self._is_stopping = True
        self._is_outdated.set()

    def _kill(self) -> None:
        for process in self._running:
            with contextlib.suppress(ProcessLookupError):
                process.kill()

    async def _spawn(self) -> Process:
        start = Start(self._configuration, self._bound.fileno())
        command = sys.executable, "-P", "-m", "bunraku_server.console_server"
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, pass_fds=[start.socket], start_new_session=True
        )
        assert process.stdin
        process.stdin.write(pickle.dumps(start))  # The pipe stays open: the console ends when it closes.
        self._running.add(process)
        self._newest = process
        return process

    async def _watch(self, process: Process) -> None:
        status = await process.wait()
        self._running.remove(process)
        if process is self._newest and not self._is_outdated.is_set():
            log.error("the console's process %d ended with status %d, and is replaced", process.pid, status)
            self._is_outdated.set()
