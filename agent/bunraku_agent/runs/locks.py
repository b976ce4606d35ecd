"""One run at a time, and none while an administrator has disabled the agent."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bunraku_agent.host.disk import read_text, save_private, to_bytes
from bunraku_catalog.errors import BunrakuError

_NO_REASON = "no reason was given"


def disable(data_dir: Path, reason: str) -> str | None:
    """An agent that is disabled already keeps its reason, which is returned."""
    if (earlier := _reason(data_dir)) is None:
        save_private(data_dir / "disabled", to_bytes(reason), 0o644)
    return earlier


def enable(data_dir: Path) -> None:
    """Puppet's lock is never lifted here, since that would also start Puppet's agent if it is still installed."""
    (data_dir / "disabled").unlink(missing_ok=True)


def require_enabled(data_dir: Path, stock_lock: Path | None) -> None:
    if reason := _reason(data_dir):
        raise BunrakuError(f"the agent is disabled ({reason}). `bunraku agent --enable` allows runs again.")
    if stock_lock and (text := read_text(str(stock_lock))) is not None:
        raise BunrakuError(
            f"the agent is disabled by Puppet's lock ({_stock_reason(text)}). "
            f"`puppet agent --enable`, or deleting {stock_lock}, allows runs of both agents again."
        )


def _reason(data_dir: Path) -> str | None:
    text = read_text(str(data_dir / "disabled"))
    return None if text is None else text.strip() or _NO_REASON


def _stock_reason(text: str) -> str:
    try:
        return str(json.loads(text)["disabled_message"])
    except (ValueError, LookupError, TypeError):
        return _NO_REASON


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
