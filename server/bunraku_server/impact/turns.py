"""Bounds how many comparisons run and wait. Each place is a lock on a file, so all of a server's fronts share them."""

import asyncio
import contextlib
import fcntl
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import IO

from bunraku_server.errors import Busy
from bunraku_server.settings import ServerSettings

_SECONDS_BETWEEN_TRIES = 0.25


@contextlib.asynccontextmanager
async def turn(folder: Path, settings: ServerSettings, on_wait: Callable[[], None]) -> AsyncIterator[None]:
    folder.mkdir(0o700, exist_ok=True)
    running = _take(folder, "running", settings.max_impacts)
    if running is None:
        if (waiting := _take(folder, "waiting", settings.max_impact_queue)) is None:
            raise Busy(f"too many comparisons are waiting (max_impact_queue is {settings.max_impact_queue})")
        with waiting:
            on_wait()
            while (running := _take(folder, "running", settings.max_impacts)) is None:
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
    with running:
        yield


def _take(folder: Path, kind: str, count: int) -> IO[str] | None:
    """A free place, which is held until the file is closed."""
    for number in range(count):
        place = (folder / f"{kind}-{number}").open("a")
        try:
            fcntl.flock(place, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            place.close()
        else:
            return place
    return None
