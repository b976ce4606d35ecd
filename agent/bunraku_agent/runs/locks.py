"""One run at a time, and none while an administrator has disabled the agent."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bunraku_agent.host.disk import read_text, save_private, to_bytes
from bunraku_catalog.errors import BunrakuError


def disable(data_dir: Path, reason: str) -> None:
    save_private(data_dir / "disabled", to_bytes(reason), 0o644)


def enable(data_dir: Path) -> None:
    (data_dir / "disabled").unlink(missing_ok=True)


def require_enabled(data_dir: Path) -> None:
    if (reason := read_text(str(data_dir / "disabled"))) is not None:
        why = reason.strip() or "no reason was given"
        raise BunrakuError(f"the agent is disabled ({why}). `bunraku agent --enable` allows runs again.")


@contextmanager
def exclusive(path: Path, holder: str) -> Iterator[None]:
    """The kernel lets go of the lock when its process ends, so a crash never leaves one behind."""
    path.parent.mkdir(0o750, parents=True, exist_ok=True)
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+") as file:
        try:
            # Unlike flock's, this lock does not pass to a forked child.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise BunrakuError(f"{holder} is in progress: process {file.read().strip()} holds {path}") from None
        file.truncate()
        print(os.getpid(), file=file, flush=True)
        yield
