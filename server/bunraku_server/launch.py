"""The first moments of a server. This module is light, so that the workers load while the front does."""

import contextlib
import ctypes
import resource
import signal
import socket
import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from bunraku_catalog.errors import BunrakuError
from bunraku_server.configuration import Configuration, Sockets
from bunraku_server.data.puppet_folders import for_server
from bunraku_server.fronts.shares import workers_by_front
from bunraku_server.logs import start_logging
from bunraku_server.pool.process import WorkerProcess
from bunraku_server.pool.reuse_folder import ReuseFolder
from bunraku_server.settings import with_absolute_commands

_OPEN_FILES = 65536
_M_ARENA_MAX = -8


def launch(read_settings: Callable[[], Configuration]) -> None:
    """Serves until SIGTERM or SIGINT."""
    signal.signal(signal.SIGHUP, lambda *_: None)  # Until the front is ready for it.

    def configure() -> Configuration:
        given = read_settings()
        _check(given)
        compiler = for_server(given.compiler, given.data, given.server)
        return replace(given, compiler=compiler, server=with_absolute_commands(given.server))

    configuration = configure()
    settings = configuration.server
    prepare_process(configuration)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with contextlib.ExitStack() as stack:
        own_workers, *others = workers_by_front(settings)
        console_address = settings.console_bind or settings.bind
        sockets = Sockets(
            _listen(settings.bind, settings.port),
            None if settings.pdb_port is None else _listen(settings.bind, settings.pdb_port),
            None if settings.pdb_plain_port is None else _listen("127.0.0.1", settings.pdb_plain_port),
            None if settings.console_port is None else _listen(console_address, settings.console_port),
        )
        workers = start_workers(configuration, own_workers, stack)

        from bunraku_server.front import lead

        lead(configuration, configure, sockets, workers, others)


def prepare_process(configuration: Configuration) -> None:
    start_logging(configuration.server)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))  # Each agent holds a connection.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)  # glibc would give each thread a heap, and each would keep what it once needed.


def start_workers(configuration: Configuration, count: int, stack: contextlib.ExitStack) -> list[WorkerProcess]:
    workers = []
    for _ in range(count):
        workers.append(WorkerProcess(configuration.server, configuration.compiler, ReuseFolder.of(configuration)))
        stack.callback(workers[-1].kill)
    return workers


def _check(configuration: Configuration) -> None:
    if not configuration.compiler.environmentpath:
        raise BunrakuError("give --environmentpath: the folder that holds `production` and the other environments")
    for name in ("workers", "fronts", "max_connections"):
        if getattr(configuration.server, name) == 0:
            raise BunrakuError(f"{name} must be 1 or more")
    # The store's other spans are lifetimes, for which 0 is for ever.
    spans = vars(configuration.server) | vars(configuration.authority)
    spans |= {name: getattr(configuration.store, name) for name in ("query_timeout", "default_runinterval")}
    for name, value in spans.items():
        if value == timedelta(0) and name not in ("expiry_warning", "bucket_ttl", "audit_ttl"):
            raise BunrakuError(f"{name} must be longer than 0")


def _listen(address: str, port: int) -> socket.socket:
    """Clients that come before the server is ready wait in the backlog."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family, backlog=2048, dualstack_ipv6=address == "::")
    except (OSError, OverflowError, ValueError) as error:
        raise BunrakuError(f"cannot listen on {address} port {port}: {error}") from None
