"""mount: a mounted file system and its line in fstab."""

from bunraku_catalog.types.declaring import declare, mounts_above

SCHEMA = declare(
    "mount",
    "atboot blockdevice device dump ensure fstype options pass provider remounts target",
    named_by_path=True,
    refreshable=True,
    requires=mounts_above,
)
