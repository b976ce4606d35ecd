"""Writing files so that a crash leaves the old content or the new, and never a part."""

import errno
import os
import stat
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from bunraku_agent.errors import Failure

SELINUX_LABEL = "security.selinux"
_ACL = "system.posix_acl_access"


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


def initial_mode(path: str, most: int) -> int:
    """The mode that the kernel gives a new file that asks for `most`. The folder's default ACL replaces the umask."""
    try:
        acl = os.getxattr(os.path.dirname(path), "system.posix_acl_default")
    except OSError:
        return most & ~0o022
    rights: dict[int, int] = {tag: bits for tag, bits, _ in struct.iter_unpack("<HHI", acl[4:])}
    owner, group, mask, other = 0x01, 0x04, 0x10, 0x20  # The tags in linux/posix_acl.h.
    return most & (rights[owner] << 6 | rights.get(mask, rights[group]) << 3 | rights[other])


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
    """Gives a file that others share new content. It keeps its owner, mode and ACL, and links to it stay links."""
    path = os.path.realpath(path)
    if (status := status_of(path)) is None:
        replace_file(path, [data], Permissions(new_mode))
    elif status.st_nlink > 1:
        _overwrite(path, data)
    else:
        try:
            replace_file(path, [data], Permissions.kept_from(status), lambda staged: _copy_acl(path, staged))
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            # A file that is itself a mount point, as /etc/hosts is in a container, cannot be renamed over.
            _overwrite(path, data)


def _overwrite(path: str, data: bytes) -> None:
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()


def _copy_acl(original: str, copy: str) -> None:
    """Also where the original has none, and the copy has taken one from its folder."""
    try:
        acl = os.getxattr(original, _ACL)
    except OSError:
        with suppress(OSError):
            os.removexattr(copy, _ACL)
    else:
        os.setxattr(copy, _ACL, acl)


def save_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    """For the agent's own files."""
    path.parent.mkdir(0o750, parents=True, exist_ok=True)
    replace_file(str(path), [data], Permissions(mode))
