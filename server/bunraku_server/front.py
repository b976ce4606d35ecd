"""Puts a front together, and runs its listeners."""

import asyncio
import contextlib
import gc
import logging
import signal
import socket
from collections.abc import Callable, Coroutine, Sequence

import uvicorn
import uvloop
from fastapi import FastAPI

from bunraku_ca.autosign import Autosigner
from bunraku_ca.names import parse_alt_name
from bunraku_catalog.errors import BunrakuError
from bunraku_server.api import apps
from bunraku_server.budget import Budget
from bunraku_server.catalogs import Catalogs
from bunraku_server.configuration import Configuration, Sockets
from bunraku_server.console_settings import check_console
from bunraku_server.data.cluster_vardir import claim_used_vardir
from bunraku_server.data.facts_cache import FactsCache
from bunraku_server.data.folder import DataDir
from bunraku_server.data.health import Health
from bunraku_server.data.opening import open_data
from bunraku_server.data.outages import worded_failures
from bunraku_server.data.puppet_folders import noted_vardir
from bunraku_server.data.running_settings import write_running_settings
from bunraku_server.deploy.pushes import read_secret
from bunraku_server.deploy.records import DeployRecords
from bunraku_server.executors import Executors
from bunraku_server.files.kept import KeptReplies
from bunraku_server.files.mounts import Mounts
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.jobs.stock_agents import run_command_of
from bunraku_server.fleet.jobs.waiting import WaitingAgents
from bunraku_server.fleet.rollouts.canaries import Canaries
from bunraku_server.fronts.console import ConsoleProcess
from bunraku_server.fronts.figures import Figures
from bunraku_server.fronts.group import Follower, Leader
from bunraku_server.fronts.orders import Count, Flush, Fronts, Order, Reconfigure, Stop
from bunraku_server.fronts.shares import limits_of_a_front
from bunraku_server.http import middleware
from bunraku_server.http.access import AccessRules
from bunraku_server.http.connections import Reception
from bunraku_server.http.listener import Listener, config_for
from bunraku_server.http.proxy import Balancers
from bunraku_server.http.repeats import Repeats
from bunraku_server.http.tls import Tls
from bunraku_server.http.visitors import Visitors
from bunraku_server.http.waits import Waits
from bunraku_server.impact.comparisons import Comparisons
from bunraku_server.metrics import Metrics
from bunraku_server.pool.pool import Pool
from bunraku_server.pool.process import WorkerProcess
from bunraku_server.pool.reuse_folder import ReuseFolder
from bunraku_server.reloading import Reloader
from bunraku_server.reports.processors import ReportProcessors, check_processors
from bunraku_server.services import Services
from bunraku_server.upkeep import Upkeep, follow_certificates
from bunraku_server.worker.classifier import Classifier

log = logging.getLogger(__name__)


def lead(
    configuration: Configuration,
    reread: Callable[[], Configuration],
    sockets: Sockets,
    workers: Sequence[WorkerProcess],
    others_workers: Sequence[int],
) -> None:
    """Runs the first front, which makes the server's data, hears signals and does the upkeep."""
    settings = configuration.server
    _check(configuration)
    with open_data(configuration) as data:
        with worded_failures():
            write_running_settings(configuration)
            claim_used_vardir(data, str(data.path / noted_vardir(configuration.compiler, configuration.data)))
            upkeep = Upkeep(data, settings, configuration.compiler)
            upkeep.renew_certificates()
        leader = Leader(configuration, sockets, others_workers)
        console = ConsoleProcess(configuration, sockets.console) if sockets.console else None
        with _Front(configuration, data, sockets, workers, leader) as front:
            uvloop.run(_lead(front, leader, console, upkeep, reread))
    log.info("stopped")


def follow(
    configuration: Configuration, sockets: Sockets, workers: Sequence[WorkerProcess], link: socket.socket
) -> None:
    """Runs one of the other fronts."""
    follower = Follower(link)
    with open_data(configuration) as data, _Front(configuration, data, sockets, workers, follower) as front:
        uvloop.run(_follow(front, follower))


def _check(configuration: Configuration) -> None:
    """Before anything is made on disk."""
    settings = configuration.server
    AccessRules(settings)
    Mounts(settings, configuration.compiler, configuration.data.data_dir)
    Autosigner(configuration.authority).check()
    Balancers(settings.proxy_protocol_from)
    Classifier(settings, configuration.compiler).check()
    run_command_of(settings)
    check_console(settings)
    check_processors(settings, configuration.compiler)
    if settings.webhook_secret_file:
        read_secret(settings.webhook_secret_file)
        if not settings.control_repo:
            raise BunrakuError("the webhook needs control_repo, the repository that it deploys from")
    if settings.alert_url_file:
        from bunraku_server.fleet.health.receiver import read_url  # httpx is slow to load.

        read_url(settings.alert_url_file)
    for name in settings.dns_alt_names:
        parse_alt_name(name)
    for folder in configuration.compiler.environmentpath:
        if not folder.is_dir():
            log.warning("the environmentpath %s is not a folder; no catalog can be compiled from it yet", folder)


