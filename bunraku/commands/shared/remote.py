"""Chooses whether an admin command works on this host's data, or asks a server."""

import argparse
import dataclasses
from typing import TYPE_CHECKING

from bunraku.settings import all_settings, load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_server.settings import ClientSettings

if TYPE_CHECKING:
    from bunraku.commands.shared.client import Client

_OWN = [field.name for field in dataclasses.fields(ClientSettings)]


def remote_server(arguments: argparse.Namespace, *local_flags: str) -> "Client | None":
    """The server that `url` names. A flag that only works on this host wins over a `url` that is not a flag."""
    settings = load_settings(ClientSettings, arguments)
    flags = [name for name in _OWN if name in arguments]
    if not settings.url:
        if flags:
            raise BunrakuError(f"{_spelled(flags[0])} needs --url")
        return None
    local = [field.name for kind in all_settings() for field in dataclasses.fields(kind) if field.name not in _OWN]
    given = [name for name in (*local, *local_flags) if getattr(arguments, name, None) is not None]
    given = [
        name for name in given if name not in ("environment", "certname", "noop")
    ]  # Commands have their own of these.
    if not flags and {"data_dir", "environmentpath", *local_flags} & {*given}:
        return None
    if given:
        raise BunrakuError(f"{_spelled(given[0])} does not go with --url: the server uses its own settings and data")
    from bunraku.commands.shared.client import Client

    return Client(settings)


def _spelled(name: str) -> str:
    return f"--{name.replace('_', '-')}"
