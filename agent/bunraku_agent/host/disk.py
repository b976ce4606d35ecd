"""Writing files so that a crash leaves the old content or the new, and never a part."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from bunraku_agent.errors import Failure

SELINUX_LABEL = "security.selinux"


class Permissions(NamedTuple):
    mode: int
    # -1 leaves the owner or group as the system makes it.
    uid: int = -1
    gid: int = -1

    @classmethod
    def of(cls, status: os.stat_result) -> "Permissions":
        return cls(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid)

    @classmethod
    def kept_from(cls, status: os.stat_result) -> "Permissions":
        """As much of a file's as this user may give to the file that replaces it."""
        if os.geteuid() == 0:
            return cls.of(status)
        return cls(stat.S_IMODE(status.st_mode), gid=status.st_gid if status.st_gid in os.getgroups() else -1)


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def status_of(path: str, follow: bool = False) -> os.stat_result | None:
    try:
        return os.stat(path, follow_symlinks=follow)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(path: str) -> str | None:
    """Bytes that are not UTF-8 survive a round trip through `to_bytes`."""
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None


def chunks_of(path: str) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(2**16):
            yield chunk


def require_folder(path: str) -> None:
    if not os.path.isdir(folder := os.path.dirname(path)):
        raise Failure(f"Cannot create {path}; parent directory {folder} does not exist")


@contextmanager
def staging(path: str, folder: str | None = None) -> Iterator[str]:
    """A hidden name beside `path`, which is gone again afterwards."""
    require_folder(path)
    name = f".{os.path.basename(path)[:48]}.{os.urandom(6).hex()}"
    staged = os.path.join(folder or os.path.dirname(path), name)
    try:
        yield staged
    except OSError as error:
        if error.filename == staged:
            error.filename = path
        raise
    finally:
        with suppress(FileNotFoundError, PermissionError):
            os.unlink(staged)


def replace_file(
    path: str,
    chunks: Iterable[bytes],
    permissions: Permissions,
    check: Callable[[str], None] | None = None,
    staging_folder: str | None = None,
) -> None:
    """`check` sees the finished file before it takes its place, and raises to prevent that."""
    with staging(path, staging_folder) as staged:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.writelines(chunks)
            file.flush()
            # The owner comes first, because changing it clears setuid.
            os.fchown(file.fileno(), permissions.uid, permissions.gid)
            os.fchmod(file.fileno(), permissions.mode)
            if os.path.exists("/sys/fs/selinux/enforce") and os.path.isfile(path):
                with suppress(OSError):  # Not every file system has labels.
                    os.setxattr(file.fileno(), SELINUX_LABEL, os.getxattr(path, SELINUX_LABEL))
            os.fsync(file.fileno())
        if check:
            check(staged)
        os.replace(staged, path)


def rewrite(path: str, data: bytes, new_mode: int = 0o644) -> None:
    """Gives a file that others share new content. It keeps its owner and mode, and a link to it stays a link."""
    path = os.path.realpath(path)
    status = status_of(path)
    try:
        replace_file(path, [data], Permissions.kept_from(status) if status else Permissions(new_mode))
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        # A file that is itself a mount point, as /etc/hosts is in a container, cannot be renamed over.
        with open(path, "r+b") as file:
            file.write(data)
            file.truncate()


def save_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    """For the agent's own files."""
    path.parent.mkdir(0o750, parents=True, exist_ok=True)
    replace_file(str(path), [data], Permissions(mode))
