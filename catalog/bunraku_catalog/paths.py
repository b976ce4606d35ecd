"""Paths as resources name them."""

import posixpath
from collections.abc import Iterator


def clean_path(path: str) -> str:
    return "/" + posixpath.normpath(path).lstrip("/") if path.startswith("/") else path


def ancestors(path: str) -> Iterator[str]:
    """The folders above a clean absolute path, nearest first."""
    while len(path) > 1 and "/" in path:
        yield (path := path.rpartition("/")[0] or "/")
