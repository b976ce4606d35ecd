"""One deploy for a server, in a process of its own: a front neither parses code nor waits for git."""

import asyncio
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.variables import environment_without_secrets
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.deploy.deployer import Deployer, Known, Outcome
from bunraku_server.deploy.releases import Target
from bunraku_server.settings import ServerSettings


class Job(NamedTuple):
    """Deploys a branch, or converges on a target."""

    settings: ServerSettings
    compiler: CompilerSettings
    known: Known
    task: str | Target


async def run_job(job: Job) -> list[Outcome]:
    """If it is cancelled, or the server dies, the deploy is killed. That leaves the old code."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        env=environment_without_secrets(),
    )

    def converse() -> bytes:
        assert process.stdin and process.stdout
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(pickle.dumps(tuple(job)))
            process.stdin.flush()
        with process:
            return process.stdout.read()

    try:
        answer = await asyncio.to_thread(converse)
    except asyncio.CancelledError:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
        raise
    if not answer:
        raise BunrakuError(f"the deploy's process ended with status {process.returncode}; the server's log may say why")
    outcomes: list[Outcome] | str = pickle.loads(answer)
    if isinstance(outcomes, str):
        raise BunrakuError(outcomes)
    return outcomes


def _work(job: Job) -> list[Outcome] | str:
    try:
        deployer = Deployer(job.settings, job.compiler, job.known, lambda _: None)
        if isinstance(job.task, str):
            return deployer.deploy([job.task])
        deployer.converge(job.task)
    except (BunrakuError, OSError) as error:
        return str(error)
    return []


def main() -> None:
    lifeline, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # Validation imports a site's Python, which may print.
    job = Job(*pickle.load(lifeline))

    def die_with_the_front() -> None:
        os.read(lifeline.fileno(), 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=die_with_the_front, daemon=True).start()
    with answers:
        pickle.dump(_work(job), answers)


if __name__ == "__main__":
    main()
