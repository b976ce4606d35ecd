"""Both ends of a job that runs the site's code in a process of its own, and answers in lines of JSON."""

import asyncio
import contextlib
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.variables import environment_without_secrets
from bunraku_catalog.wire import Json
from bunraku_server.processes import join_the_front

# Takes {"message": TEXT}, or {"compiling": LABEL, "done": N, "total": N}.
Tell = Callable[[dict[str, Json]], None]

_LARGEST_ANSWER = 256 * 2**20


def answer_the_job(work: Callable[[Any, Tell], dict[str, Json]]) -> None:
    job, answers = join_the_front()

    def tell(event: dict[str, Json]) -> None:
        answers.write(json.dumps(event).encode() + b"\n")
        answers.flush()

    try:
        tell({"result": work(job, tell)})
    except (BunrakuError, OSError) as error:
        tell({"error": str(error)})


async def in_a_process(module: str, job: object, tell: Tell) -> dict[str, Json]:
    """The module's main program calls `answer_the_job`. Cancelling this kills all that it started."""
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_unix_connection(sock=ours, limit=_LARGEST_ANSWER)
    with contextlib.closing(writer):
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                start_new_session=True,
                env=environment_without_secrets(),
            )
        try:
            writer.write(pickle.dumps(job))
            return await _hear(reader, tell)
        finally:
            # Before the wait: until then the group's number cannot be given to another process.
            os.killpg(process.pid, signal.SIGKILL)
            await asyncio.to_thread(process.wait)


async def _hear(reader: asyncio.StreamReader, tell: Tell) -> dict[str, Json]:
    while True:
        try:
            line = await reader.readuntil()
        except asyncio.LimitOverrunError:
            raise BunrakuError(f"the answer is over {_LARGEST_ANSWER // 2**20} MiB: select fewer nodes") from None
        except (asyncio.IncompleteReadError, ConnectionError):
            raise BunrakuError("the process that compiles ended early; the server's log may say why") from None
        match await asyncio.to_thread(json.loads, line):
            case {"result": dict(result)}:
                return result
            case {"error": problem}:
                raise BunrakuError(problem)
            case event:
                tell(event)
