"""server.json, in the data folder."""

import json
from pathlib import Path
from typing import NamedTuple, Self

from bunraku_catalog.errors import BunrakuError

NOTE_FILE = "server.json"


class Note(NamedTuple):
    """What the server last ran with, so that an admin's command needs only the folder."""

    certname: str | None
    database_url: str | None
    vardir: str | None = None  # relative to the data folder, if it lies there

    @classmethod
    def parse(cls, text: bytes) -> Self:
        stored = json.loads(text)
        if not isinstance(stored, dict) or not {"certname", "database_url"} <= stored.keys():
            raise ValueError("not a note")
        if not all(isinstance(stored.get(key), str | None) for key in cls._fields):
            raise ValueError("not a note")
        return cls(*map(stored.get, cls._fields))

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls.parse((folder / NOTE_FILE).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise BunrakuError(f"{folder / NOTE_FILE} is damaged: remove it, and the server writes it again") from None

    def write(self, folder: Path) -> None:
        from bunraku_ca import keys  # It is slow to load, and `compile` only reads.

        keys.write_file(folder / NOTE_FILE, json.dumps(self._asdict(), indent=2) + "\n", 0o600)
