"""Knows, without looking at them again, that the paths which were read are still as they were.

The kernel queues an inotify event before the call that made a change returns. So if the queue is empty, no change has
been completed since the paths were first watched. Whatever cannot be watched is never taken to be unchanged.
"""

import ctypes
import errno
import os
import select
import stat
import struct
import weakref
from pathlib import Path

from bunraku_compiler.layout import LIVE, Kind
from bunraku_compiler.releases import Release

_LIBC = ctypes.CDLL(None, use_errno=True)
# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE, IN_DELETE, IN_DELETE_SELF, IN_MOVE_SELF
_EVERY_CHANGE = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
_DONT_FOLLOW = 0x0200_0000
_EVENT = struct.Struct("iIII")  # the watch, the kind of change, a cookie, and the length of the name that follows
# Only this kernel changes these. Another host can change NFS, a program FUSE, and a rollback ZFS, all without an event.
_LOCAL_FILE_SYSTEMS = {
    0xEF53: "ext4",
    0x58465342: "xfs",
    0x9123683E: "btrfs",
    0x01021994: "tmpfs",
    0x794C7630: "overlay",
}
_MOST_WATCHES = 50_000
_MOST_PATH_TEXT = 16 * 2**20
_BYTES_OF_AN_ENTRY = 100
_MOST_LINKS = 40


class Watch:
    """A growing set of paths. Any thread may add to it, and one alone asks whether it has changed.

    It raises OSError for what it cannot watch.
    """

    def __init__(self) -> None:
        self._events = self._own(_checked(_LIBC.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)))
        self._poll = select.poll()
        self._poll.register(self._events, select.POLLIN)
        # A mount over a path makes no inotify event.
        self._poll.register(self._own(os.open("/proc/self/mounts", os.O_RDONLY)), select.POLLPRI)
        # The limit is shared with the user's other programs.
        self._most = min(int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 4, _MOST_WATCHES)
        self._watches: dict[str, int] = {}  # by real path
        self._names: set[tuple[int, bytes]] = set()  # the entries that matter, in folders that were only passed through
        self._whole: set[int] = set()  # the folders in which every entry matters
        self._real: dict[str, str | None] = {}
        self._path_text = 0
        self._changed = False
        self._start("/")

    def has_changed(self) -> bool:
        """Once true, it stays true."""
        while not self._changed and (ready := self._poll.poll(0)):
            self._changed = ready != [(self._events, select.POLLIN)] or self._matter(os.read(self._events, 2**16))
        return self._changed

    def add(self, path: str, *, with_entries: bool) -> None:
        """Call it before the path is read. It covers each folder and link on the way, and a path that is absent."""
        real = self._follow(path if os.path.isabs(path) else f"{os.getcwd()}/{path}", _MOST_LINKS)
        if real and with_entries:
            self._whole.add(self._watches[real])

    def _follow(self, path: str, links_left: int) -> str | None:
        """The real path, or None if there is nothing."""
        if path in self._real:
            return self._real[path]
        real: str | None = "/"
        for name in path.split("/"):
            if real and name not in ("", "."):
                real = os.path.dirname(real) if name == ".." else self._enter(real, name, links_left)
        self._remember(path, real)
        return real

    def _enter(self, folder: str, name: str, links_left: int) -> str | None:
        path = os.path.join(folder, name)
        if path in self._real:
            return self._real[path]
        self._make_room(name)
        self._names.add((self._watches[folder], os.fsencode(name)))
        real: str | None = path
        try:
            is_link = stat.S_ISLNK(os.lstat(path).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            real = None
        else:
            if not is_link:
                self._start(path)  # A file too: its folder hears nothing of a write through another hard link.
            elif links_left:
                real = self._follow(os.path.join(folder, os.readlink(path)), links_left - 1)
            else:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        self._remember(path, real)
        return real

    def _remember(self, path: str, real: str | None) -> None:
        self._make_room(path)
        self._real[path] = real

    def _make_room(self, text: str) -> None:
        self._path_text += len(text) + _BYTES_OF_AN_ENTRY
        if self._path_text > _MOST_PATH_TEXT or len(self._watches) >= self._most:
            raise OSError(errno.ENOSPC, "too many paths are watched")

    def _start(self, path: str) -> None:
        encoded, status = os.fsencode(path), (ctypes.c_ulong * 32)()
        _checked(_LIBC.statfs(encoded, status))
        if status[0] not in _LOCAL_FILE_SYSTEMS:
            raise OSError(errno.ENOTSUP, "its file system can change without an event")
        self._watches[path] = _checked(_LIBC.inotify_add_watch(self._events, encoded, _EVERY_CHANGE | _DONT_FOLLOW))

    def _matter(self, events: bytes) -> bool:
        """An event without a name is about a watched path itself, or says that the queue has overflowed."""
        end = 0
        while end < len(events):
            watch, _, _, length = _EVENT.unpack_from(events, end)
            end += _EVENT.size + length
            name = events[end - length : end].rstrip(b"\0")
            if not name or watch in self._whole or (watch, name) in self._names:
                return True
        return False

    def _own(self, descriptor: int) -> int:
        weakref.finalize(self, os.close, descriptor)
        return descriptor


class WatchedDisk:
    """The disk as one request reads it. `is_watched` stays true if the watch covers all that was read."""

    def __init__(self, watch: Watch | None, release: Release | None = None) -> None:
        self._watch = watch
        self.release = release

    def place(self, path: str) -> str:
        """With a release, the environment's files are read from there."""
        return self.release.place(path) if self.release else path

    @property
    def is_watched(self) -> bool:
        return self._watch is not None

    def will_read(self, path: str, *, with_entries: bool = False) -> None:
        if self._watch:
            try:
                self._watch.add(path, with_entries=with_entries)
            except (OSError, ValueError):  # The read itself still gives the answer, or the error.
                self._watch = None

    def kind(self, path: str) -> Kind | None:
        self.will_read(path := self.place(path))
        return LIVE.kind(path)

    def names(self, folder: str) -> tuple[str, ...]:
        self.will_read(folder := self.place(folder), with_entries=True)
        return LIVE.names(folder)

    def read(self, path: str) -> bytes | None:
        self.will_read(path := self.place(path))
        return LIVE.read(path)

    def resolve(self, path: str) -> str:
        self.will_read(path := self.place(path))
        return LIVE.resolve(path)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
