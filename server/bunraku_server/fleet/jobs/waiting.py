"""The agents that hold a request open at this front, until there is an order for them."""

import asyncio
import contextlib

from bunraku_server.data.outages import DATABASE_FAILURES
from bunraku_server.executors import Executor
from bunraku_server.fleet.jobs.model import Order
from bunraku_server.fleet.jobs.records import JobRecords

# Under the minute after which many balancers drop a silent connection.
_SECONDS_HELD = 50
_SECONDS_BETWEEN_LOOKS = 0.2

Turn = asyncio.Future[Order | None]


class WaitingAgents:
    """One query serves them all. Only the event loop's thread uses it."""

    def __init__(self, records: JobRecords, executor: Executor) -> None:
        self._records = records
        self._executor = executor
        self._turns: dict[str, Turn] = {}
        self._looking: asyncio.Task[None] | None = None
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._turns)

    async def wait(self, certname: str, turn: Turn) -> Order | None:
        """The caller may end `turn` itself. A node's newer request ends its older one."""
        if self._is_closed:
            return None
        if older := self._turns.get(certname):
            end(older)
        self._turns[certname] = turn
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._look())
        timer = asyncio.get_running_loop().call_later(_SECONDS_HELD, end, turn)
        try:
            return await turn
        finally:
            timer.cancel()
            if self._turns.get(certname) is turn:
                del self._turns[certname]

    def close(self) -> None:
        self._is_closed = True
        for turn in self._turns.values():
            end(turn)

    async def _look(self) -> None:
        while self._turns:
            with contextlib.suppress(*DATABASE_FAILURES):  # The upkeep logs it.
                for certname, order in (await self._executor(self._records.offers)).items():
                    if turn := self._turns.get(certname):
                        end(turn, order)
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


def end(turn: Turn, order: Order | None = None) -> None:
    if not turn.done():
        turn.set_result(order)
