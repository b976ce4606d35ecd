"""Work in the background: renewing certificates, driving deploys, jobs and rollouts, and pruning old data."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.folder import DataDir
from bunraku_server.data.outages import DATABASE_FAILURES, database_failure
from bunraku_server.deploy.convergence import Convergence
from bunraku_server.deploy.records import DeployRecords
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.deploys import audit_outcomes
from bunraku_server.fleet.health.alerts import Alerts
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.jobs.stock_agents import StockAgents
from bunraku_server.fleet.rollouts.progress import Progress
from bunraku_server.fleet.sessions import Sessions
from bunraku_server.http.tls import ListenerTls, Tls
from bunraku_server.impact.scratch import Scratch
from bunraku_server.rollout_exports import put_back_exports
from bunraku_server.rollout_work import RolloutWork
from bunraku_server.services import Services
from bunraku_server.settings import ServerSettings

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_WARNINGS = 12 * 3600
_SECONDS_BETWEEN_PRUNINGS = 60
_SECONDS_BETWEEN_LOOKS_AT_DEPLOYS = 1
_SECONDS_BETWEEN_LOOKS_AT_JOBS = 0.25
_SECONDS_BETWEEN_REPEATED_ERRORS = 60
_SECONDS_BETWEEN_LOOKS_AT_ALERTS = 1
_NAMES_IN_A_WARNING = 10


class Upkeep:
    def __init__(self, data: DataDir, settings: ServerSettings, compiler: CompilerSettings) -> None:
        self._data, self._settings = data, settings
        audit = partial(audit_outcomes, data, Actor("webhook", "server"))
        self._convergence = Convergence(DeployRecords(data.engine, data.ssl.certname), settings, compiler, audit)
        self._scratch = Scratch(compiler)
        self._copied = 0.0
        self._jobs = JobRecords(data.engine)
        self._rollouts = Progress(data)
        self._rollout_work = RolloutWork(data, settings, compiler)
        self._stock_agents = StockAgents(self._jobs, data.pdb, settings)

    def renew_certificates(self) -> None:
        authority, ssldir = self._data.authority, self._data.ssl
        if authority.refresh_crl():
            log.info("signed the revocation list again")
        ssldir.keep_server_certified(authority, self._settings.dns_alt_names)
        if (changed := authority.changed()) != self._copied:
            ssldir.copy_trust(authority)
            self._copied = changed

    async def run(self, tls: Tls, services: Services) -> None:
        async def renew() -> None:
            await asyncio.to_thread(self.renew_certificates)
            tls.reload()

        async def prune() -> None:
            await asyncio.to_thread(Sessions(self._data).prune)
            while await asyncio.to_thread(self._data.pdb.prune_step):
                await asyncio.sleep(0.05)  # Lets waiting writers in.
            for lifetime, prune_step in (
                (self._settings.bucket_ttl, self._data.bucket.prune_step),
                (self._settings.audit_ttl, AuditLog(self._data).prune_step),
            ):
                if lifetime:
                    horizon = await asyncio.to_thread(self._data.pdb.uptime.horizon, lifetime)
                    while await asyncio.to_thread(prune_step, horizon):
                        await asyncio.sleep(0.05)

        async def deploy() -> None:
            while await self._convergence.step():
                pass

        await asyncio.gather(
            _repeat(
                "move jobs and rollouts on",
                lambda: asyncio.to_thread(self._advance_jobs),
                _SECONDS_BETWEEN_LOOKS_AT_JOBS,
            ),
            _repeat("plan and stage rollouts", self._rollout_work.step, _SECONDS_BETWEEN_LOOKS_AT_DEPLOYS),
            _repeat(
                "undo a halted rollout's exports",
                partial(put_back_exports, services),
                _SECONDS_BETWEEN_LOOKS_AT_DEPLOYS,
            ),
            _repeat("follow deploys", deploy, _SECONDS_BETWEEN_LOOKS_AT_DEPLOYS),
            _repeat("renew certificates", renew, self._settings.upkeep_interval.total_seconds()),
            _repeat("check expiries", lambda: asyncio.to_thread(self._warn_of_expiries), _SECONDS_BETWEEN_WARNINGS),
            _repeat(
                "clear comparisons away", lambda: asyncio.to_thread(self._scratch.sweep), _SECONDS_BETWEEN_PRUNINGS
            ),
            self._alert(),
            _repeat("prune the store", prune, _SECONDS_BETWEEN_PRUNINGS),
        )

    def _advance_jobs(self) -> None:
        self._jobs.advance()
        self._rollouts.advance()
        self._stock_agents.start_runs()

    async def _alert(self) -> None:
        if url_file := self._settings.alert_url_file:
            from bunraku_server.fleet.health.receiver import post  # httpx is slow to load.

            alerts = Alerts(self._data, self._settings, partial(post, url_file, self._data.ssl.ca_file))
            await _repeat("tell of health", lambda: asyncio.to_thread(alerts.step), _SECONDS_BETWEEN_LOOKS_AT_ALERTS)

    def _warn_of_expiries(self) -> None:
        authority = self._data.authority
        horizon = datetime.now(UTC) + self._settings.expiry_warning
        certificates, crls = authority.own_expiries()
        for name, end in certificates.items():
            if end < horizon:
                log.warning("the CA '%s' expires on %s: run `bunraku ca extend`", name, end.date())
        for name, end in list(crls.items())[1:]:  # The first is this CA's own, which is signed again in time.
            if end < horizon:
                log.warning("the revocation list of '%s' expires on %s: upload a newer one", name, end.date())
        now = time.time()
        if names := [name for name, end in authority.expiries() if now < end < horizon.timestamp()]:
            shown = ", ".join(names[:_NAMES_IN_A_WARNING])
            log.warning("certificates that expire by %s: %d, first %s", horizon.date(), len(names), shown)


async def follow_certificates(tls: ListenerTls, settings: ServerSettings) -> None:
    """The first front renews them for all."""

    async def load() -> None:
        tls.reload()

    await _repeat("load the server's certificate", load, settings.upkeep_interval.total_seconds())


async def _repeat(purpose: str, work: Callable[[], Awaitable[None]], seconds: float) -> None:
    quiet_until = 0.0
    while True:
        try:
            await work()
        except Exception as error:  # The next round must still come, or a certificate would run out unnoticed.
            if time.monotonic() >= quiet_until:
                quiet_until = time.monotonic() + _SECONDS_BETWEEN_REPEATED_ERRORS
                _log_failure(purpose, error)
        else:
            quiet_until = 0.0
        await asyncio.sleep(seconds)


def _log_failure(purpose: str, error: Exception) -> None:
    if isinstance(error, DATABASE_FAILURES):
        log.error("cannot %s: %s", purpose, database_failure(error))
    elif isinstance(error, BunrakuError | OSError):
        log.error("cannot %s: %s", purpose, error)
    else:
        log.error("a bug stopped an attempt to %s", purpose, exc_info=error)
