"""Runs the console's listener."""

import asyncio
import gc
import logging
import signal
import socket

import uvloop

from bunraku_migrations.database import read_through_memory
from bunraku_server.configuration import Configuration
from bunraku_server.console.app import console_app
from bunraku_server.console.gate import Gate
from bunraku_server.console.parts import Parts
from bunraku_server.console.rendering import compile_templates
from bunraku_server.console.replying import Replying
from bunraku_server.console_settings import public_url
from bunraku_server.data.opening import open_data
from bunraku_server.http.connections import Reception
from bunraku_server.http.listener import Listener, config_for
from bunraku_server.http.proxy import Balancers
from bunraku_server.http.tls import ConsoleTls
from bunraku_server.http.visitors import Visitors
from bunraku_server.upkeep import follow_certificates

log = logging.getLogger(__name__)


def serve(configuration: Configuration, bound: socket.socket) -> None:
    """Until SIGTERM or SIGINT."""
    with open_data(configuration) as data:
        read_through_memory(data.engine)
        uvloop.run(_serve(Parts.of(configuration, data), bound))


async def _serve(parts: Parts, bound: socket.socket) -> None:
    settings, own = parts.settings, parts.data.ssl
    app = console_app(parts)
    app.add_middleware(Gate, parts=parts)
    app.add_middleware(Replying)  # The last is the outermost.
    reception = Reception(
        tls=ConsoleTls(settings.console_cert or own.certificate_file, settings.console_key or own.key_file),
        visitors=Visitors(settings.max_connections),
        balancers=Balancers(settings.proxy_protocol_from),
        trusted_oids={},
        idle_timeout=settings.idle_timeout.total_seconds(),
    )
    listener = Listener(config_for(app, reception.idle_timeout), bound, reception, secure=True)

    def stop() -> None:
        listener.should_exit = True

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    renewals = asyncio.create_task(follow_certificates(reception.tls, settings))
    compile_templates()
    gc.collect()
    gc.freeze()  # What is loaded by now lives for ever, so no collection need look at it.
    gc.set_threshold(50_000, 20, 100)  # A survey of a large fleet is that many objects, and none is garbage yet.
    host, port, *_ = bound.getsockname()
    log.info("the console is ready at %s, on %s port %d", public_url(settings, own.certname), host, port)
    try:
        await listener.serve([bound])
        await parts.background.finish()
    finally:
        renewals.cancel()
