"""The part of a backup that holds Puppet's vardir, if that lies in the data folder."""

import os
import shutil
import stat
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from bunraku_catalog.atomic import sync_folder
from bunraku_catalog.errors import BunrakuError
from bunraku_server.data.folder import RESTORED_FILE, SQLITE_FILE, SSL_FOLDER, DataDir
from bunraku_server.data.note import NOTE_FILE
from bunraku_server.data.puppet_folders import DEFAULT_VARDIR

_PREFIX = "vardir/"
_SERVERS_OWN = {
    "ca",
    SSL_FOLDER,
    "cache",
    NOTE_FILE,
    "unfinished",
    RESTORED_FILE,
    *(SQLITE_FILE + end for end in ("", "-wal", "-shm")),
}
# The database has the facts, and these files come and go while a backup is made.
_FACTS_CACHES = {("yaml", "facts"), ("server_data", "facts")}


class StrayMember(BunrakuError):
    pass


def outside_vardir(data: DataDir) -> str | None:
    """The server's vardir, if no backup has it."""
    return data.note.vardir if os.path.isabs(data.note.vardir or "") else None


def write_vardir(data: DataDir, archive: zipfile.ZipFile) -> None:
    """Each member is named by its path in the data folder. A symlink stays one."""
    vardir = data.path / (data.note.vardir or DEFAULT_VARDIR)
    if outside_vardir(data) or not vardir.is_dir():
        return
    for path in _walk(vardir, data.path):
        mode = path.lstat().st_mode
        member = zipfile.ZipInfo(_PREFIX + path.relative_to(data.path).as_posix())
        member.external_attr = mode << 16
        member.compress_type = zipfile.ZIP_DEFLATED
        if stat.S_ISREG(mode):
            with path.open("rb") as source, archive.open(member, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
        elif stat.S_ISLNK(mode):
            archive.writestr(member, os.fsencode(os.readlink(path)))
        elif stat.S_ISDIR(mode):
            archive.writestr(member, b"")


def _walk(path: Path, data_dir: Path) -> Iterator[Path]:
    if path != data_dir:
        if path.relative_to(data_dir).parts[0] in _SERVERS_OWN or path.parts[-2:] in _FACTS_CACHES:
            return
        yield path
    if path == data_dir or stat.S_ISDIR(path.lstat().st_mode):
        for child in sorted(path.iterdir()):
            yield from _walk(child, data_dir)


def restore_vardir(archive: zipfile.ZipFile, data_dir: Path) -> None:
    for member in archive.infolist():
        if not member.filename.startswith(_PREFIX):
            continue
        path, mode = _place(member.filename, data_dir), member.external_attr >> 16
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if stat.S_ISDIR(mode):
            path.mkdir(mode & 0o777 | 0o700, exist_ok=True)
        elif stat.S_ISLNK(mode):
            with archive.open(member) as source:
                path.symlink_to(os.fsdecode(source.read(4096)))
        else:
            handle = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode & 0o777)
            with open(handle, "wb") as target, archive.open(member) as source:
                shutil.copyfileobj(source, target)
                target.flush()
                os.fsync(handle)
        sync_folder(path.parent)


def _place(name: str, data_dir: Path) -> Path:
    parts = PurePosixPath(name).parts[1:]
    path = data_dir.resolve().joinpath(*parts)
    if not parts or parts[0] in _SERVERS_OWN or ".." in parts or path.resolve() != path:
        raise StrayMember(f"it holds the file {name!r:.200}, which no backup does")
    return path
