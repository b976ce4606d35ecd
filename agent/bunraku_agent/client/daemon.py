"""Running again and again. Each run is a process of its own, so that none can leak into the next."""

import os
import random
import re
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from typing import NoReturn

from bunraku_agent.client.configuration import Configuration
from bunraku_agent.client.orders import ORDER_SIGNAL, Listener, Order, tell_end
from bunraku_agent.client.run import run_once
from bunraku_agent.errors import describe
from bunraku_agent.log import Log
from bunraku_agent.runs import locks
from bunraku_agent.runs.destinations import open_log
from bunraku_catalog.errors import BunrakuError

_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGCHLD, ORDER_SIGNAL}
# Between telling a run that is overdue to stop, and killing it.
_GRACE = 60


def serve(configuration: Configuration, reload: Callable[[], Configuration]) -> int:
    settings, log = configuration.agent, open_log(configuration.run, "agent")
    limit = settings.runinterval if settings.splaylimit is None else settings.splaylimit
    delay = random.uniform(0, limit.total_seconds()) if settings.splay else 0
    signal.pthread_sigmask(signal.SIG_UNBLOCK if settings.onetime else signal.SIG_BLOCK, _SIGNALS)
    if delay:
        log.notice(f"Waiting {delay:.0f} seconds before the first run, for splay")
    if settings.onetime:
        time.sleep(delay)
        return run_once(configuration)
    with locks.exclusive(configuration.run.data_dir / "daemon.lock", "another daemon"):
        _tell_systemd_ready()
        Daemon(configuration, reload, log, time.monotonic() + delay).loop()
    return 0


def _tell_systemd_ready() -> None:
    """systemd holds back a reload until then. The variable is removed, as the programs of a run must not use it."""
    if address := os.environ.pop("NOTIFY_SOCKET", ""):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.sendto(b"READY=1", re.sub(r"\A@", "\0", address))


class Daemon:
    """Starts a run at each interval, and answers signals between and during runs."""

    def __init__(self, configuration: Configuration, reload: Callable[[], Configuration], log: Log, due: float) -> None:
        self._configuration, self._reload, self._log = configuration, reload, log
        self._due = due
        self._child: int | None = None
        self._deadline = float("inf")
        self._told_to_stop = False
        self._listener: Listener | None = None
        self._orders: list[Order] = []

    def loop(self) -> None:
        self._log.notice(f"Started the agent, with a run every {self._configuration.agent.runinterval}")
        self._listen()
        try:
            self._loop()
        finally:
            self._stop_listening()
        for order in self._orders:
            tell_end(self._configuration, order.job, "the agent was stopped before this run", self._log)

    def _loop(self) -> None:
        while True:
            self._log.lines.clear()
            self._take_orders()
            if self._child is None and self._orders:
                order = self._orders.pop(0)
                self._log.notice(f"The server has asked for a run, in the job {order.job}")
                self._start_run(order.applied_to(self._configuration))
            elif self._child is None and time.monotonic() >= self._due:
                self._due = time.monotonic() + self._configuration.agent.runinterval.total_seconds()
                self._start_run(self._configuration)
            elif self._child and time.monotonic() >= self._deadline:
                self._end_overdue_run(self._child)
            wait = (self._deadline if self._child else self._due) - time.monotonic()
            received = signal.sigtimedwait(_SIGNALS, min(max(wait, 0), 3600))
            number = received and received.si_signo
            if number in (signal.SIGTERM, signal.SIGINT):
                # A run may be what is restarting this service, and may be in the middle of installing a package.
                self._log.notice("Stopping." + (" The run in progress will finish." if self._child else ""))
                return
            if number == signal.SIGHUP:
                self._reread_settings()
            if number in (signal.SIGHUP, signal.SIGUSR1):
                self._due = time.monotonic()
            if self._child and os.waitpid(self._child, os.WNOHANG)[0]:
                self._child = None

    def _listen(self) -> None:
        self._stop_listening()
        if self._configuration.agent.accept_runs:
            self._listener = Listener(self._configuration, self._log)

    def _stop_listening(self) -> None:
        if self._listener:
            self._orders += self._listener.close()
            self._listener = None

    def _take_orders(self) -> None:
        if self._listener:
            self._orders += self._listener.take()
            if self._listener.has_ended():
                self._log.warning("The process that waits for orders has ended, and is started again")
                time.sleep(1)
                self._listen()

    def _reread_settings(self) -> None:
        try:
            configuration = self._reload()
            self._configuration, self._log = configuration, open_log(configuration.run, "agent")
            self._log.notice("Reread the settings")
            self._listen()
        except (BunrakuError, OSError) as error:
            self._log.error(f"Keeping the old settings: {describe(error)}")

    def _start_run(self, configuration: Configuration) -> None:
        settings, now = configuration.agent, time.monotonic()
        self._deadline, self._told_to_stop = now + (settings.runtimeout.total_seconds() or float("inf")), False
        self._child = os.fork() or self._be_the_run(configuration)

    def _be_the_run(self, configuration: Configuration) -> NoReturn:
        status = 1
        try:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            # `pkill -HUP bunraku` reaches the run too. Unlike SIG_IGN, a handler does not pass to its programs.
            for number in (signal.SIGHUP, signal.SIGUSR1):
                signal.signal(number, lambda *_: None)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            status = run_once(configuration)
        except (BunrakuError, OSError) as error:
            self._log.error(describe(error))
        finally:
            # A fork must never return into the daemon's loop, not even with a bug.
            if sys.exception():
                traceback.print_exc()
            os._exit(status)

    def _end_overdue_run(self, child: int) -> None:
        self._log.error(f"Ending the run, which has passed runtimeout ({self._configuration.agent.runtimeout})")
        os.kill(child, signal.SIGKILL if self._told_to_stop else signal.SIGTERM)
        self._deadline, self._told_to_stop = time.monotonic() + _GRACE, True
