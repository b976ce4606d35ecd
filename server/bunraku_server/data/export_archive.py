"""Reads what `puppet db export` writes: a tar file of PuppetDB's commands. No member is ever written to disk."""

import gzip
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_pdb.errors import CommandError
from bunraku_pdb.store import PuppetDB

_METADATA = "puppetdb-bak/export-metadata.json"
_MEMBER = re.compile(r"puppetdb-bak/(\w+)/[^/]+\.json")
COMMANDS = {
    "facts": "replace facts",
    "catalogs": "replace catalog",
    "reports": "store report",
    "catalog_inputs": "replace catalog inputs",
    "configure_expiration": "configure expiration",
}
_LONGEST_HEADER = 2**16


@dataclass
class Imported:
    """What an import stored, and what it refused."""

    stored: Counter[str] = field(default_factory=Counter)  # by folder
    taken: datetime = field(default_factory=lambda: datetime.now(UTC))
    refused: list[tuple[str, str]] = field(default_factory=list)  # each member, and why


class _BoundedHeader(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_BoundedHeader":
        """tarfile reads a long name, or a list of attributes, into memory whatever size it claims."""
        header = super().frombuf(buf, encoding, errors)
        if not header.isfile() and header.size > _LONGEST_HEADER:
            raise tarfile.ReadError("a header is too large")
        return header


def import_archive(
    file: Path, pdb: PuppetDB, progress: Callable[[str, int, int], None], folders: Collection[str] = COMMANDS
) -> Imported:
    """A member that cannot be stored does not stop the others. Newer data stays, and a second import adds nothing."""
    imported, versions, size = Imported(), None, file.stat().st_size
    with file.open("rb") as raw, _worded_damage(file, imported):
        if not raw.seekable():
            raise BunrakuError(f"{file} is a pipe: save the export in a file first")
        for name, content in _members(raw):
            progress(file.name, raw.tell(), size)
            if versions is None:
                versions, imported.taken = _metadata(file, name, content)
            elif not (member := _MEMBER.fullmatch(name)) or member[1] not in COMMANDS:
                imported.refused.append((name, "no export holds such a file"))
            elif member[1] in folders:
                try:
                    _submit(pdb, COMMANDS[member[1]], versions, content)
                    imported.stored[member[1]] += 1
                except CommandError as error:
                    imported.refused.append((name, str(error)))
    if not imported.stored and not imported.refused:
        raise BunrakuError(
            f"{file} holds no node. PuppetDB 7 writes such an export, without a word, while it has a deactivated node: "
            "delete those there first"
        )
    return imported


@contextmanager
def _worded_damage(file: Path, imported: Imported) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        before = f". The {count} files before that point were stored" if (count := imported.stored.total()) else ""
        raise BunrakuError(f"{file} is not a whole .tar.gz from `puppet db export`: {error}{before}") from None


def _members(raw: IO[bytes]) -> Iterator[tuple[str, IO[bytes] | None]]:
    with gzip.open(raw) as plain, tarfile.open(fileobj=plain, mode="r:", tarinfo=_BoundedHeader) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined] # It would keep a header for each report.
            if not member.isdir():
                yield member.name.removeprefix("./"), archive.extractfile(member) if member.isfile() else None
        # tarfile takes a damaged header for the end. gzip's checksum tells them apart.
        while plain.read(2**20):
            pass


def _metadata(file: Path, name: str, content: IO[bytes] | None) -> tuple[dict[str, Json], datetime]:
    """The version of each command, and the export's time."""
    try:
        if name == _METADATA:
            stated = _payload(content, _LONGEST_HEADER)
            return dict(stated["command_versions"]), datetime.fromisoformat(stated["timestamp"]).astimezone(UTC)
    except (CommandError, KeyError, TypeError, ValueError):
        pass
    raise BunrakuError(f"{file} is not from `puppet db export`: it does not start with a readable {_METADATA}")


def _submit(pdb: PuppetDB, command: str, versions: dict[str, Json], content: IO[bytes] | None) -> None:
    pdb.submit(command, versions.get(command.replace(" ", "_"), 0), _payload(content, pdb.settings.max_command_size))


def _payload(content: IO[bytes] | None, limit: int) -> Json:
    if content is None:
        raise CommandError("it is not a plain file")
    if len(text := content.read(limit + 1)) > limit:
        raise CommandError(f"it is larger than max_command_size ({limit} bytes)")
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise CommandError(f"it is not JSON, at line {error.lineno}") from None