class _Front(contextlib.ExitStack):
    """One process's services and listeners."""

    def __init__(
        self,
        configuration: Configuration,
        data: DataDir,
        sockets: Sockets,
        workers: Sequence[WorkerProcess],
        fronts: Fronts,
    ) -> None:
        super().__init__()
        self._workers = workers
        self.services = services = _assemble(configuration, data, len(workers), fronts)
        self.callback(services.reports.close)
        self.tls = Tls(data.ssl)
        rules = AccessRules(configuration.server)
        standing = self.enter_context(data.authority.standings())
        certified = middleware.by_identity(services, rules, standing)
        reception = Reception(
            tls=self.tls,
            visitors=Visitors(limits_of_a_front(services.settings).max_connections),
            balancers=Balancers(services.settings.proxy_protocol_from),
            trusted_oids=configuration.authority.trusted_oids,
            idle_timeout=services.settings.idle_timeout.total_seconds(),
        )
        routes = {sockets.main: apps.whole()}
        if sockets.pdb:
            routes[sockets.pdb] = apps.store_only()
        self.listeners = {
            bound: Listener(_config(app, services, certified), bound, reception, secure=True)
            for bound, app in routes.items()
        }
        if sockets.pdb_plain:
            app = routes[sockets.pdb_plain] = apps.store_read_only()
            config = _config(app, services, middleware.local_programs)
            self.listeners[sockets.pdb_plain] = Listener(config, sockets.pdb_plain, reception, secure=False)
        self._state = routes[sockets.main].state
        self.reloader = Reloader(configuration, list(routes.values()), rules, self.tls)

    def obey(self, order: Order) -> Figures | None:
        services: Services = self._state.services  # A reload replaces them.
        match order:
            case Flush(environment):
                services.pool.flush(environment)
                services.file_replies.forget()
            case Reconfigure(configuration):
                self.reloader.apply(configuration)
            case Stop():
                services.waiting_agents.close()
                for listener in self.listeners.values():
                    listener.force_exit, listener.should_exit = listener.should_exit, True
            case Count():
                return services.metrics.own_figures()
        return None

    async def serve(self) -> None:
        self.services.pool.start(self._workers)
        gc.collect()
        gc.freeze()  # What is loaded by now lives for ever, so no collection need look at it.
        gc.set_threshold(50_000, 20, 100)  # A parsed catalog is that many objects, and none of them is garbage yet.
        try:
            await asyncio.gather(*(listener.serve([bound]) for bound, listener in self.listeners.items()))
        finally:
            self.services.pool.close()


def _assemble(configuration: Configuration, data: DataDir, workers: int, fronts: Fronts) -> Services:
    settings, compiler = configuration.server, configuration.compiler
    limits = limits_of_a_front(settings)
    executors, pool = Executors(), Pool(limits, compiler, ReuseFolder.of(configuration), workers)
    metrics = Metrics(data, pool, settings.expiry_warning)
    jobs = JobRecords(data.engine)
    return Services(
        settings=settings,
        compiler=compiler,
        data=data,
        fronts=fronts,
        budget=Budget(limits.max_request_memory),
        deploys=DeployRecords(data.engine, data.ssl.certname),
        comparisons=Comparisons(settings, compiler, data),
        jobs=jobs,
        canaries=Canaries(data.engine, executors.lookups),
        waiting_agents=WaitingAgents(jobs, executors.lookups),
        health=Health(data.engine, data.pdb),
        executors=executors,
        pool=pool,
        catalogs=Catalogs(data, pool, executors, metrics),
        classifier=Classifier(settings, compiler),
        facts_cache=FactsCache(settings, compiler),
        mounts=Mounts(settings, compiler, configuration.data.data_dir),
        file_replies=KeptReplies(),
        bucket=data.bucket,
        reports=ReportProcessors(settings, data, metrics, compiler),
        metrics=metrics,
    )


async def _lead(
    front: _Front, leader: Leader, console: ConsoleProcess | None, upkeep: Upkeep, reread: Callable[[], Configuration]
) -> None:
    async def reload() -> None:
        if running := front.reloader.reload(reread):
            await leader.pass_on(running)
            if console:
                console.restart(running)
            log.info("reloaded the settings")

    async def stop() -> None:
        if console:
            console.stop()
        await leader.tell(Stop())

    tasks: set[asyncio.Task[None]] = set()  # The loop does not keep a task alive.

    def on_signal(number: int, work: Callable[[], Coroutine[None, None, None]]) -> None:
        def start() -> None:
            tasks.add(task := asyncio.create_task(work()))
            task.add_done_callback(tasks.discard)

        asyncio.get_running_loop().add_signal_handler(number, start)

    others = asyncio.gather(leader.run(front.obey), *([console.run()] if console else []))
    on_signal(signal.SIGHUP, reload)
    for number in (signal.SIGTERM, signal.SIGINT):
        on_signal(number, stop)
    background = asyncio.create_task(upkeep.run(front.tls, front.services))
    log.info("serving as %s on %s", front.services.data.ssl.certname, " and ".join(map(_address, front.listeners)))
    try:
        await front.serve()
    finally:
        background.cancel()
    await others


async def _follow(front: _Front, follower: Follower) -> None:
    background = asyncio.gather(follower.run(front.obey), follow_certificates(front.tls, front.services.settings))
    try:
        await front.serve()
    finally:
        background.cancel()
        await asyncio.gather(background, return_exceptions=True)


def _config(app: FastAPI, services: Services, admit: middleware.Admit) -> uvicorn.Config:
    app.state.services, app.state.pdb = services, services.data.pdb
    guarded = middleware.AccessMiddleware(Waits(Repeats(app), services.waiting_agents), services, admit)
    return config_for(guarded, services.settings.idle_timeout.total_seconds())


def _address(bound: socket.socket) -> str:
    host, port, *_ = bound.getsockname()
    return f"{host} port {port}"
