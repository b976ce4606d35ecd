"""filebucket, and keeping a copy of a file before it is replaced or removed."""

import os
import shutil
from pathlib import Path

from bunraku_agent.host.checksums import Checksum, checksum_of
from bunraku_agent.host.disk import Permissions, chunks_of, read_text, replace_file, rewrite, staging, to_bytes
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context, Passive
from bunraku_agent.providers.sources import walk
from bunraku_catalog.references import Reference


class Filebucket(Passive):
    def parse(self, given: Attributes) -> None:
        given.raw("name")
        self.remote = given.text("path") == "false"
        self.folder = None if self.remote else given.path("path")
        server, port = given.word("server"), given.integer("port", least=1)
        self.address = f"{server or ''}:{port or ''}" if server or port else None
        if self.address and not self.remote:
            self.say("warning", "'server' and 'port' have an effect only with `path => false`")


def back_up(path: str, backup: str, context: Context) -> list[str]:
    """`backup` is a suffix or names a filebucket. Returns a line for the log about each copy."""
    if backup.startswith("."):
        _copy(path, path + backup)
        return [f"Saved {path} as {path}{backup}"]
    declared = context.catalog.find(Reference("Filebucket", backup))
    bucket = context.provider_of(declared) if declared else None
    assert bucket is None or isinstance(bucket, Filebucket)
    lines = []
    for file in [path, *(f"{path}/{name}" for name in walk(path, None))]:
        if os.path.isfile(file) and not os.path.islink(file):
            if bucket and bucket.remote:
                checksum = context.sources.server.back_up(file, bucket.address)
            else:
                checksum = _store(file, Path((bucket and bucket.folder) or context.settings.data_dir / "clientbucket"))
            lines.append(f"Filebucketed {file} to {backup} with sum {checksum.value}")
    return lines


def _copy(path: str, copy: str) -> None:
    if os.path.isdir(path):
        shutil.copytree(path, copy, symlinks=True)
        return
    status = os.stat(path)
    with staging(copy) as staged:
        replace_file(staged, chunks_of(path), Permissions.kept_from(status))
        os.utime(staged, ns=(status.st_atime_ns, status.st_mtime_ns))
        os.replace(staged, copy)


def _store(path: str, bucket: Path) -> Checksum:
    """Laid out as Puppet's, so that `puppet filebucket --local` can restore from it."""
    checksum = checksum_of(path, "sha256")
    folder = bucket
    bucket.mkdir(0o750, parents=True, exist_ok=True)
    for name in [*checksum.value[:8], checksum.value]:
        (folder := folder / name).mkdir(0o750, exist_ok=True)
    if not (folder / "contents").exists():
        replace_file(str(folder / "contents"), chunks_of(path), Permissions(0o440))
    known = read_text(str(folder / "paths")) or ""
    if path not in known.splitlines():
        rewrite(str(folder / "paths"), to_bytes(f"{known}{path}\n"), 0o640)
    return checksum
