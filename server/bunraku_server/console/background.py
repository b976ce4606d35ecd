"""Runs a deploy or a comparison beyond the request that started it, and keeps its task up to date."""

import asyncio
import logging
from collections.abc import Callable, Coroutine

from anyio import from_thread

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_server.data.outages import worded_failures
from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.tasks import Kind, State, Tasks
from bunraku_server.impact.child import Tell

log = logging.getLogger(__name__)

Work = Callable[[Tell], Coroutine[None, None, Json]]

_SECONDS_BETWEEN_NOTES = 1


class Background:
    def __init__(self, tasks: Tasks) -> None:
        self.tasks = tasks
        self._running: set[asyncio.Task[None]] = set()  # The loop does not keep a task alive.

    def start(self, actor: Actor, kind: Kind, subject: str, work: Work) -> int:
        """Call it from a route's thread. Gives the task's id."""
        task = self.tasks.create(actor, kind, subject)

        def begin() -> None:
            self._running.add(running := asyncio.create_task(self._follow(task, work)))
            running.add_done_callback(self._running.discard)

        from_thread.run_sync(begin)
        return task

    async def finish(self) -> None:
        """A reload replaces the console's process, and must not cut a deploy short."""
        await asyncio.gather(*self._running)

    async def _follow(self, task: int, work: Work) -> None:
        progress: list[Json] = [{}]
        working = asyncio.create_task(work(progress.append))
        while not (await asyncio.wait([working], timeout=_SECONDS_BETWEEN_NOTES))[0]:
            del progress[:-1]
            await self._note(task, "running", progress[0])
        try:
            with worded_failures():
                result = working.result()
        except BunrakuError as error:
            await self._note(task, "failed", str(error))
        except Exception:
            log.exception("a bug stopped task %d", task)
            await self._note(task, "failed", "the server met a bug of its own; its log has the traceback")
        else:
            await self._note(task, "finished", result)

    async def _note(self, task: int, state: State, told: Json) -> None:
        try:
            with worded_failures():
                await asyncio.to_thread(self.tasks.note, task, state, told)
        except BunrakuError as error:
            log.error("cannot note how task %d goes: %s", task, error)
