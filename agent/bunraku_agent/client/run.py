"""One run of the agent: find a server, get a catalog, apply it, and report."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial

from bunraku_agent.client import catalogs, server_lock
from bunraku_agent.client.configuration import Address, Configuration
from bunraku_agent.client.connection import Connection, Rejected, Unreachable, Untrusted
from bunraku_agent.client.enrolment import Enrolment, NotSigned
from bunraku_agent.client.orders import tell_end
from bunraku_agent.client.outbox import Outbox
from bunraku_agent.client.pluginsync import sync_plugins
from bunraku_agent.client.server_files import ServerFiles
from bunraku_agent.errors import Failure
from bunraku_agent.facts import Plugins, client_facts, collect, with_legacy_facts
from bunraku_agent.facts.machine import Facts
from bunraku_agent.log import Log
from bunraku_agent.options import DESTROY_NEEDS_CATALOG
from bunraku_agent.providers.deferred import Functions
from bunraku_agent.providers.setup import RubySetup, Setup
from bunraku_agent.providers.sources import Origin, Sources
from bunraku_agent.providers.web import WebFiles
from bunraku_agent.runs import locks
from bunraku_agent.runs.converge import apply_catalog, timed
from bunraku_agent.runs.destinations import open_log
from bunraku_agent.runs.frame import Frame
from bunraku_agent.runs.puppet_settings import puppet_settings_of
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.locks import Lock, lock_in
from bunraku_catalog.outputs import DESTROYED_FACT, outputs_of
from bunraku_catalog.reports import Report
from bunraku_catalog.uuids import new_uuid
from bunraku_catalog.wire import WireCatalog
from bunraku_compiler.puppet_settings import SettingValues
from bunraku_compiler.settings import CompilerSettings

_ENVIRONMENT_ROUNDS = 4


def run_once(configuration: Configuration) -> int:
    log = open_log(configuration.run, "agent")
    try:
        locks.require_enabled(configuration.run.data_dir, configuration.stock_lock)
        with locks.exclusive(configuration.run.data_dir / "run.lock", "another run"), ExitStack() as stack:
            run = AgentRun(configuration, stack, log)
            status = run.perform()
            problem = "the run failed, and no report came" if run.has_failed else None
    except BunrakuError as error:
        log.error(problem := str(error))
        status = 1
    if job := configuration.options.job_id:
        tell_end(configuration, job, problem, log)
    return status


class AgentRun:
    """One run against a server, from the certificate to the report."""

    def __init__(self, configuration: Configuration, stack: ExitStack, log: Log) -> None:
        self._configuration, self._stack = configuration, stack
        self._settings, self._data_dir = configuration.agent, configuration.run.data_dir
        self._log = log
        self._report = Report(
            host=configuration.certname,
            environment=self._settings.environment or "production",
            puppet_version=configuration.compiler.full_puppet_version,
            transaction_uuid=new_uuid(),
            noop=configuration.run.noop or configuration.options.save_plan is not None,
            runinterval=None if self._settings.onetime else self._settings.runinterval.total_seconds(),
            logs=self._log.lines,
            job_id=configuration.options.job_id,
        )
        self._connections: dict[Address, Connection] = {}
        # The server that answered, if one did.
        self._server: Address | None = None
        self._facts: Facts | None = None
        self._is_locked = False
        if configuration.options.destroy:  # A cached catalog would not show what the code protects now.
            self._settings = replace(self._settings, use_cached_catalog=False, usecacheonfailure=False)

    @property
    def has_failed(self) -> bool:
        return self._report.failed

    def perform(self) -> int:
        destroys = self._configuration.options.destroy
        if not self._configuration.credentials.certificate_file.exists():
            if destroys:
                raise BunrakuError(DESTROY_NEEDS_CATALOG)
            self._wait_for_certificate()
        frame = Frame(self._configuration.run, self._settings, self._report, self._log)
        catalog = self._catalog()
        if catalog and catalog.get("noop"):
            self._log.notice("The server wants this catalog tried, and not applied")
            self._configuration = replace(self._configuration, run=replace(self._configuration.run, noop=True))
            self._report.noop = True
        if catalog and (lock := lock_in(catalog)):
            self._stand_by(catalog, lock)
        elif catalog and frame.begin(catalog):
            self._apply(catalog)
            if destroys:
                self._withdraw_outputs(catalog)
        elif destroys and not catalog:
            self._log.error(DESTROY_NEEDS_CATALOG)
        body = frame.end(is_locked=self._is_locked)
        if self._settings.report:
            outbox = Outbox(self._data_dir / "reports", self._settings.max_kept_reports, self._log)
            outbox.add(body)
            outbox.send(self._connect("") if self._server else None, self._report.host, self._report.environment)
        return 1 if self._is_locked else frame.exit_status()

    def _stand_by(self, catalog: WireCatalog, lock: Lock) -> None:
        """The run has not failed, so the report does not say so. But no script must take it for one that was made."""
        report, self._is_locked = self._report, True
        report.configuration_version, report.catalog_uuid = catalog["version"], catalog.get("catalog_uuid")
        report.completed = True
        told = "the server says" if report.cached_catalog_status == "not_used" else "the server last said"
        self._log.warning(f"Nothing is applied, because {told} that {lock}")

    def _enrolment(self, server: Address) -> Enrolment:
        return Enrolment(self._configuration.authority_for(server), self._configuration, self._log)

    def _wait_for_certificate(self) -> None:
        settings, start = self._settings, time.monotonic()
        pause = (
            (0 if settings.onetime else 120) if settings.waitforcert is None else settings.waitforcert.total_seconds()
        )
        while True:
            problems = []
            for server in self._configuration.servers:
                try:
                    return self._enrolment(server).complete()
                except (Unreachable, Rejected, NotSigned) as problem:
                    problems.append(str(problem))
                    if isinstance(problem, NotSigned):
                        break
            limit = settings.maxwaitforcert
            if not pause or (limit is not None and time.monotonic() - start + pause > limit.total_seconds()):
                raise BunrakuError("\n".join(problems) + ("" if pause else "\nWith --waitforcert 30 the agent waits."))
            self._log.notice(f"{problems[-1]} Trying again in {pause:g} seconds.")
            self._log.lines.clear()
            time.sleep(pause)

    def _connect(self, named: str) -> Connection:
        if self._server is None and not named:
            raise Unreachable("no server has answered in this run")
        address = Address.parse(named, self._server or self._configuration.servers[0])
        if address not in self._connections:
            connection = Connection(address, self._configuration.credentials.tls(True), self._configuration, self._log)
            self._connections[address] = self._stack.enter_context(closing(connection))
        return self._connections[address]

    def _catalog(self) -> WireCatalog | None:
        if self._settings.use_cached_catalog:
            self._report.cached_catalog_status = "explicitly_requested"
        fresh, servers = None, self._configuration.servers
        for server in servers:
            try:
                fresh = self._catalog_from(server, has_next=server != servers[-1])
                break
            except (Unreachable, Untrusted) as error:
                self._server = None
                self._log.say("err" if server == servers[-1] else "warning", str(error))
            except Failure as error:
                self._log.error(f"Could not retrieve the catalog from {server}: {error}")
                break
        self._report.server_used = self._server and str(self._server)
        if fresh or not (self._settings.usecacheonfailure or self._settings.use_cached_catalog):
            return fresh
        try:
            cached = server_lock.cached_unless_locked(self._data_dir, self._report.host)
            if not lock_in(cached):
                self._require_configured_environment(cached["environment"])
        except Failure as error:
            self._log.error(f"{error}, so nothing is applied")
            return None
        if not self._settings.use_cached_catalog:
            self._report.cached_catalog_status = "on_failure"
        if not lock_in(cached):
            self._log.notice(f"Using the cached catalog from environment '{cached['environment']}'")
        return cached

    def _catalog_from(self, server: Address, has_next: bool) -> WireCatalog | None:
        enrolment = self._enrolment(server)
        try:
            enrolment.complete()
        except Rejected as refusal:
            raise Unreachable(f"The CA of {server} is not available: {refusal}") from None
        self._server = server
        wants_none = self._settings.use_cached_catalog
        try:
            if has_next or wants_none:
                self._connect("").require_running()
            return None if wants_none else self._negotiate(self._connect(""))
        except (Rejected, Unreachable) as error:
            # Stock servers end the handshake with a revoked node, where this one answers 403.
            if error.status in (401, 403) if isinstance(error, Rejected) else error.refused:
                enrolment.explain_refusal()
            raise

    def _negotiate(self, connection: Connection) -> WireCatalog:
        """Plugins, facts and the catalog must all be of one environment, and the server has the last word on it."""
        report, configured = self._report, self._settings.environment
        if not (configured or self._settings.strict_environment_mode):
            report.environment = catalogs.assigned_environment(connection, report, self._log)
        for _ in range(_ENVIRONMENT_ROUNDS):
            self._log.info(f"Using environment '{report.environment}'")
            with timed(report, "plugin_sync"):
                sync_plugins(ServerFiles(self._connect, report.environment), self._data_dir, self._log)
            facts = self._collect_facts()
            with timed(report, "config_retrieval"):
                catalog = catalogs.request_catalog(connection, report, facts, configured)
            if catalog["environment"] == report.environment:
                server_lock.note(self._data_dir, catalog)
                # A later run must not fall back on a catalog that was never applied.
                if not (report.noop or catalog.get("noop") or self._configuration.options.destroy or lock_in(catalog)):
                    catalogs.save_catalog(self._data_dir, catalog)
                return catalog
            self._require_configured_environment(catalog["environment"])
            self._log.notice(f"The server chose environment '{catalog['environment']}', not '{report.environment}'")
            report.environment = catalog["environment"]
        raise Failure(f"the server chose a different environment {_ENVIRONMENT_ROUNDS} times in a row")

    def _require_configured_environment(self, actual: str) -> None:
        wanted = self._settings.environment or "production"
        if self._settings.strict_environment_mode and actual != wanted:
            raise Failure(
                f"The catalog is from environment '{actual}', and strict_environment_mode asks for '{wanted}'"
            )

    def _compiler_settings(self) -> CompilerSettings:
        """For modules' code on this node: its facts and its deferred functions."""
        configuration = self._configuration
        settings = replace(configuration.compiler, cache_dir=self._data_dir / "cache")
        own = puppet_settings_of(configuration.run, configuration.certname, configuration.agent)
        server = self._server or configuration.servers[0]
        own |= {"server": server.host, "masterport": server.port, "serverport": server.port}
        return settings.with_puppet_defaults(name="agent", **own | {"environment": self._report.environment})

    def _collect_facts(self) -> Facts:
        report = self._report
        plugins = Plugins(
            libraries=[self._data_dir / "lib"],
            external=[self._data_dir / "facts.d"],
            ruby=self._configuration.compiler.ruby,
            puppet_version=report.puppet_version,
            puppet_settings=SettingValues(self._compiler_settings()).all(),
            specified_environment=self._settings.environment,
        )
        with timed(report, "fact_generation"):
            self._facts = collect(self._configuration.facts, plugins, self._log)
        self._facts |= client_facts(report.host, report.puppet_version, self._configuration.run.noop)
        return self._facts

    def _apply(self, catalog: WireCatalog) -> None:
        configuration, library = self._configuration, self._data_dir / "lib"
        facts = self._facts or self._collect_facts()

        @cache
        def web() -> Origin:
            return WebFiles(configuration.run.http_timeout.total_seconds(), configuration.credentials.ca_file)

        def functions() -> Functions:
            from bunraku_compiler.deferred import DeferredFunctions

            settings = self._compiler_settings()
            return DeferredFunctions(settings, certname=configuration.certname, facts=facts, libdir=library)

        sources = Sources(ServerFiles(self._connect, catalog["environment"], catalog.get("code_id")), web)
        ruby = RubySetup(
            program=configuration.compiler.ruby,
            puppet_version=self._report.puppet_version,
            puppet_settings=lambda: SettingValues(self._compiler_settings()).all(),
            facts=partial(with_legacy_facts, facts),
        )
        setup = Setup(
            settings=configuration.run,
            log=self._log,
            facts=facts,
            sources=sources,
            ruby=ruby,
            at_exit=self._stack,
            plugin_folders=[library],
        )
        apply_catalog(catalog, setup, self._report, functions, configuration.options)

    def _withdraw_outputs(self, catalog: WireCatalog) -> None:
        """After a whole destroy. A server stores each catalog that it compiles, so it is asked for one with none."""
        report, outputs = self._report, ", ".join(outputs_of(catalog))
        if report.noop or report.failed or report.targets or not outputs:
            return
        facts = (self._facts or {}) | {DESTROYED_FACT: True}
        try:
            if outputs_of(catalogs.request_catalog(self._connect(""), report, facts, self._settings.environment)):
                raise Failure("the server's new catalog has them too")
        except Failure as error:
            advice = f"`bunraku node deactivate {report.host}` on the server drops them"
            self._log.warning(f"The outputs {outputs} are still published, and {advice}: {error}")
        else:
            self._log.notice(f"Withdrew the outputs {outputs}")
