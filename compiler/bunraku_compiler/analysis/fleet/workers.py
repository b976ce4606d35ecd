"""A pool of processes that end with the command, even if that is killed."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import parent_process


def worker_pool(size: int, prepare: Callable[[], object] | None = None) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(size, initializer=_start, initargs=(prepare,))


def _start(prepare: Callable[[], object] | None) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if prepare:
        prepare()


def _end_with_parent() -> None:
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
