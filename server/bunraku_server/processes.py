"""Ends the programs that the server started, with all that they started in turn."""

import contextlib
import os
import pickle
import signal
import threading
from typing import Any, BinaryIO

import psutil


def kill_tree(pid: int) -> None:
    root = psutil.Process(pid)
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def join_the_front() -> tuple[Any, BinaryIO]:
    """For a job's own process: gives its job, and the file for its answers. Its group is killed if the front goes."""
    lifeline, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # A site's Python may print.
    job = pickle.load(lifeline)

    def die_with_the_front() -> None:
        with contextlib.suppress(ConnectionError):
            os.read(lifeline.fileno(), 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=die_with_the_front, daemon=True).start()
    return job, answers
