"""The releases on this host's disk.

    ENVIRONMENT                          a link to the live release
    .releases/ENVIRONMENT/STAMP-COMMIT   a release, which is whole once STAMP-COMMIT.json is beside it
    .releases/ENVIRONMENT/removed        the stamp at which the environment was removed
    .releases/ENVIRONMENT/replaced-*     a folder that was in the link's place; it is never deleted

A stamp is a time in milliseconds, raised where need be above every stamp that is known. The higher one wins.
"""

import contextlib
import ctypes
import fcntl
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from bunraku_catalog.atomic import atomic_write, sync_folder
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.layout import ENVIRONMENT_NAME, LIVE
from bunraku_compiler.releases import RELEASE_NAME, RELEASES, commit_of, live_release
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.deploy.sharing import fingerprint

_LIBC = ctypes.CDLL(None, use_errno=True)
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
_REMOVED = "removed"


class Target(NamedTuple):
    """What an environment has been set to. Servers agree on this."""

    environment: str
    stamp: int
    release: str | None = None  # None: it was removed.
    branch: str | None = None
    source: str | None = None  # the identity of its repository

    @property
    def commit(self) -> str | None:
        return self.release and commit_of(self.release)


class Record(BaseModel):
    """What is known of one release."""

    environment: str
    name: str
    branch: str
    source: str
    fingerprint: str
    installed: list[str]  # the folders that hold the Puppetfile's modules
    faults: list[str]
    stamp: int = 0  # of when it last went live
    previous: str | None = None  # the release that a rollback goes to

    @property
    def commit(self) -> str:
        return commit_of(self.name)

    @property
    def target(self) -> Target:
        return Target(self.environment, self.stamp, self.name, self.branch, self.source)


class Releases:
    """Anyone may read them. Change them only inside `locked`."""

    def __init__(self, settings: CompilerSettings) -> None:
        if not settings.environmentpath:
            raise BunrakuError("give --environmentpath: the folder that holds `production` and the other environments")
        self._settings = settings
        self._top = settings.environmentpath[0].absolute()
        self.store = Path(os.path.realpath(self._top / RELEASES))

    @contextlib.contextmanager
    def locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        self._check_is_writable()
        self.store.mkdir(parents=True, exist_ok=True)
        with open(self.store / ".lock", "a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(lock, fcntl.LOCK_EX)
            self._drop_unfinished()
            try:
                yield
            finally:
                self._drop_unfinished()

    def folder(self, environment: str, name: str) -> Path:
        return self.store / environment / name

    def place_of(self, environment: str) -> Path:
        """Where it would really lie as a plain folder."""
        return self._top.resolve() / environment

    def environments(self) -> list[str]:
        return list(filter(ENVIRONMENT_NAME.fullmatch, LIVE.names(str(self.store))))

    def record(self, environment: str, name: str) -> Record | None:
        file = self.folder(environment, f"{name}.json")
        try:
            return Record.model_validate_json(file.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise BunrakuError(f"{file} is damaged: delete it, and deploy {environment} again") from None

    def kept(self, environment: str) -> list[Record]:
        """The one that was live last comes first."""
        records = (self.record(environment, name) for name in self._names(environment))
        return sorted(filter(None, records), key=lambda each: each.stamp, reverse=True)

    def live(self, environment: str) -> Record | None:
        release = live_release(self._settings, environment)
        return self.record(environment, release.name) if release else None

    def is_intact(self, record: Record) -> bool:
        return fingerprint(self.folder(record.environment, record.name)) == record.fingerprint

    def targets(self) -> dict[str, Target]:
        found = {}
        for environment in self.environments():
            if live := self.live(environment):
                found[environment] = live.target
            elif stamp := LIVE.read(str(self.folder(environment, _REMOVED))):
                found[environment] = Target(environment, int(stamp))
        return found

    def save(self, record: Record) -> None:
        """The release's files go to the disk first, as a power cut could leave them empty."""
        handle = os.open(self.store, os.O_RDONLY)
        try:
            _checked(_LIBC.syncfs(handle), self.store)
        finally:
            os.close(handle)
        self._write(self.folder(record.environment, f"{record.name}.json"), record.model_dump_json(indent=2))

    def activate(self, record: Record) -> Path | None:
        """Takes a record that has been saved. Gives the new place of a folder that was there before."""
        environment = record.environment
        home, link = self._top / environment, self.folder(environment, f"replaced-{record.stamp}")
        link.unlink(missing_ok=True)
        link.symlink_to(f"{RELEASES}/{environment}/{record.name}")
        is_folder = home.is_dir() and not home.is_symlink()
        if is_folder:
            _exchange(link, home)
        else:
            link.replace(home)
        sync_folder(self._top)
        self.folder(environment, _REMOVED).unlink(missing_ok=True)
        return link if is_folder else None

    def remove(self, environment: str, stamp: int) -> None:
        """A folder that something else put there stays."""
        (self.store / environment).mkdir(exist_ok=True)
        self._write(self.folder(environment, _REMOVED), str(stamp))
        if live_release(self._settings, environment):
            (self._top / environment).unlink()
        self.prune(environment, 0)

    def prune(self, environment: str, count: int, spared: Collection[str] = ()) -> None:
        """Keeps the live release, the one before it, and others up to `count`. `locked` deletes the files."""
        live = self.live(environment)
        first = (live.name, live.previous) if live else ()
        for record in sorted(self.kept(environment), key=lambda each: each.name not in first)[count:]:
            if record.name not in (*first, *spared):
                self.forget(record)

    def forget(self, record: Record) -> None:
        self.folder(record.environment, f"{record.name}.json").unlink()

    def _check_is_writable(self) -> None:
        nearest = next(each for each in (self._top, *self._top.parents) if os.path.exists(each))
        for path in (nearest, self.store, self.store / ".lock"):
            if os.path.exists(path) and not os.access(path, os.W_OK):
                raise BunrakuError(
                    f"this deploy runs as user {os.geteuid()}, who cannot write to {path}: "
                    f"{self._top} and all in it must belong to that user, and must not be mounted read-only"
                )

    def _names(self, environment: str) -> list[str]:
        return list(filter(RELEASE_NAME.fullmatch, LIVE.names(str(self.store / environment))))

    def _drop_unfinished(self) -> None:
        for environment in self.environments():
            live = live_release(self._settings, environment)
            for name in self._names(environment):
                if not self.folder(environment, f"{name}.json").exists() and not (live and live.name == name):
                    # What a killed deploy started may still be writing there. The next deploy tries again.
                    shutil.rmtree(self.folder(environment, name), ignore_errors=True)

    def _write(self, file: Path, text: str) -> None:
        with atomic_write(file, 0o644, durable=True) as draft:
            draft.write(text.encode())


def _exchange(link: Path, folder: Path) -> None:
    try:
        _checked(_LIBC.renameat2(_AT_FDCWD, bytes(link), _AT_FDCWD, bytes(folder), _RENAME_EXCHANGE), folder)
    except OSError as error:
        link.unlink()
        raise BunrakuError(
            f"{folder} is a folder, and cannot be swapped for a link ({error.strerror}): move it away, and deploy again"
        ) from None


def _checked(result: int, path: Path) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(path))
