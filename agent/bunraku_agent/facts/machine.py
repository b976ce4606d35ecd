"""Reading a host's files for facts, and the units that Facter writes."""

import os
from typing import TypeAlias

from bunraku_catalog.wire import Json

Facts: TypeAlias = dict[str, Json]


class Machine:
    """The files of this host, or of a copy of one below `root`."""

    def __init__(self, root: str = "") -> None:
        self.root = root

    def read(self, path: str) -> str:
        """Empty for a file that is missing, or that this user may not read: many facts are not on every host."""
        try:
            with open(self.root + path, encoding="utf-8", errors="replace") as file:
                return file.read().strip()
        except OSError:
            return ""

    def exists(self, path: str) -> bool:
        return os.path.exists(self.root + path)

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.root + folder))
        except OSError:
            return []

    def dmi(self, name: str) -> str:
        return self.read(f"/sys/class/dmi/id/{name}")


def present(facts: Facts) -> Facts:
    """Less the entries that have no value."""
    return {name: value for name, value in facts.items() if value not in (None, "", {}, [])}


def sized(name: str, count: int) -> Facts:
    return {name: _readable(count), f"{name}_bytes": count}


def _readable(count: int) -> str:
    if count < 1024:
        return f"{count} bytes"
    for power, unit in enumerate(("KiB", "MiB", "GiB", "TiB", "PiB", "EiB"), 1):  # noqa: B007
        if (hundredths := int(100 * count / 1024**power + 0.5)) < 102400:
            break
    return f"{hundredths / 100:.2f} {unit}"
