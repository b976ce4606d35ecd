"""Replies about files, kept until something that they were read from changes."""

import contextlib
import threading
import time
from collections.abc import Hashable
from typing import NamedTuple

from starlette.responses import Response

from bunraku_compiler.watch import Watch, WatchedDisk

_MOST_BYTES = 32 * 2**20
_BYTES_OF_AN_ENTRY = 1000
# A new start makes room, and notices a write through a memory map that is still open, which makes no event.
_SECONDS_KEPT = 60


class KeptReply(NamedTuple):
    """A reply, with what the metrics and the log say of it."""

    response: Response
    route: object
    error: str | None = None


class Batch:
    """Replies that share one watch, and are dropped together."""

    def __init__(self) -> None:
        self.replies: dict[Hashable, KeptReply] = {}
        self.is_over = False
        self.ends = time.monotonic() + _SECONDS_KEPT
        self.watch: Watch | None = None
        with contextlib.suppress(OSError):  # Without one, nothing is kept.
            self.watch = Watch()
        self._bytes = 0

    def keep(self, key: Hashable, reply: KeptReply, size: int, read_from: WatchedDisk) -> None:
        size += _BYTES_OF_AN_ENTRY
        if read_from.is_watched and self._bytes + size <= _MOST_BYTES:
            self._bytes += size
            self.replies[key] = reply


class KeptReplies:
    """The event loop looks replies up, and the threads that read files add them."""

    def __init__(self) -> None:
        self._batch: Batch | None = None
        self._renewing = threading.Lock()

    def find(self, *keys: Hashable) -> KeptReply | None:
        """The reply under the first key that has one."""
        if (batch := self._batch) is None:
            return None
        # Taken first, so that any change which overtook its reading is in the queue by the time that is checked.
        reply = next(filter(None, map(batch.replies.get, keys)), None)
        if time.monotonic() > batch.ends or (batch.watch and batch.watch.has_changed()):
            batch.is_over = True
        return None if batch.is_over else reply

    def current(self) -> Batch:
        """Where to keep a reply that is about to be read. It may block, as the kernel is slow to end a watch."""
        with self._renewing:
            if self._batch is None or self._batch.is_over:
                self._batch = Batch()
            return self._batch

    def forget(self) -> None:
        if self._batch:
            self._batch.is_over = True
