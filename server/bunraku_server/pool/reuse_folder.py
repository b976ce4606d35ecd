"""Where the workers of one server keep catalogs for reuse."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ReuseFolder:
    folder: Path

    def clear(self) -> None:
        for path in self.folder.glob("*"):
            path.unlink(missing_ok=True)
