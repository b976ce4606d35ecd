"""`puppet:///` URLs, and the trees of files that they name. The server, the agent and `impact` all read them so."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bunraku_catalog.globs import name_matches

# The mounts whose first folder is a module's name, each with the folder of the module that it serves.
MODULE_MOUNTS = {"modules": "files", "scripts": "scripts", "tasks": "tasks"}


class PuppetUrl(NamedTuple):
    """`puppet://HOST/MOUNT/PATH`. Without a host, it means the agent's own server."""

    host: str
    mount: str
    path: str

    @classmethod
    def parse(cls, url: str) -> "PuppetUrl | None":
        if not url.startswith("puppet://"):
            return None
        host, _, rest = url.removeprefix("puppet://").partition("/")
        mount, _, path = rest.lstrip("/").partition("/")
        return cls(host, mount, path.lstrip("/"))

    @property
    def module(self) -> str | None:
        return (self.path.partition("/")[0] or None) if self.mount in MODULE_MOUNTS else None

    @property
    def path_in_module(self) -> str:
        """Such as `files/motd`, if it has a module."""
        return MODULE_MOUNTS[self.mount] + self.path.removeprefix(self.module or "")


class TreeEntry(NamedTuple):
    """A file, folder or link below the top of a walk."""

    relative: str
    status: os.stat_result
    loops: bool  # whether it is one of the folders that hold it. The walk does not enter it again


def walk_tree(
    top: str,
    top_status: os.stat_result,
    depth: int | None,
    ignore: Sequence[str],
    examine: Callable[[os.DirEntry[str]], os.stat_result | None],
) -> Iterator[TreeEntry]:
    """What lies below `top`, level by level and in order of name.

    `examine` gives an entry's status, and so decides whether a link is followed. With None, the entry is left out.
    """
    if not stat.S_ISDIR(top_status.st_mode) or depth == 0:
        return
    folders: deque[tuple[str, tuple[tuple[int, int], ...]]] = deque([("", (_identity(top_status),))])
    while folders:
        prefix, above = folders.popleft()
        with os.scandir(f"{top}/{prefix}".removesuffix("/") or "/") as listing:
            children = sorted(listing, key=lambda child: child.name)
        for child in children:
            if ignore and any(name_matches(child.name, pattern) for pattern in ignore):
                continue
            if (status := examine(child)) is None:
                continue
            is_folder = stat.S_ISDIR(status.st_mode)
            loops = is_folder and _identity(status) in above
            yield TreeEntry(prefix + child.name, status, loops)
            if is_folder and not loops and len(above) != depth:
                folders.append((f"{prefix}{child.name}/", (*above, _identity(status))))


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
