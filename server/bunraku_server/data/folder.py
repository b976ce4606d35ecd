"""The server's data folder, with the database, the authority and the store that belong to it."""

import contextlib
import fcntl
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from bunraku_ca import keys, names
from bunraku_ca.authority import Authority, authority_exists, create_authority
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.ssldir import SslDir
from bunraku_catalog.atomic import sync_folder
from bunraku_catalog.errors import BunrakuError
from bunraku_migrations.database import open_database, place_of, sqlite_url
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.store import PuppetDB
from bunraku_server.data.note import NOTE_FILE, Note
from bunraku_server.files.bucket import Bucket
from bunraku_server.settings import DataSettings, ServerSettings

KEY_FILE, SQLITE_FILE, SSL_FOLDER = "ca/ca_key.pem", "bunraku.db", "ssl"
EXPORTS_PURPOSE = "bunraku exported secrets"
# It is there while the folder is being filled, and so stays if that is killed.
_UNFINISHED_FILE = "unfinished"
# It is there from a restore until a server has started on the restored data.
RESTORED_FILE = "restored"


class DataDir:
    """Only a server, which passes its own settings, makes what is missing. Others open what it last used."""

    def __init__(
        self,
        settings: DataSettings,
        authority: AuthoritySettings | None = None,
        store: StoreSettings | None = None,
        server: ServerSettings | None = None,
        *,
        alone: bool = False,
        vardir: str | None = None,
    ) -> None:
        self.path = settings.data_dir
        self.key_file = self.path / KEY_FILE
        if server is None and not (self.path / NOTE_FILE).exists():
            raise BunrakuError(
                f"no server has run on {self.path}: check --data-dir. To make a new CA there, start `bunraku server`; "
                "to take over Puppet's, run `bunraku ca import`"
            )
        if server and server.certname:
            names.check_certname(server.certname)  # Before the folder is made.
        with contextlib.ExitStack() as stack:
            stack.enter_context(holding(self.path, alone=alone))
            self.note = note = Note.read(self.path) or Note(None, None)
            certname = (server and server.certname) or note.certname or socket.getfqdn().lower()
            url = settings.database_url or (None if server else note.database_url)
            if (self.path / RESTORED_FILE).exists():
                _check_is_restored(self.path, note, url)
            self.ssl = SslDir(self.path / SSL_FOLDER, certname)
            self.engine = open_database(database_of(self.path, url))
            stack.callback(self.engine.dispose)
            self.authority = self._open_authority(authority or AuthoritySettings(), may_create=server is not None)
            if server and note != (used := Note(certname, url, vardir)):
                used.write(self.path)
            if server:
                (self.path / RESTORED_FILE).unlink(missing_ok=True)
            secret_key = self.authority.derive_key(EXPORTS_PURPOSE)
            self.pdb = PuppetDB(self.engine, store or StoreSettings(), secret_key=secret_key, producer=certname)
            self.bucket = Bucket(self.engine)
            self._opened = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def _open_authority(self, settings: AuthoritySettings, may_create: bool) -> Authority:
        if not authority_exists(self.engine):
            # Starting afresh would forget every revocation, and give out old serials again.
            if not may_create or self.ssl.ca_file.exists():
                raise BunrakuError(
                    f"{self.path} belongs to a CA that is not in this database: check --database-url, "
                    "or move the data there with `bunraku migrate`"
                )
            create_authority(self.engine, self.key_file, self.ssl.certname, settings)
        return Authority(self.engine, self.key_file, settings)


def _check_is_restored(folder: Path, note: Note, url: str | None) -> None:
    """A service may get its URL from a file that `restore` did not read. The old database has the same CA."""
    restored, named = (place_of(database_of(folder, each)) for each in (note.database_url, url))
    if named != restored:
        raise BunrakuError(
            f"the backup was restored to {restored}, but database_url gives {named}. Correct that, as in "
            "/etc/bunraku/server.env, or move the data with `bunraku migrate`. "
            f"To use that database in place of the restored one, remove {folder / RESTORED_FILE}"
        )


def database_of(folder: Path, url: str | None) -> str:
    return url or sqlite_url(folder / SQLITE_FILE)


@contextlib.contextmanager
def holding(folder: Path, *, alone: bool) -> Iterator[None]:
    """Makes the folder, and locks it. What fills or empties it does so `alone`; all others share it."""
    folder.mkdir(0o750, parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(handle, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            user = "a server or another command: stop it" if alone else "an import, a restore or a migration: wait"
            raise BunrakuError(f"{folder} is in use by {user} first") from None
        if (folder / _UNFINISHED_FILE).exists():
            raise BunrakuError(
                f"`restore` or `ca import` was killed while it filled {folder}: empty that folder, and run it again"
            )
        yield
    finally:
        os.close(handle)


@contextlib.contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Holds an empty folder. A failure leaves it empty, and after a kill nothing opens it."""
    with holding(folder, alone=True):
        if (folder / NOTE_FILE).exists():
            raise BunrakuError(f"{folder} is not empty, and already has a CA: move it away, or give another --data-dir")
        # Empty folders may be there, such as lost+found or a mount point.
        before, mark = set(folder.rglob("*")), folder / _UNFINISHED_FILE
        if any(path.is_symlink() or not path.is_dir() for path in before):
            raise BunrakuError(f"{folder} is not empty: move it away, or give another --data-dir")
        keys.write_file(mark, "")
        try:
            yield
            hand_over(folder)
        except BaseException:
            for path in sorted(set(folder.rglob("*")) - before - {mark}, reverse=True):
                path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
            mark.unlink()
            raise
        mark.unlink()
        sync_folder(folder)


def hand_over(folder: Path) -> None:
    """Gives what root wrote to the folder's owner, who runs the server."""
    owner = folder.stat()
    if os.geteuid() != 0 or owner.st_uid == 0:
        return
    for _, folders, files, parent in os.fwalk(folder):
        for name in (*folders, *files):
            # The owner could have linked a file of root's here.
            if name in folders or os.lstat(name, dir_fd=parent).st_nlink == 1:
                os.chown(name, owner.st_uid, owner.st_gid, dir_fd=parent, follow_symlinks=False)
