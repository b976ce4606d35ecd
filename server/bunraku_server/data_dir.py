"""The server's data folder, with the database, the authority and the store that belong to it."""

import json
import socket
from typing import Self

from sqlalchemy import URL

from bunraku_ca import keys
from bunraku_ca.authority import Authority, authority_exists, create_authority
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.ssldir import SslDir
from bunraku_catalog.errors import BunrakuError
from bunraku_migrations.database import open_database
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.store import PuppetDB
from bunraku_server.settings import DataSettings, ServerSettings


class DataDir:
    """Only a server, which passes its own settings, makes what is missing. Others open what it last used."""

    def __init__(
        self,
        settings: DataSettings,
        authority: AuthoritySettings | None = None,
        store: StoreSettings | None = None,
        server: ServerSettings | None = None,
    ) -> None:
        self.path = settings.data_dir
        self.key_file = self.path / "ca/ca_key.pem"
        self._note_file = self.path / "server.json"
        note = self._read_note()
        if server is None and not note:
            raise BunrakuError(f"no server has run on {self.path}: check --data-dir, or start `bunraku server`")
        certname = (server and server.certname) or note.get("certname") or socket.getfqdn().lower()
        url = settings.database_url or (None if server else note["database_url"])
        self.ssl = SslDir(self.path / "ssl", certname)
        self.path.mkdir(0o750, parents=True, exist_ok=True)
        self.engine = open_database(
            url or URL.create("sqlite", database=str(self.path / "bunraku.db")).render_as_string()
        )
        authority = authority or AuthoritySettings()
        if not authority_exists(self.engine):
            # Starting afresh would forget every revocation, and give out old serials again.
            if server is None or self.ssl.ca_file.exists():
                raise BunrakuError(f"{self.path} belongs to a CA that is not in this database: check --database-url")
            create_authority(self.engine, self.key_file, certname, authority)
        self.authority = Authority(self.engine, self.key_file, authority)
        if server and note != (used := {"certname": certname, "database_url": url}):
            keys.write_file(self._note_file, json.dumps(used, indent=2) + "\n", 0o600)
        secret_key = self.authority.derive_key("bunraku exported secrets")
        self.pdb = PuppetDB(self.engine, store or StoreSettings(), secret_key=secret_key, producer=certname)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def _read_note(self) -> dict[str, str | None]:
        try:
            note = json.loads(self._note_file.read_bytes())
            return {"certname": note["certname"], "database_url": note["database_url"]}
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise BunrakuError(f"{self._note_file} is damaged: remove it, and the server writes it again") from None
