"""Puts the server together, and runs its listeners."""

import asyncio
import contextlib
import gc
import logging
import signal
import socket
from collections.abc import Callable, Sequence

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
from bunraku_server.data.cluster_vardir import claim_used_vardir
from bunraku_server.data.folder import DataDir
from bunraku_server.data.health import Health
from bunraku_server.data.outages import DATABASE_FAILURES, database_failure
from bunraku_server.data.puppet_folders import noted_vardir
from bunraku_server.data.running_settings import write_running_settings
from bunraku_server.executors import Executors
from bunraku_server.files.kept import KeptReplies
from bunraku_server.files.mounts import Mounts
from bunraku_server.http import middleware
from bunraku_server.http.access import AccessRules
from bunraku_server.http.listener import Listener, Reception
from bunraku_server.http.proxy import Balancers
from bunraku_server.http.repeats import Repeats
from bunraku_server.http.tls import Tls
from bunraku_server.http.visitors import Visitors
from bunraku_server.metrics import Metrics
from bunraku_server.pool.pool import Pool
from bunraku_server.pool.process import WorkerProcess
from bunraku_server.pool.reuse_folder import ReuseFolder
from bunraku_server.reloading import Reloader
from bunraku_server.reports.processors import ReportProcessors, check_processors
from bunraku_server.services import Services
from bunraku_server.upkeep import Upkeep
from bunraku_server.worker.classifier import Classifier

log = logging.getLogger(__name__)

_SECONDS_TO_DRAIN = 30


def serve(
    configuration: Configuration,
    reread: Callable[[], Configuration],
    sockets: Sockets,
    workers: Sequence[WorkerProcess],
    reuse_folder: ReuseFolder | None,
) -> None:
    settings = configuration.server
    # Before anything is made on disk.
    rules = AccessRules(settings)
    mounts = Mounts(settings, configuration.compiler, configuration.data.data_dir)
    Autosigner(configuration.authority).check()
    Balancers(settings.proxy_protocol_from)
    Classifier(settings).check()
    check_processors(settings, configuration.compiler)
    for name in settings.dns_alt_names:
        parse_alt_name(name)
    for folder in configuration.compiler.environmentpath:
        if not folder.is_dir():
            log.warning("the environmentpath %s is not a folder; no catalog can be compiled from it yet", folder)
    with contextlib.ExitStack() as stack:
        try:
            vardir = noted_vardir(configuration.compiler, configuration.data)
            data = DataDir(configuration.data, configuration.authority, configuration.store, settings, vardir=vardir)
            stack.enter_context(data)
            write_running_settings(configuration)
            claim_used_vardir(data, str(data.path / vardir))
            upkeep = Upkeep(data, settings)
            upkeep.renew_certificates()
        except DATABASE_FAILURES as error:
            raise BunrakuError(database_failure(error)) from None
        services = _assemble(configuration, data, mounts, reuse_folder, len(workers))
        stack.callback(services.reports.close)
        # SQLite answers sooner than a thread would wake, and its readers wait for no writer.
        standing = stack.enter_context(data.authority.standings()) if data.engine.name == "sqlite" else None
        certified = middleware.by_certificate(services, rules, standing)
        uvloop.run(_run(configuration, reread, services, rules, certified, upkeep, sockets, workers))
    log.info("stopped")


def _assemble(
    configuration: Configuration, data: DataDir, mounts: Mounts, reuse_folder: ReuseFolder | None, workers: int
) -> Services:
    settings, compiler = configuration.server, configuration.compiler
    executors, pool = Executors(), Pool(settings, compiler, reuse_folder, workers)
    metrics = Metrics(data, pool, settings.expiry_warning)
    return Services(
        settings=settings,
        compiler=compiler,
        data=data,
        budget=Budget(settings.max_request_memory),
        health=Health(data.engine),
        executors=executors,
        pool=pool,
        catalogs=Catalogs(data, pool, executors, metrics),
        classifier=Classifier(settings),
        mounts=mounts,
        file_replies=KeptReplies(),
        bucket=data.bucket,
        reports=ReportProcessors(settings, data, metrics, compiler),
        metrics=metrics,
    )


async def _run(
    configuration: Configuration,
    reread: Callable[[], Configuration],
    services: Services,
    rules: AccessRules,
    certified: middleware.Admit,
    upkeep: Upkeep,
    sockets: Sockets,
    workers: Sequence[WorkerProcess],
) -> None:
    tls = Tls(services.data.ssl)
    reception = Reception(
        tls=tls,
        visitors=Visitors(services.settings.max_connections),
        balancers=Balancers(services.settings.proxy_protocol_from),
        trusted_oids=configuration.authority.trusted_oids,
        idle_timeout=services.settings.idle_timeout.total_seconds(),
    )
    routes = {sockets.main: apps.whole()}
    if sockets.pdb:
        routes[sockets.pdb] = apps.store_only()
    listeners = {
        bound: Listener(_config(app, services, certified), bound, reception, secure=True)
        for bound, app in routes.items()
    }
    if sockets.pdb_plain:
        app = routes[sockets.pdb_plain] = apps.store_read_only()
        config = _config(app, services, middleware.local_programs)
        listeners[sockets.pdb_plain] = Listener(config, sockets.pdb_plain, reception, secure=False)
    reloader = Reloader(configuration, reread, list(routes.values()), rules, tls)
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, reloader.reload)

    def stop() -> None:
        for listener in listeners.values():
            listener.force_exit, listener.should_exit = listener.should_exit, True

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    services.pool.start(workers)
    background = asyncio.create_task(upkeep.run(tls))
    gc.freeze()  # What is loaded by now lives for ever, so no collection need look at it.
    gc.set_threshold(50_000, 20, 100)  # A parsed catalog is that many objects, and none of them is garbage yet.
    log.info("serving as %s on %s", services.data.ssl.certname, " and ".join(map(_address, listeners)))
    try:
        await asyncio.gather(*(listener.serve([bound]) for bound, listener in listeners.items()))
    finally:
        background.cancel()
        services.pool.close()


def _config(app: FastAPI, services: Services, admit: middleware.Admit) -> uvicorn.Config:
    app.state.services, app.state.pdb = services, services.data.pdb
    idle = services.settings.idle_timeout.total_seconds()
    return uvicorn.Config(
        middleware.AccessMiddleware(Repeats(app), services, admit),
        interface="asgi3",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,  # They would let a client choose the address that is logged.
        server_header=False,
        timeout_keep_alive=int(idle) + 1,
        timeout_graceful_shutdown=_SECONDS_TO_DRAIN,
    )


def _address(bound: socket.socket) -> str:
    host, port, *_ = bound.getsockname()
    return f"{host} port {port}"
