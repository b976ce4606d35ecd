"""The folders in which comparisons stage branches. A front holds a lock on each, which ends with the front."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bunraku_compiler.settings import CompilerSettings
from bunraku_server.deploy.releases import Releases


class Scratch:
    """They lie beside the releases, under a name that no environment can have."""

    def __init__(self, settings: CompilerSettings) -> None:
        self._top = Releases(settings).store / ".impact"

    @contextlib.contextmanager
    def folder(self) -> Iterator[Path]:
        """After this, `sweep` deletes it."""
        self._top.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as held:
            with _locked(self._top, fcntl.LOCK_EX):
                folder = Path(tempfile.mkdtemp(dir=self._top))
                held.enter_context(_locked(folder, fcntl.LOCK_EX))
            yield folder

    def sweep(self) -> None:
        """Deletes those that nobody holds."""
        if not self._top.is_dir():
            return
        with _locked(self._top, fcntl.LOCK_EX):  # None of those that are listed is still waiting for its lock.
            folders = list(self._top.iterdir())
        for folder in folders:
            with (
                contextlib.suppress(BlockingIOError, FileNotFoundError),
                _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB),
            ):
                # What was killed may still be writing there. The next sweep tries again.
                shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(handle, how)
        yield
    finally:
        os.close(handle)
