"""Lets a server ask for a run. The node keeps a request open, so it opens no port, and takes nothing but an `Order`."""

import json
import os
import random
import re
import signal
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple, NoReturn

from bunraku_agent.client.configuration import Address, Configuration
from bunraku_agent.client.connection import Connection, Rejected
from bunraku_agent.errors import Failure, describe
from bunraku_agent.log import Log
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json

# The listener wakes the daemon with it.
ORDER_SIGNAL = signal.SIGUSR2

_ROUTE = "/bunraku/v1/orders"
_PATIENCE = timedelta(seconds=90)
_LONGEST_PAUSE = 10
# After a refusal, as from Puppet Server, which has no such route.
_SECONDS_AFTER_REFUSAL = 600
_CONFLICT = 409


class Order(NamedTuple):
    """An ordinary run, perhaps as a dry run or in another environment."""

    job: str
    noop: bool
    environment: str | None

    @classmethod
    def of(cls, sent: Json) -> "Order":
        match sent:
            case {"job": str(job), "noop": bool(noop), "environment": None | str() as environment}:
                if re.fullmatch(r"[\w-]{1,100}", job, re.ASCII) and re.fullmatch(
                    r"\w{1,255}", environment or "_", re.ASCII
                ):
                    return cls(job, noop, environment)
        raise Failure("the server sent an order that cannot be read")

    def applied_to(self, configuration: Configuration) -> Configuration:
        """A node that is set to noop stays so."""
        agent = replace(configuration.agent, usecacheonfailure=False)
        if self.environment:
            agent = replace(agent, environment=self.environment, strict_environment_mode=True)
        run = replace(configuration.run, noop=configuration.run.noop or self.noop)
        return replace(configuration, agent=agent, run=run, options=replace(configuration.options, job_id=self.job))


def _connect(configuration: Configuration, server: Address, log: Log) -> Connection:
    waiting = replace(configuration, run=replace(configuration.run, http_timeout=_PATIENCE))
    return Connection(server, configuration.credentials.tls(True), waiting, log)


def tell_end(configuration: Configuration, job: str, problem: str | None, log: Log) -> None:
    """For a run that sends no report. After one, the server takes no notice."""
    progress = {"state": "failed", "detail": problem} if problem else {"state": "succeeded", "detail": "no report came"}
    for server in configuration.servers:
        try:
            with closing(_connect(configuration, server, log)) as connection:
                connection.require("PUT", f"{_ROUTE}/{configuration.certname}/{job}", json=progress, wait=False)
            return
        except (BunrakuError, OSError) as error:
            log.warning(f"Could not tell {server} that the run has ended: {describe(error)}")


class Listener:
    """A child of the daemon, since a process that forks its runs can have no thread. It accepts orders as they come."""

    def __init__(self, configuration: Configuration, log: Log) -> None:
        self._configuration = configuration
        self._log = log
        self._orders, writing = os.pipe()
        os.set_blocking(self._orders, False)
        self._unread = b""
        daemon = os.getpid()
        self.pid = os.fork() or self._be_the_listener(writing, daemon)
        os.close(writing)

    def take(self) -> list[Order]:
        """Those that have come since the last call."""
        try:
            self._unread += os.read(self._orders, 2**16)
        except BlockingIOError:
            return []
        *lines, self._unread = self._unread.split(b"\n")
        return [Order(*json.loads(line)) for line in lines]

    def close(self) -> list[Order]:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        last = self.take()
        os.close(self._orders)
        return last

    def has_ended(self) -> bool:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def _be_the_listener(self, writing: int, daemon: int) -> NoReturn:
        def die_with_the_daemon() -> None:
            while os.getppid() == daemon:
                time.sleep(1)
            os._exit(0)

        try:
            threading.Thread(target=die_with_the_daemon, daemon=True).start()
            self._listen(writing, daemon)
        finally:
            traceback.print_exc()
            os._exit(1)

    def _listen(self, writing: int, daemon: int) -> NoReturn:
        failures, last_problem = 0, None
        while True:
            servers = self._configuration.servers
            server, pause = servers[failures % len(servers)], min(2 ** min(failures, 8), _LONGEST_PAUSE)
            try:
                if self._configuration.credentials.certificate_file.exists():
                    with closing(_connect(self._configuration, server, self._log)) as connection:
                        for order in self._orders_from(connection):
                            failures, last_problem = failures % len(servers), None
                            if order:
                                os.write(writing, json.dumps(order).encode() + b"\n")
                                os.kill(daemon, ORDER_SIGNAL)
                else:
                    pause = 1  # A run will enrol the node.
            except (BunrakuError, OSError) as error:
                if isinstance(error, Rejected) and error.status < 500 and len(servers) == 1:
                    pause = _SECONDS_AFTER_REFUSAL
                if (problem := describe(error)) != last_problem:
                    self._log.info(f"Cannot wait for orders: {problem}")
                    self._log.lines.clear()
                failures, last_problem = failures + 1, problem
            time.sleep(random.uniform(pause / 2, pause))

    def _orders_from(self, connection: Connection) -> Iterator[Order | None]:
        """One for each reply. It ends when the server cuts a wait short, as one that is stopping does."""
        route = f"{_ROUTE}/{self._configuration.certname}"
        while True:
            asked = time.monotonic()
            response = connection.require("GET", route, params={"wait": "true"}, wait=False)
            order = Order.of(connection.json(response)) if response.content else None
            try:
                if order:
                    connection.require("PUT", f"{route}/{order.job}", json={"state": "running"}, wait=False)
            except Rejected as refusal:
                if refusal.status != _CONFLICT:
                    raise
                continue
            yield order
            if not order and time.monotonic() - asked < _LONGEST_PAUSE:
                return
