"""Runs a comparison for a front, in a process of its own. This is what the route calls."""

import asyncio
import contextlib
from functools import partial

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.releases import Release
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import NotFound
from bunraku_server.executors import Executor
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.pins import Pins
from bunraku_server.impact.child import Tell, in_a_process
from bunraku_server.impact.question import Job, Question
from bunraku_server.impact.scratch import Scratch
from bunraku_server.impact.store_link import serving_store
from bunraku_server.settings import ServerSettings
from bunraku_server.turns import turn


class Comparisons:
    """A front's way to learn what a change does to the fleet."""

    def __init__(self, settings: ServerSettings, compiler: CompilerSettings, data: DataDir) -> None:
        self._settings = settings
        self._compiler = compiler
        self._data = data
        self._reads = Executor(2)  # Apart from those that serve agents.

    async def run(self, actor: Actor, question: Question, tell: Tell, staged: Release | None = None) -> dict[str, Json]:
        """Gives `exit_status`, and each of the question's formats. Cancelling it ends all that it started."""
        if not self._settings.max_impacts:
            raise NotFound("this server makes no comparisons, as max_impacts is 0")
        seconds = self._settings.impact_timeout.total_seconds()
        scratch = Scratch(self._compiler)
        try:
            async with asyncio.timeout(seconds), contextlib.AsyncExitStack() as stack:
                limits = self._settings.max_impacts, self._settings.max_impact_queue
                waiting = partial(tell, {"message": "Waiting for another comparison"})
                await stack.enter_async_context(turn(self._data.path, "impact", *limits, waiting))
                entry = [question.after], f"against {question.before}"
                await self._reads(AuditLog(self._data).record, actor, "impact", *entry)  # Before its code runs.
                folder = stack.enter_context(scratch.folder()) if self._settings.control_repo else None
                address = await stack.enter_async_context(serving_store(self._data.pdb, self._reads))
                pins = await self._reads(Pins(self._data.engine).all)
                job = Job(question, self._settings, self._compiler, folder, address, pins, staged)
                return await in_a_process("bunraku_server.impact.process", job, tell)
        except TimeoutError:
            raise BunrakuError(f"the comparison took longer than impact_timeout ({seconds:g} s)") from None
        except OSError as error:
            raise BunrakuError(f"the comparison cannot be made: {error}") from None
        finally:
            await asyncio.to_thread(scratch.sweep)
