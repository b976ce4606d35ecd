"""Threads for blocking work, kept apart by kind so that a jam in one leaves the others moving."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Executor:
    """A pool of threads. Call it with a function to get an awaitable result."""

    def __init__(self, threads: int) -> None:
        self._executor = ThreadPoolExecutor(threads)

    def __call__(
        self, function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> "asyncio.Future[Result]":
        return asyncio.get_running_loop().run_in_executor(self._executor, partial(function, *args, **kwargs))


@dataclass(frozen=True)
class Executors:
    """One pool of threads for each kind of blocking work."""

    # Short reads of the database, which never wait on a lock.
    lookups: Executor = field(default_factory=partial(Executor, 4))
    files: Executor = field(default_factory=partial(Executor, 8))
    store: Executor = field(default_factory=partial(Executor, 8))
    commands: Executor = field(default_factory=partial(Executor, 4))
    # Work that takes much memory, one piece at a time.
    heavy: Executor = field(default_factory=partial(Executor, 1))
    # Also bounds the policies that strangers can start.
    enrolment: Executor = field(default_factory=partial(Executor, 8))
    classifier: Executor = field(default_factory=partial(Executor, 8))
    _turns: "WeakValueDictionary[str, asyncio.Lock]" = field(default_factory=WeakValueDictionary)

    async def in_turn(self, client: str, work: Callable[[], Result], *, is_heavy: bool) -> Result:
        """Stores or loads something for a client, after its earlier work. So no client can fill a queue."""
        async with self._turns.setdefault(client, asyncio.Lock()):
            return await (self.heavy if is_heavy else self.store)(work)
