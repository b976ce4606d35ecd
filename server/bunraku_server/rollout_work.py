"""The slow work of a rollout: one server plans it, and every server stages its release."""

import asyncio
import logging
import time
from typing import Any

from sqlalchemy import Row, select

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.releases import named_release
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.folder import DataDir
from bunraku_server.deploy.deployer import Candidate
from bunraku_server.deploy.job import Job, stage_candidate
from bunraku_server.deploy.records import DeployRecords
from bunraku_server.deploy.releases import Releases, Target
from bunraku_server.fleet.audit import Actor
from bunraku_server.fleet.locks import is_frozen
from bunraku_server.fleet.rollouts import records
from bunraku_server.fleet.rollouts.planning import store_plan
from bunraku_server.fleet.rollouts.tables import rollouts
from bunraku_server.impact.comparisons import Comparisons
from bunraku_server.impact.question import Question
from bunraku_server.settings import ServerSettings

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_TRIES = 15


class RolloutWork:
    """Call `step` again and again. A plan that a restart cut short is begun anew."""

    def __init__(self, data: DataDir, settings: ServerSettings, compiler: CompilerSettings) -> None:
        self._data = data
        self._settings = settings
        self._compiler = compiler
        self._releases = Releases(compiler)
        self._comparisons = Comparisons(settings, compiler, data)
        self._next_try = 0.0

    async def step(self) -> None:
        if not self._settings.control_repo:
            return
        for row in await asyncio.to_thread(self._due):
            if row.state == "planning":
                await self._plan(row)
            elif time.monotonic() >= self._next_try:
                await self._stage(row)

    def _due(self) -> list[Row[Any]]:
        with self._data.engine.connect() as connection:
            rows = connection.execute(select(rollouts).where(rollouts.c.holds.is_not(None))).all()
        return [row for row in rows if (self._claim(row) if row.state == "planning" else self._lacks_release(row))]

    def _lacks_release(self, row: Row[Any]) -> bool:
        return self._releases.record(row.environment, row.release) is None

    def _claim(self, row: Row[Any]) -> bool:
        """Only a server that has the live commit can compare with it."""
        server, live = self._data.ssl.certname, self._releases.live(row.environment)
        if not live or live.name != row.base or row.planner not in (None, server):
            return False
        with self._data.engine.execution_options(write=True).begin() as connection:
            current = records.locked(connection, row.id)
            if current is None or current.planner not in (None, server) or is_frozen(connection):
                return False
            records.change(connection, current, planner=server)
        return True

    async def _plan(self, row: Row[Any]) -> None:
        request = records.request_of(row)
        try:
            candidate = await self._staged(Candidate(row.environment, request.branch))
            release = named_release(self._compiler, row.environment, str(candidate.release))
            question = Question.model_validate(
                {"from": row.environment, "to": request.branch, "formats": {"json", "text"}}
            )
            answer = await self._comparisons.run(
                Actor(f"rollout {row.id}", "server"), question, lambda _: None, release
            )
            await asyncio.to_thread(store_plan, self._data, row.id, request, candidate, answer)
        except (BunrakuError, OSError) as error:
            await asyncio.to_thread(self._halt, row.id, str(error))

    async def _stage(self, row: Row[Any]) -> None:
        try:
            await self._staged(Candidate(row.environment, records.request_of(row).branch, row.release))
        except (BunrakuError, OSError) as error:
            self._next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
            log.error("cannot stage the release of rollout %d: %s", row.id, error)

    async def _staged(self, candidate: Candidate) -> Target:
        known = await asyncio.to_thread(DeployRecords(self._data.engine, self._data.ssl.certname).known)
        return await stage_candidate(Job(self._settings, self._compiler, known, candidate))

    def _halt(self, rollout: int, reason: str) -> None:
        with self._data.engine.execution_options(write=True).begin() as connection:
            if (row := records.locked(connection, rollout)) and row.state == "planning":
                records.end(connection, row, "halted", reason)
