"""The SELinux label of a file."""

import errno
import os
from functools import cache
from typing import Any

from bunraku_agent.host.disk import SELINUX_LABEL, read_text
from bunraku_agent.host.mounts import parse_mounts
from bunraku_catalog.paths import ancestors

PARTS = ("seluser", "selrole", "seltype", "selrange")
_LABELLED = ("btrfs", "ext2", "ext3", "ext4", "gfs", "gfs2", "jfs", "tmpfs", "xfs", "zfs")


@cache
def enabled() -> bool:
    return os.path.exists("/sys/fs/selinux/enforce")


def takes_labels(path: str) -> bool:
    """Others, such as vfat and NFS, show one label for all their files, which cannot be changed."""
    kinds = {mount.path: mount.kind for mount in parse_mounts(read_text("/proc/mounts") or "")}
    real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return next((kinds[each] for each in (real, *ancestors(real)) if each in kinds), None) in _LABELLED


def _parts(label: bytes) -> dict[str, str]:
    return dict(zip(PARTS, label.rstrip(b"\0").decode().split(":", 3), strict=False))


def label_of(path: str) -> dict[str, str]:
    """Empty where the file system has no labels."""
    try:
        return _parts(os.getxattr(path, SELINUX_LABEL, follow_symlinks=False))
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.ENODATA):
            raise
        return {}


def relabel(path: str, wanted: dict[str, str]) -> None:
    if (label := label_of(path)) and label != label | wanted:
        os.setxattr(path, SELINUX_LABEL, ":".join((label | wanted).values()).encode() + b"\0", follow_symlinks=False)


@cache
def _library() -> Any:
    import ctypes

    return ctypes.CDLL("libselinux.so.1")


def default_label(path: str, mode: int) -> dict[str, str]:
    """What the policy gives a path. Empty if it says nothing."""
    import ctypes

    label = ctypes.c_char_p()
    if _library().matchpathcon(os.fsencode(path), mode, ctypes.byref(label)) != 0:
        return {}
    parts = _parts(label.value or b"")
    _library().freecon(label)
    return parts
