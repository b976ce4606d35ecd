"""Hands jobs to workers, with a bounded queue, and replaces a worker that dies or passes a limit."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from bunraku_compiler.settings import CompilerSettings
from bunraku_server.errors import Busy, ClientLeft, HttpError
from bunraku_server.pool import messages
from bunraku_server.pool.handle import Worker
from bunraku_server.pool.process import WorkerProcess
from bunraku_server.pool.reuse_folder import ReuseFolder
from bunraku_server.settings import ServerSettings

log = logging.getLogger(__name__)

Attend = Callable[[messages.StoreRequest], Awaitable[messages.Answer | None]]

_SECONDS_BETWEEN_CHECKS = 0.2
# A job that is younger may finish although its client has left: that costs less than warming a new worker.
_SECONDS_OF_GRACE = 2
# When every worker has been on its job for this long, a spare is started for those who wait.
_SECONDS_UNTIL_STUCK = 5
_FEWEST_SPARES = 2


class Pool:
    """The workers that compile, and the queue of jobs that wait for one."""

    def __init__(
        self, settings: ServerSettings, compiler: CompilerSettings, reuse_folder: ReuseFolder | None, size: int
    ) -> None:
        self._settings, self._compiler, self._reuse_folder, self._size = settings, compiler, reuse_folder, size
        self._workers: list[Worker] = []  # Oldest first.
        self._queue: deque[asyncio.Future[Worker]] = deque()
        self.losses: Counter[str] = Counter(dict.fromkeys(("died", "timeout", "memory", "abandoned", "error"), 0))

    @property
    def waiting(self) -> int:
        return len(self._queue)

    @property
    def is_idle(self) -> bool:
        return not self._queue and any(worker.ready and worker.busy_since is None for worker in self._workers)

    def states(self) -> dict[str, int]:
        found = Counter("busy" if w.busy_since else "idle" if w.ready else "starting" for w in list(self._workers))
        return {state: found[state] for state in ("starting", "idle", "busy")}

    def start(self, processes: Iterable[WorkerProcess]) -> None:
        self._workers += [Worker(process, self._became_ready, self._exited) for process in processes]

    def close(self) -> None:
        self._size = 0
        while self._workers:
            self._workers.pop().process.kill()

    def flush(self, environment: str | None) -> None:
        for worker in self._workers:
            worker.flushes.add(environment)
        if self._reuse_folder:
            self._reuse_folder.clear()

    def check_room(self) -> None:
        """Raises if a job would be turned away, so that its body need not be read."""
        free = self._size - sum(worker.busy_since is not None for worker in self._workers)
        if len(self._queue) >= self._settings.max_queue + max(free, 0):
            raise Busy(f"{self._settings.max_queue} requests are waiting for a worker, which is max_queue")

    async def run(self, job: messages.Job, attend: Attend, left: "asyncio.Future[None]") -> messages.Outcome:
        worker = await self._acquire(left)
        talk = asyncio.ensure_future(self._converse(worker, job, attend))
        try:
            while not (await asyncio.wait([talk], timeout=_SECONDS_BETWEEN_CHECKS))[0]:
                self._supervise(worker, left)
            outcome = talk.result()
        except BaseException:
            talk.cancel()
            self._discard(worker, "error")  # It is in the middle of a job that nobody follows any more.
            raise
        if isinstance(outcome, messages.Failure) and outcome.traceback:
            log.error("a bug stopped a compile", extra={"fields": {"traceback": outcome.traceback}})
            self._discard(worker, "error")
        elif worker.memory(with_children=False) > self._settings.compile_memory:
            log.warning("replacing worker %d, which holds more than compile_memory", worker.process.pid)
            self._discard(worker, "memory")
        self._release(worker)
        return outcome

    async def _converse(self, worker: Worker, job: messages.Job, attend: Attend) -> messages.Outcome:
        while worker.flushes:
            worker.send(messages.Flush(worker.flushes.pop()))
        worker.send(job)
        while isinstance(message := await worker.inbox.get(), messages.StoreRequest):
            if answer := await attend(message):
                worker.send(answer)
        if message is None:
            raise HttpError(f"Server Error: the worker {_ending(worker.process.kill())} while it compiled")
        return message

    def _supervise(self, worker: Worker, left: "asyncio.Future[None]") -> None:
        assert worker.busy_since
        seconds, deadline = time.monotonic() - worker.busy_since, self._settings.compile_timeout.total_seconds()
        if seconds > deadline:
            self._discard(worker, "timeout")
            raise HttpError(f"Server Error: the compile took longer than compile_timeout ({deadline:g} s)")
        if left.done() and seconds > _SECONDS_OF_GRACE:
            self._discard(worker, "abandoned")
            raise ClientLeft("the client left, so its compile was stopped")
        if worker.memory(with_children=seconds > 1) > (limit := self._settings.compile_memory):
            self._discard(worker, "memory")
            raise HttpError(f"Server Error: the compile needed more than compile_memory ({limit // 2**20} MiB)")
        if self._queue and self._stuck() == len(self._workers) < self._size + max(self._size, _FEWEST_SPARES):
            self._spawn()

    async def _acquire(self, left: "asyncio.Future[None]") -> Worker:
        self.check_room()
        self._refill()
        turn: asyncio.Future[Worker] = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        self._dispatch()
        seconds = self._settings.queue_timeout.total_seconds()
        either: list[asyncio.Future[Any]] = [turn, left]
        try:
            if not turn.done():
                await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            if turn.done() and not turn.exception():
                self._release(turn.result())
            raise
        finally:
            if not turn.done():
                self._queue.remove(turn)
        if turn.done():
            return turn.result()
        if left.done():
            raise ClientLeft("the client left while it waited for a worker")
        raise Busy(f"no worker came free within queue_timeout ({seconds:g} s)")

    def _release(self, worker: Worker) -> None:
        worker.busy_since = None
        for spare in self._workers[::-1]:  # The newest has the least in its caches.
            if len(self._workers) - self._stuck() > self._size and spare.busy_since is None:
                self._workers.remove(spare)
                spare.process.kill()
        self._dispatch()

    def _dispatch(self) -> None:
        for worker in self._workers:
            if self._queue and worker.ready and worker.busy_since is None:
                worker.busy_since = time.monotonic()
                self._queue.popleft().set_result(worker)

    def _stuck(self) -> int:
        long_ago = time.monotonic() - _SECONDS_UNTIL_STUCK
        return sum(worker.busy_since is not None and worker.busy_since < long_ago for worker in self._workers)

    def _refill(self) -> None:
        while len(self._workers) < self._size and self._spawn():
            pass

    def _spawn(self) -> bool:
        try:
            self.start([WorkerProcess(self._settings, self._compiler, self._reuse_folder)])
        except OSError as error:
            log.error("cannot start a worker: %s", error)
            return False
        return True

    def _discard(self, worker: Worker, cause: str) -> None:
        if worker in self._workers:
            self._workers.remove(worker)
            self.losses[cause] += 1
            worker.process.kill()
            # One that could not even start is tried again by the next request, not in a loop.
            if worker.ready:
                self._refill()

    def _became_ready(self, worker: Worker) -> None:
        log.debug("worker %d is ready", worker.process.pid)
        self._dispatch()

    def _exited(self, worker: Worker) -> None:
        if worker not in self._workers:
            return
        log.error("worker %d %s", worker.process.pid, _ending(worker.process.kill()))
        self._discard(worker, "died")
        while self._queue and not self._workers:
            self._queue.popleft().set_exception(Busy("no compile worker could be started; the log says why"))


def _ending(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
