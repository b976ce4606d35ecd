"""The agents that hold a request open at this front, until there is an order for them."""

import asyncio
import contextlib
from typing import Protocol

from bunraku_server.data.outages import DATABASE_FAILURES
from bunraku_server.executors import Executor
from bunraku_server.fleet.jobs.records import JobRecords

# Under the minute after which many balancers drop a silent connection.
_SECONDS_HELD = 50
_SECONDS_BETWEEN_LOOKS = 0.2


class Waiter(Protocol):
    """An agent's open request."""

    def wake(self, *, has_order: bool) -> None: ...


class WaitingAgents:
    """One query serves them all. Only the event loop's thread uses it."""

    def __init__(self, records: JobRecords, executor: Executor) -> None:
        self._records = records
        self._executor = executor
        self._waiters: dict[str, tuple[Waiter, asyncio.TimerHandle]] = {}
        self._looking: asyncio.Task[None] | None = None
        self.is_closed = False

    def add(self, certname: str, waiter: Waiter) -> None:
        """It is woken once, unless it is discarded first. A node's newer request ends its older one."""
        self._wake(certname)
        self._waiters[certname] = (waiter, asyncio.get_running_loop().call_later(_SECONDS_HELD, self._wake, certname))
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._look())

    def discard(self, certname: str, waiter: Waiter) -> None:
        if (held := self._waiters.get(certname)) and held[0] is waiter:
            self._remove(certname)

    def close(self) -> None:
        self.is_closed = True
        for certname in list(self._waiters):
            self._wake(certname)

    def _wake(self, certname: str, *, has_order: bool = False) -> None:
        if certname in self._waiters:
            self._remove(certname).wake(has_order=has_order)

    def _remove(self, certname: str) -> Waiter:
        waiter, timer = self._waiters.pop(certname)
        timer.cancel()
        return waiter

    async def _look(self) -> None:
        while self._waiters:
            with contextlib.suppress(*DATABASE_FAILURES):  # The upkeep logs it.
                for certname in await self._executor(self._records.offers):
                    self._wake(certname, has_order=True)
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
