"""Keeps a server's environments at what the database says, and does the deploys that the server was asked for."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.times import now
from bunraku_server.deploy.deployer import Order, Outcome
from bunraku_server.deploy.job import Job, run_job
from bunraku_server.deploy.records import Copy, DeployRecords, Request
from bunraku_server.deploy.releases import Releases, Target
from bunraku_server.deploy.repository import environment_of
from bunraku_server.settings import ServerSettings

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_REPORTS = 60
_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 300


class _Setback(NamedTuple):
    target: Target
    problem: str
    pause: float
    time: float


class Convergence:
    """Call `step` again and again. Each does at most one deploy."""

    def __init__(
        self,
        records: DeployRecords,
        settings: ServerSettings,
        compiler: CompilerSettings,
        on_deploy: Callable[[Order, Sequence[Outcome]], None],
    ) -> None:
        self._on_deploy = on_deploy
        self._records = records
        self._settings = settings
        self._compiler = compiler
        self._releases = Releases(compiler)
        self._setbacks: dict[str, _Setback] = {}
        self._reported: list[tuple[str, str | None, str | None]] = []
        self._report_due = 0.0

    async def step(self) -> bool:
        """Says whether it did anything."""
        lagging, requests = await asyncio.to_thread(self._compare)
        if due := [each for each in lagging if self._is_due(each)]:
            await self._converge(min(due, key=lambda each: each.environment != "production"))
        elif requests:
            await self._deploy([each for each in requests if each.branch == requests[0].branch])
        return bool(due or requests)

    def _compare(self) -> tuple[list[Target], list[Request]]:
        own = self._releases.targets()
        agreed = self._records.publish(own.values())
        lagging = {
            name: target
            for name, target in agreed.items()
            if (own[name].stamp < target.stamp if name in own else target.release)
        }
        self._setbacks = {name: each for name, each in self._setbacks.items() if lagging.get(name) == each.target}
        self._report(own, lagging)
        if not self._settings.control_repo:
            return [], []
        return list(lagging.values()), self._records.requests()

    def _report(self, own: Mapping[str, Target], lagging: Mapping[str, Target]) -> None:
        problems = {name: setback.problem for name, setback in self._setbacks.items()}
        if not self._settings.control_repo:
            problems = dict.fromkeys(lagging, "this server has no control_repo")
        releases = {name: target.release for name, target in own.items() if target.release}
        state = [(name, releases.get(name), problems.get(name)) for name in sorted({*releases, *lagging})]
        if state != self._reported or (state and time.monotonic() > self._report_due):
            self._records.report([Copy(self._records.server, *each, now()) for each in state])
            self._reported = state
            self._report_due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    def _is_due(self, target: Target) -> bool:
        setback = self._setbacks.get(target.environment)
        return setback is None or time.monotonic() > setback.time + setback.pause

    async def _converge(self, target: Target) -> None:
        fields = {"fields": {"environment": target.environment, "commit": target.commit}}
        try:
            await self._run(target)
        except (BunrakuError, OSError) as error:
            last = self._setbacks.get(target.environment)
            pause = min(last.pause * 2, _LONGEST_RETRY_SECONDS) if last else _FIRST_RETRY_SECONDS
            self._setbacks[target.environment] = _Setback(target, str(error), pause, time.monotonic())
            log.error("cannot follow a deploy: %s", error, extra=fields)
        else:
            log.info("followed a deploy", extra=fields)

    async def _deploy(self, requests: list[Request]) -> None:
        branch = requests[0].branch
        order = Order([branch])
        try:
            outcomes = await self._run(order)
        except (BunrakuError, OSError) as error:
            outcomes = [Outcome(environment_of(branch), branch, "failed", detail=str(error))]
        await asyncio.to_thread(self._records.note, outcomes, requests)
        await asyncio.to_thread(self._on_deploy, order, outcomes)
        for outcome in outcomes:
            level = logging.ERROR if outcome.result == "failed" else logging.INFO
            log.log(level, "deploy", extra={"fields": outcome._asdict()})

    async def _run(self, task: Order | Target) -> list[Outcome]:
        known = await asyncio.to_thread(self._records.known)
        return await run_job(Job(self._settings, self._compiler, known, task))
