"""Undoing a file."""

import os
import stat
from collections.abc import Collection
from typing import Any

from bunraku_agent.host.checksums import checksum_of
from bunraku_agent.host.disk import status_of
from bunraku_agent.providers.inverse import Inverse, Place, real_path
from bunraku_agent.providers.sources import kind_of
from bunraku_catalog.wire import Json


class FileInverse(Inverse):
    locating = ("path",)
    named_by_path = True

    def identity(self, provider: Any) -> tuple[str, ...]:
        return (provider.path,)

    def locator(self, provider: Any) -> dict[str, Json]:
        return {"path": provider.path}

    def removing(self, locator: dict[str, Json]) -> dict[str, Json]:
        return super().removing(locator) | {"backup": "puppet"}

    def exists(self, provider: Any, have: os.stat_result | None) -> bool:
        return have is not None or os.path.lexists(provider.path)

    def place(self, provider: Any) -> Place:
        return "file", real_path(provider.path)

    def state(self, provider: Any) -> dict[str, Json]:
        if (status := status_of(path := provider.path)) is None:
            return {}
        state = {"type": kind_of(status), "location": real_path(path), "mode": stat.S_IMODE(status.st_mode)}
        state |= {"owner": status.st_uid, "group": status.st_gid}
        if state["type"] == "file":
            state["content"] = checksum_of(path, "sha256").value
        return state | ({"target": os.readlink(path)} if state["type"] == "link" else {})

    def trees(self, provider: Any) -> list[str]:
        return [provider.path] if provider.force and not os.path.islink(provider.path) else []

    def rank(self, provider: Any) -> tuple[int, int]:
        return 4 if _is_directory(provider.path) else 2, -len(provider.path)

    def obstacle(self, provider: Any, going: Collection[Place], named: bool) -> str | None:
        if not _is_directory(folder := real_path(provider.path)):
            return None
        staying = (name for name in sorted(os.listdir(folder)) if ("file", os.path.join(folder, name)) not in going)
        return next((f"it is not empty: it holds {name}" for name in staying), None)


def _is_directory(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
