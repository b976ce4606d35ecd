"""All that the host has of a file, for `audit` and `bunraku resource`."""

import os
import stat
import time

from bunraku_agent.host.checksums import checksum_of
from bunraku_agent.host.disk import status_of
from bunraku_agent.providers.file import selinux
from bunraku_agent.providers.sources import Query, kind_of
from bunraku_catalog.wire import Json


def properties_of(path: str, query: Query, with_content: bool) -> dict[str, Json]:
    if (status := status_of(path, query.follow_links)) is None:
        return {"ensure": "absent"}
    kind = kind_of(status)
    found: dict[str, Json] = {
        "ensure": kind,
        "type": kind,
        "owner": status.st_uid,
        "group": status.st_gid,
        "mode": f"{stat.S_IMODE(status.st_mode):04o}",
        "ctime": _time(status.st_ctime),
        "mtime": _time(status.st_mtime),
    }
    if kind == "link":
        found["target"] = os.readlink(path)
    if kind == "file" and with_content:
        found["content"] = str(checksum_of(path, query.checksum))
    return found | (selinux.label_of(path) if selinux.enabled() else {})


def _time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %z", time.localtime(seconds))
