"""What a server starts with: its settings, and the sockets that it listens on."""

import socket
from dataclasses import dataclass

from bunraku_ca.settings import AuthoritySettings
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.settings import StoreSettings
from bunraku_server.settings import DataSettings, ServerSettings


@dataclass(frozen=True)
class Configuration:
    """All the settings of a server."""

    server: ServerSettings
    data: DataSettings
    authority: AuthoritySettings
    compiler: CompilerSettings
    store: StoreSettings


@dataclass(frozen=True)
class Sockets:
    main: socket.socket
    pdb: socket.socket | None
    pdb_plain: socket.socket | None
    console: socket.socket | None = None  # Only the first front has it, to hand to the console's process.
