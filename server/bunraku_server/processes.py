"""Ends a program that the server started, with all that it started in turn."""

import contextlib

import psutil


def kill_tree(pid: int) -> None:
    root = psutil.Process(pid)
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
