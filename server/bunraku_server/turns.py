"""Bounds how many long jobs run and wait. Each place is a lock on a file, so all of a server's fronts share them."""

import asyncio
import contextlib
import fcntl
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import IO

from bunraku_server.errors import Busy

_SECONDS_BETWEEN_TRIES = 0.25


@contextlib.asynccontextmanager
async def turn(
    data_dir: Path, job: str, most_running: int, most_waiting: int, on_wait: Callable[[], None]
) -> AsyncIterator[None]:
    folder = data_dir / "turns"
    folder.mkdir(0o700, exist_ok=True)
    if (running := _take(folder, job, most_running)) is None:
        if (waiting := _take(folder, f"{job}-waiting", most_waiting)) is None:
            raise Busy(f"the queue for {job} is full, at {most_waiting}")
        with waiting:
            on_wait()
            while (running := _take(folder, job, most_running)) is None:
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
