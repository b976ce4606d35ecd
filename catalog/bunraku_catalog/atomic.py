"""Writes a file so that a reader finds either the whole of it or what was there before."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(
    path: Path, mode: int = 0o600, *, durable: bool, replace: bool = True, draft_folder: Path | None = None
) -> Iterator[BinaryIO]:
    """Gives a hidden draft to write to, which takes the name `path` if the block ends well.

    A `durable` file is on disk by then. Without `replace`, a file that is already there raises FileExistsError.
    """
    draft = (draft_folder or path.parent) / f".{path.name[:48]}-{os.urandom(6).hex()}"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            yield file
            file.flush()
            os.fchmod(file.fileno(), mode)
            if durable:
                os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    except OSError as error:
        if error.filename not in (None, draft, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Puts the names in it on disk."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
