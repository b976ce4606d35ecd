"""Where the workers of one server keep catalogs for reuse."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bunraku_server.configuration import Configuration


@dataclass(frozen=True)
class ReuseFolder:
    folder: Path

    @classmethod
    def of(cls, configuration: Configuration) -> Self | None:
        if not configuration.server.catalog_cache:
            return None
        return cls(configuration.data.data_dir.absolute() / "cache/catalogs")

    def clear(self) -> None:
        for path in self.folder.glob("*"):
            path.unlink(missing_ok=True)
