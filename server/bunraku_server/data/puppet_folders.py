"""Where Puppet's vardir, ssldir and cadir are on bunraku's server."""

import os
import socket
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.note import NOTE_FILE, Note
from bunraku_server.settings import DataSettings, ServerSettings

DEFAULT_VARDIR = "vardir"


def for_server(compiler: CompilerSettings, data: DataSettings, server: ServerSettings) -> CompilerSettings:
    folder = data.data_dir.absolute()
    note = Note.read(folder)
    certname = server.certname or (note and note.certname) or socket.getfqdn().lower()
    return compiler.with_puppet_defaults(
        name="server",
        certname=certname,
        vardir=str(folder / DEFAULT_VARDIR),
        masterport=server.port,
        **_keys(compiler, folder),
    )


def for_preview(compiler: CompilerSettings, data: DataSettings) -> CompilerSettings:
    """What the server of this data folder would give, if there is one that this user may read."""
    folder = data.data_dir.absolute()
    compiler = compiler.with_puppet_defaults(**_keys(compiler, folder))
    note = Note.read(folder) if os.access(folder / NOTE_FILE, os.R_OK) else None
    if note is None:
        return compiler
    named = {"certname": note.certname} if note.certname else {}
    return compiler.with_puppet_defaults(vardir=str(folder / (note.vardir or DEFAULT_VARDIR)), **named)


def as_preview(server: CompilerSettings) -> CompilerSettings:
    """Without Puppet's setting `name`, modules get a copy of the vardir, and cannot add to the server's."""
    kept = {name: value for name, value in server.puppet_settings.items() if name != "name"}
    return replace(server, puppet_settings=kept, deploy_settle=timedelta(), deploy_wait=timedelta())


def noted_vardir(compiler: CompilerSettings, data: DataSettings) -> str:
    """A server's vardir, as its note has it."""
    from bunraku_compiler.puppet_settings import SettingValues

    folder = os.path.realpath(data.data_dir)
    vardir = Path(os.path.realpath(str(SettingValues(compiler).get("vardir"))))
    return str(vardir.relative_to(folder) if vardir.is_relative_to(folder) else vardir)


def _keys(compiler: CompilerSettings, folder: Path) -> dict[str, str]:
    """A site that kept Puppet's ssldir keeps its cadir too."""
    if compiler.puppet_settings.keys() & {"ssldir", "cadir"}:
        return {"ssldir": str(folder / "ssl")}
    return {"ssldir": str(folder / "ssl"), "cadir": str(folder / "ca"), "cacert": "$localcacert", "cacrl": "$hostcrl"}
