"""Reports that wait for a processor. A thread of its own hands them over, so that no agent ever waits."""

import logging
import queue
import threading
from collections.abc import Callable

from bunraku_catalog.errors import BunrakuError

log = logging.getLogger(__name__)

_MOST_BYTES = 64 * 2**20
_SECONDS_TO_DRAIN = 5


class Backlog:
    """`deliver` raises BunrakuError for a report that was not taken. `count` hears `sent`, `failed` or `dropped`."""

    def __init__(
        self, receiver: str, deliver: Callable[[bytes], None], count: Callable[[str], None] = lambda _: None
    ) -> None:
        self._receiver, self._deliver, self._count = receiver, deliver, count
        self._waiting: queue.SimpleQueue[tuple[str, bytes] | None] = queue.SimpleQueue()
        self._bytes = 0
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name=receiver, daemon=True)
        self._thread.start()

    def offer(self, certname: str, report: bytes) -> None:
        with self._lock:
            if fits := self._bytes < _MOST_BYTES:
                self._bytes += len(report)
                self._waiting.put((certname, report))
        if not fits:
            self._lost(certname, "dropped", "too many are waiting for it")

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join(_SECONDS_TO_DRAIN)
        if self._thread.is_alive():
            log.warning("%d reports had not reached %s when the server stopped", self._waiting.qsize(), self._receiver)

    def _run(self) -> None:
        while item := self._waiting.get():
            certname, report = item
            try:
                self._deliver(report)
            except (BunrakuError, OSError) as error:
                self._lost(certname, "failed", str(error))
            except Exception:  # The thread must go on, or every later report would be lost too.
                log.exception("a bug stopped a report on its way to %s", self._receiver)
                self._count("failed")
            else:
                self._count("sent")
            with self._lock:
                self._bytes -= len(report)

    def _lost(self, certname: str, outcome: str, cause: str) -> None:
        self._count(outcome)
        log.error("a report of %s did not reach %s: %s", certname, self._receiver, cause)
