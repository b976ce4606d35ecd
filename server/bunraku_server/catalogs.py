"""The front's part in a catalog request: it answers the worker's questions, and stores what comes of it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.locks import Lock
from bunraku_catalog.wire import Json
from bunraku_pdb.errors import LostSecrets
from bunraku_pdb.prepare import PreparedCatalog
from bunraku_server.data.cluster_vardir import claim_vardir
from bunraku_server.data.folder import DataDir
from bunraku_server.data.outages import DATABASE_FAILURES, database_failure
from bunraku_server.errors import BadRequest, Busy, ClientLeft, CompileFailed, HttpError
from bunraku_server.executors import Executors
from bunraku_server.fleet.health.compiles import CompileFailures
from bunraku_server.fleet.pins import Pins
from bunraku_server.fleet.rollouts import stored_catalogs
from bunraku_server.fleet.treatment import Treatment, treatment_of
from bunraku_server.logs import level_of
from bunraku_server.metrics import Metrics
from bunraku_server.parsing import LARGE_FACTS
from bunraku_server.pool import messages
from bunraku_server.pool.pool import Pool
from bunraku_server.worker.environments import check_environment
from bunraku_server.worker.locked import locked_reply
from bunraku_server.worker.request import parse_form

log = logging.getLogger(__name__)


class Catalogs:
    """Has workers compile catalogs, and stores what they send back."""

    def __init__(self, data: DataDir, pool: Pool, executors: Executors, metrics: Metrics) -> None:
        self._pdb, self._pool, self._executors, self._metrics = data.pdb, pool, executors, metrics
        self._data = data
        self.pins = Pins(data.engine)
        self._failures = CompileFailures(data.engine)
        self._reuse_key = data.authority.derive_key("bunraku reused catalogs")
        self._check: asyncio.Task[None] | None = None

    async def make(
        self, job: messages.AgentJob | messages.TrialJob, left: "asyncio.Future[None]"
    ) -> messages.CatalogReply:
        """Returns once the facts and the catalog are stored. `left` is done when the client has gone."""
        treatment = await self._treatment_of(job.certname)
        if isinstance(job, messages.AgentJob):
            job = replace(job, pin=treatment.pin, lock=treatment.lock, reuse_key=self._reuse_key)
            if job.lock:
                return await self._make_locked(job, job.lock, left)
        else:
            job = replace(job, pin=treatment.pin)
        try:
            async with self._noted_for_a_halt(job):
                catalog = await self._make(job, left)
        except BunrakuError as error:
            is_refusal = isinstance(error, BadRequest | Busy)
            self._metrics.catalogs.labels("refused" if is_refusal else "failed").inc()
            if isinstance(job, messages.AgentJob) and not (is_refusal or isinstance(error, ClientLeft)):
                await self._record_failure(job.certname, error)
            raise
        if treatment.has_failed and isinstance(job, messages.AgentJob) and catalog.seconds is not None:
            await self._executors.store(self._failures.clear, [job.certname])
        if catalog.reason:
            cause, detail = catalog.reason
            self._metrics.count_compile_reason(cause, detail)
            log.info("compiled", extra={"fields": {"certname": job.certname, "cause": cause, "detail": detail}})
        if catalog.reused:
            self._metrics.catalogs.labels("reused").inc()
        elif catalog.seconds is not None:
            self._metrics.catalogs.labels("compiled").inc()
            self._metrics.compile_seconds.observe(catalog.seconds)
        if catalog.check and (self._check is None or self._check.done()) and self._pool.is_idle:
            self._check = asyncio.create_task(self._check_reuse(catalog.check))
        return catalog

    @asynccontextmanager
    async def _noted_for_a_halt(self, job: messages.AgentJob | messages.TrialJob) -> AsyncIterator[None]:
        """Before, in case this server dies, and after, in case the halt has come and been dealt with meanwhile."""
        if not (isinstance(job, messages.AgentJob) and job.canary and not job.canary.is_dry_run):
            yield
            return
        note = partial(stored_catalogs.note, self._data.engine, job.canary.rollout, job.certname)
        await self._executors.store(note)
        try:
            yield
        finally:
            await self._executors.store(note)

    async def _treatment_of(self, certname: str) -> Treatment:
        engine = self._data.engine
        if engine.name == "sqlite":  # It answers sooner than a thread would wake.
            return treatment_of(engine, certname)
        return await self._executors.lookups(treatment_of, engine, certname)

    async def _make_locked(
        self, job: messages.AgentJob, lock: Lock, left: "asyncio.Future[None]"
    ) -> messages.CatalogReply:
        """It needs a worker only for the facts. If they cannot be stored, an error would still be the worse answer."""
        try:
            reply = await self._make(job, left)
        except (BunrakuError, *DATABASE_FAILURES) as error:
            cause = error if isinstance(error, BunrakuError) else database_failure(error)
            log.warning("a locked node's facts are not stored: %s", cause, extra={"fields": {"certname": job.certname}})
            asked = parse_form(job.query).get("environment") or parse_form(job.form).get("environment", b"")
            reply = locked_reply(job, lock, check_environment(asked.decode(errors="replace")), is_own_agent=False)
        self._metrics.catalogs.labels("locked").inc()
        return reply

    async def _record_failure(self, certname: str, error: BunrakuError) -> None:
        code = (error.environment, error.version) if isinstance(error, CompileFailed) else (None, None)
        try:
            await self._executors.store(self._failures.record, certname, str(error), *code)
        except DATABASE_FAILURES as outage:  # The node must still hear why it got no catalog.
            log.error("cannot record a failed compile: %s", database_failure(outage))

    async def _check_reuse(self, job: messages.CheckJob) -> None:
        async def attend(message: messages.StoreRequest) -> messages.Answer:
            assert isinstance(message, messages.Question)
            lost: list[LostSecrets] = []
            try:
                answer = await self._executors.store(self._answer, job.certname, message, lost)
                return messages.Answer(refusal=str(lost[0])) if lost else answer
            except DATABASE_FAILURES:
                return messages.Answer(refusal="the store failed")

        fields = {"fields": {"certname": job.certname}}
        try:
            checked = await self._pool.run(job, attend, asyncio.get_running_loop().create_future())
        except BunrakuError as error:
            checked = messages.Failure(str(error))
        if not isinstance(checked, messages.Checked):
            assert isinstance(checked, messages.Failure)
            log.warning("a reused catalog could not be checked: %s", checked.message, extra=fields)
            return
        self._metrics.reuse_checks.labels(checked.outcome).inc()
        if checked.outcome == "different":
            log.error("a reused catalog differs from a new compile's. This node's is now always compiled", extra=fields)

    async def _make(
        self, job: messages.AgentJob | messages.TrialJob, left: "asyncio.Future[None]"
    ) -> messages.CatalogReply:
        # The facts are stored while the worker compiles, and even if that fails.
        begun: list[asyncio.Future[Any]] = []
        lost: list[LostSecrets] = []

        async def attend(message: messages.StoreRequest) -> messages.Answer | None:
            if isinstance(message, messages.Facts):
                is_heavy = sum(map(len, message.values.values())) > LARGE_FACTS
                store = partial(self.store_facts, job.certname, message)
                begun.append(asyncio.create_task(self._executors.in_turn(job.certname, store, is_heavy=is_heavy)))
                return None
            if (kept := self._kept_exports(message)) is not None:
                return messages.Answer(kept)
            try:
                await asyncio.gather(*begun)  # A query must see the facts that this node has just sent.
                begun.append(answering := self._executors.store(self._answer, job.certname, message, lost))
                return await answering
            except (BunrakuError, *DATABASE_FAILURES):
                # Raised again below. Ending the compile in good order keeps the worker and its caches.
                return messages.Answer(refusal="the store failed")

        try:
            outcome = await self._pool.run(job, attend, left)
        finally:
            await asyncio.gather(*begun)
        if lost:
            # The compile went on without them, only so that nodes which collect from each other can export again.
            record = outcome.record if isinstance(outcome, messages.CatalogReply) else None
            if record and isinstance(record.catalog, PreparedCatalog):
                await self._executors.store(self._pdb.mend_exports, record.catalog)
            raise HttpError(f"Server Error: {lost[0]} (on node {job.certname})")
        if isinstance(outcome, messages.Failure):
            if outcome.is_passing:
                raise Busy(outcome.message)
            if outcome.clients_fault:
                raise BadRequest(outcome.message)
            raise CompileFailed(outcome.message, outcome.environment, outcome.version)
        assert isinstance(outcome, messages.CatalogReply)
        for level, text, location in outcome.logs:
            fields = {"certname": job.certname} | ({"location": str(location)} if location else {})
            log.log(level_of(level), "%s", text, extra={"fields": fields})
        if outcome.record:
            await self._executors.store(self._store_catalog, outcome.record)
        if outcome.secrets:
            await self._executors.store(self._pdb.secrets.add, job.certname, outcome.secrets)
        return outcome

    def _kept_exports(self, question: messages.Question | messages.CatalogRecord) -> bytes | None:
        """SQLite answers sooner than a thread would wake. The asker's own facts have no bearing on it."""
        match question:
            case messages.Question("exports", query) if self._data.engine.name == "sqlite":
                return self._pdb.kept_exports(query)
        return None

    def store_facts(self, certname: str, facts: messages.Facts) -> None:
        if facts.warning:
            log.warning("%s", facts.warning, extra={"fields": {"certname": certname}})
        try:
            self._pdb.store_facts(certname, facts.environment, facts.values, datetime.now(UTC))
        except BunrakuError as error:
            raise BadRequest(str(error)) from None

    def _store_catalog(self, record: messages.CatalogRecord) -> bool:
        return self._pdb.store_catalog(
            record.catalog,
            catalog_uuid=record.catalog_uuid,
            transaction_uuid=record.transaction_uuid,
            version=record.version,
            timestamp=datetime.now(UTC),
            job_id=record.job_id,
        )

    def _answer(
        self, certname: str, question: messages.Question | messages.CatalogRecord, lost: list[LostSecrets]
    ) -> messages.Answer:
        if isinstance(question, messages.CatalogRecord):
            return messages.Answer(not lost and self._store_catalog(question))
        value: Json = None
        try:
            match question.subject:
                case "facts":
                    value = self._pdb.latest_facts(certname)
                case "exports":
                    value = self._pdb.exports_as_json(question.query)
                case "query":
                    value = self._pdb.query_all(question.query)
                case "vardir":
                    claim_vardir(self._data, question.query)
        except LostSecrets as error:
            lost.append(error)
            value = error.readable
        except BunrakuError as error:
            return messages.Answer(refusal=str(error))
        return messages.Answer(value)
