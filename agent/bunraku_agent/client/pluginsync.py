"""Making local copies of the modules' `lib` and `facts.d` folders."""

import os
import shutil
import stat
from pathlib import Path

from bunraku_agent.errors import Failure
from bunraku_agent.host.checksums import checksum_of
from bunraku_agent.host.disk import Permissions, replace_file
from bunraku_agent.log import Log
from bunraku_agent.providers.sources import Origin, Query, kind_of, walk

_QUERY = Query(follow_links=True, permissions=True, ignore=(".svn", "CVS", ".git", ".hg"))


def sync_plugins(server: Origin, data_dir: Path, log: Log) -> None:
    """An environment that the server does not have leaves the copies as they are."""
    for mount, folder in (("pluginfacts", data_dir / "facts.d"), ("plugins", data_dir / "lib")):
        if (listing := server.listing(f"puppet:///{mount}", _QUERY)) is None:
            return
        folder.mkdir(0o755, exist_ok=True)
        removed = fetched = 0
        for name in reversed(list(walk(str(folder), None))):
            kind = kind_of((folder / name).lstat())
            if name not in listing or listing[name].kind != kind:
                (shutil.rmtree if kind == "directory" else os.unlink)(folder / name)
                removed += 1
        for name, entry in sorted(listing.items()):
            path = folder / name
            if entry.kind == "directory":
                path.mkdir(0o755, parents=True, exist_ok=True)
            elif (wanted := entry.checksum) and entry.permissions:
                mode = 0o755 if entry.permissions.mode & 0o100 else 0o644
                if not path.exists() or checksum_of(str(path), wanted.kind) != wanted:

                    def check(staged: str, name: str = name) -> None:
                        if checksum_of(staged, _QUERY.checksum) != listing[name].checksum:
                            raise Failure(f"the plugin {name} changed on the server while it was fetched")

                    replace_file(str(path), server.content(entry.url), Permissions(mode), check)
                    fetched += 1
                elif stat.S_IMODE(path.stat().st_mode) != mode:
                    path.chmod(mode)
        log.info(f"Synced {mount}: {fetched} fetched, {removed} removed")
