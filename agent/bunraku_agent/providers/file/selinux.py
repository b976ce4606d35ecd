"""The SELinux label of a file."""

import errno
import os
from functools import cache
from typing import Any

from bunraku_agent.host.disk import SELINUX_LABEL

PARTS = ("seluser", "selrole", "seltype", "selrange")


@cache
def enabled() -> bool:
    return os.path.exists("/sys/fs/selinux/enforce")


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
