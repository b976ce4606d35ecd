"""Where `bunraku deploy` puts code. An environment is a link to one of its releases, which never changes."""

import os
import re
from typing import NamedTuple

from bunraku_compiler.settings import CompilerSettings

# No environment can have this name.
RELEASES = ".releases"
RELEASE_NAME = re.compile(r"(\d+)-([0-9a-f]{40}|[0-9a-f]{64})")


class Release(NamedTuple):
    """One commit of an environment, with its modules."""

    home: str  # the environment's place on the environmentpath, by which code and catalogs know its files
    folder: str  # where they really are

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)

    @property
    def commit(self) -> str:
        return commit_of(self.name)

    @property
    def is_live(self) -> bool:
        return os.path.realpath(self.home) == self.folder

    def place(self, path: str) -> str:
        """Where this release has a path of the environment. Any other path stays as it is."""
        if path == self.home or path.startswith(f"{self.home}/"):
            return self.folder + path[len(self.home) :]
        return path


def reached_by_links(path: str, home: str) -> str | None:
    """For a path that symlinks lead into an environment, its part below that, whichever release is live."""
    if not path.startswith("/") or "\0" in path or (real := os.path.realpath(path)) == path:
        return None
    folder = os.path.realpath(home)
    above, name = os.path.split(folder)
    top = f"{re.escape(above)}/{RELEASE_NAME.pattern}" if RELEASE_NAME.fullmatch(name) else re.escape(folder)
    found = re.match(f"{top}(?![^/])", real)
    return real[found.end() :] if found else None


def commit_of(release_name: str) -> str:
    return release_name.partition("-")[2]


def home_of(settings: CompilerSettings, environment: str) -> str:
    """Deploys go to the first folder of the environmentpath."""
    return f"{settings.environmentpath[0].absolute()}/{environment}"


def releases_folder(settings: CompilerSettings, environment: str) -> str:
    return os.path.realpath(f"{settings.environmentpath[0]}/{RELEASES}/{environment}")


def named_release(settings: CompilerSettings, environment: str, name: str) -> Release:
    return Release(home_of(settings, environment), f"{releases_folder(settings, environment)}/{name}")


def live_release(settings: CompilerSettings, environment: str) -> Release | None:
    """None for an environment that something else has put there."""
    try:
        folder, name = os.path.split(os.readlink(home_of(settings, environment)))
    except (OSError, ValueError):
        return None
    if folder != f"{RELEASES}/{environment}" or not RELEASE_NAME.fullmatch(name):
        return None
    return named_release(settings, environment, name)


def release_of_commit(settings: CompilerSettings, environment: str, commit: str) -> Release | None:
    """The live one if it has that commit, or else the newest that is kept."""
    live = live_release(settings, environment)
    if live and live.commit == commit:
        return live
    try:
        names = set(os.listdir(releases_folder(settings, environment)))
    except (FileNotFoundError, NotADirectoryError):
        return None
    # A release is whole while it has its record.
    whole = [name for name in names if RELEASE_NAME.fullmatch(name) and f"{name}.json" in names]
    newest = max((name for name in whole if commit_of(name) == commit), default=None)
    return named_release(settings, environment, newest) if newest else None
