"""Reads and rewrites the files that hold encrypted values."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bunraku_catalog.atomic import atomic_write
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.hiera.eyaml_format import TextError, to_text


def text_of(data: bytes, name: object) -> str:
    """In UTF-16 no value would be found, and the file would seem to have none."""
    if b"\0" in data:
        raise BunrakuError(f"{name} is not text in UTF-8. Save it in that encoding")
    return to_text(data)


@contextmanager
def faults_in(name: object) -> Iterator[None]:
    try:
        yield
    except TextError as error:
        raise BunrakuError(f"{name}:{error.line}: {error.message}") from None


def rewrite(path: Path, data: bytes) -> None:
    """All at once. The file keeps its mode and owner, and a symlink to it stays one."""
    path = path.resolve()
    old = path.stat() if path.exists() else None
    with atomic_write(path, stat.S_IMODE(old.st_mode) if old else 0o666 & ~_umask(), durable=True) as file:
        file.write(data)
        if old:
            with suppress(PermissionError):  # Only root may give a file away, but its group may still be kept.
                os.fchown(file.fileno(), old.st_uid if os.geteuid() == 0 else -1, old.st_gid)


def _umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
