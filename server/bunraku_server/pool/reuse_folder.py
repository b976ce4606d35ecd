"""Where the workers of one server keep catalogs for reuse."""

import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class ReuseFolder:
    """The folder, and the key that encrypts its catalogs. The key is never stored."""

    folder: Path
    key: bytes = field(default_factory=lambda: os.urandom(32), repr=False)

    def clear(self) -> None:
        for path in self.folder.glob("*"):
            path.unlink(missing_ok=True)
