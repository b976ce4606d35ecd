"""Describes a file, or a tree of them, as agents expect."""

import errno
import os
import stat as modes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Literal, TypedDict

from bunraku_catalog.served import walk_tree
from bunraku_server.errors import BadRequest, HttpError, NotFound
from bunraku_server.files.checksums import ChecksumType, checksum
from bunraku_server.files.mounts import Fence, Found

_KINDS = {modes.S_IFREG: "file", modes.S_IFDIR: "directory", modes.S_IFLNK: "link"}
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)


@dataclass(frozen=True, kw_only=True)
class View:
    """How an agent asks for a file to be described."""

    links: Literal["manage", "follow"]
    checksum_type: ChecksumType
    own_permissions: bool


@dataclass(frozen=True, kw_only=True)
class Reach:
    """How much of a tree an agent asks for."""

    depth: int | None  # None: all the way down.
    ignore: Sequence[str]
    max_files: int


class Checksum(TypedDict):
    type: ChecksumType
    value: str | None


class FileMetadata(TypedDict):
    """A file, folder or link, as it goes to an agent."""

    path: str
    relative_path: str | None
    links: Literal["manage", "follow"]
    owner: int
    group: int
    mode: int
    checksum: Checksum
    type: str
    destination: str | None


def describe(found: Found, view: View, name: str) -> FileMetadata:
    for path in found.paths or filter(None, [found.stand_in]):
        if stat := _stat_of_root(path, view, found):
            return _entry(path, None, stat, view, found.fence)
    raise NotFound(f"Not Found: Could not find file_metadata {name}")


def describe_tree(found: Found, view: View, reach: Reach, name: str) -> list[FileMetadata]:
    entries: dict[str, FileMetadata] = {}
    for root in found.paths:
        for relative, stat in _walk(root, view, reach, found):
            if relative not in entries:
                entries[relative] = _entry(root, relative, stat, view, found.fence)
            if 0 < reach.max_files < len(entries) - 1:
                raise BadRequest(f"{name} holds more entries than the resource's max_files ({reach.max_files})")
    if entries:
        return list(entries.values())
    if found.stand_in:
        found.disk.will_read(found.stand_in, with_entries=True)
        return [_entry(found.stand_in, ".", os.stat(found.stand_in), view, found.fence)]
    raise NotFound(f"Not Found: Could not find file_metadatas {name}")


def open_content(found: Found, name: str) -> BinaryIO:
    for path in found.paths:
        found.fence.check(path)
        if stat := _stat(path, follow=True):
            if not modes.S_ISREG(stat.st_mode):
                raise BadRequest(f"{name} is not a plain file, so it has no content")
            return open(path, "rb")
    raise NotFound(f"Not Found: Could not find file_content {name}")


def _walk(root: str, view: View, reach: Reach, found: Found) -> Iterator[tuple[str, os.stat_result]]:
    def examine(child: os.DirEntry[str]) -> os.stat_result | None:
        path = child.path
        found.disk.will_read(path, with_entries=True)
        follow = view.links == "follow"
        if (follow and child.is_symlink()) or f"{path}/".startswith(found.fence.barred):
            found.fence.check(path)
        if not _is_utf8(child.name):
            raise HttpError(f"the name of {path} is not UTF-8, so it cannot be sent to an agent")
        stat = _stat(path, follow)
        if stat is None and child.is_symlink():
            # Left out, it would be purged from the node as if it had been removed on purpose.
            raise HttpError(f"{path} is a symlink to nothing, so it cannot be followed")
        return stat

    if not (top := _stat_of_root(root, view, found)):
        return
    yield ".", top
    for relative, stat, loops in walk_tree(root, top, reach.depth, reach.ignore, examine):
        if loops and relative.count("/") + 1 != reach.depth:
            raise HttpError(f"{root}/{relative} is a symlink to a folder that holds it, so following links never ends")
        yield relative, stat


def _is_utf8(name: str) -> bool:
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)


def _stat_of_root(path: str, view: View, found: Found) -> os.stat_result | None:
    found.disk.will_read(path, with_entries=True)  # A folder's checksum is the time at which its entries last changed.
    unfollowed = view.links == "manage" and os.path.islink(path)
    found.fence.check(os.path.dirname(path) if unfollowed else path)
    return _stat(path, follow=not unfollowed)


def _stat(path: str, follow: bool) -> os.stat_result | None:
    try:
        return os.stat(path, follow_symlinks=follow)
    except OSError as error:
        if error.errno in _ABSENT:
            return None
        raise


def _entry(root: str, relative: str | None, stat: os.stat_result, view: View, fence: Fence) -> FileMetadata:
    path = root if relative in (None, ".") else f"{root}/{relative}"
    if not (kind := _KINDS.get(modes.S_IFMT(stat.st_mode))):
        raise HttpError(f"{path} is not a file, a folder or a symlink, so it cannot be served")
    destination = os.readlink(path) if kind == "link" else None
    if destination and not _is_utf8(destination):
        raise HttpError(f"the target of {path} is not UTF-8, so it cannot be sent to an agent")
    checksum_type: ChecksumType = "ctime" if kind == "directory" else view.checksum_type
    value = None
    if kind != "link":
        value = checksum(checksum_type, path, stat)
    elif fence.admits(path) and os.path.isfile(path):
        value = checksum(checksum_type, path, os.stat(path))
    return {
        "path": root,
        "relative_path": relative,
        "links": view.links,
        "owner": stat.st_uid if view.own_permissions else os.geteuid(),
        "group": stat.st_gid if view.own_permissions else os.getegid(),
        "mode": modes.S_IMODE(stat.st_mode) if view.own_permissions else 0o644,
        "checksum": {"type": checksum_type, "value": value},
        "type": kind,
        "destination": destination,
    }
