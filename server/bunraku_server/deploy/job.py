"""One deploy for a server, in a process of its own: a front neither parses code nor waits for git."""

import asyncio
import contextlib
import os
import pickle
import signal
import subprocess
import sys
from typing import Any, NamedTuple

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.variables import environment_without_secrets
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.deploy.deployer import Candidate, Deployer, Known, Order, Outcome
from bunraku_server.deploy.releases import Target
from bunraku_server.processes import join_the_front
from bunraku_server.settings import ServerSettings


class Job(NamedTuple):
    """Carries out an order, converges on a target, or stages a candidate."""

    settings: ServerSettings
    compiler: CompilerSettings
    known: Known
    task: Order | Target | Candidate


async def run_job(job: Job) -> list[Outcome]:
    outcomes: list[Outcome] = await _in_a_process(job)
    return outcomes


async def stage_candidate(job: Job) -> Target:
    staged: Target = await _in_a_process(job)
    return staged


async def _in_a_process(job: Job) -> Any:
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
    if isinstance(result := pickle.loads(answer), str):
        raise BunrakuError(result)
    return result


def _work(job: Job) -> list[Outcome] | Target | str:
    try:
        deployer = Deployer(job.settings, job.compiler, job.known, lambda _: None)
        if isinstance(job.task, Order):
            return deployer.carry_out(job.task)
        if isinstance(job.task, Candidate):
            return deployer.prepare(job.task)
        deployer.converge(job.task)
    except (BunrakuError, OSError) as error:
        return str(error)
    return []


def main() -> None:
    job, answers = join_the_front()
    with answers:
        pickle.dump(_work(Job(*job)), answers)


if __name__ == "__main__":
    main()
