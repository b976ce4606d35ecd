"""A command on the server's host learns the server's settings from its data folder."""

import argparse
import dataclasses
import os
import pwd
import sys
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from bunraku.settings import Setting, checked, is_given, load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.running_settings import SETTINGS_FILE, read_running_settings
from bunraku_server.settings import DataSettings, ServerSettings, with_absolute_commands

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def adopt_server_settings(arguments: argparse.Namespace, *kinds: "type[DataclassInstance]") -> None:
    """Takes the server's value of each setting that no flag, variable or named settings file gives."""
    for name, setting in server_settings(arguments, *kinds).items():
        setattr(arguments, name, setting.value)


def server_settings(arguments: argparse.Namespace, *kinds: "type[DataclassInstance]") -> dict[str, Setting]:
    """Those that `adopt_server_settings` takes."""
    file = load_settings(DataSettings, arguments).data_dir / SETTINGS_FILE
    running = read_running_settings(file.parent)
    found = {}
    for field in (field for kind in kinds for field in dataclasses.fields(kind)):
        if field.name in running and not is_given(field.name, arguments):
            value = checked(get_args(field.type)[0], running[field.name], f"{file}: {field.name}")
            found[field.name] = Setting(value, "server", str(file))
    return found


def compile_as_the_server(arguments: argparse.Namespace) -> None:
    """Takes the server's code, language and classifier."""
    own = _what_runs(arguments)
    adopt_server_settings(arguments, CompilerSettings, ServerSettings)
    if os.geteuid() == 0 and _what_runs(arguments) != own:
        become_owner_of(load_settings(DataSettings, arguments).data_dir)


def _what_runs(arguments: argparse.Namespace) -> object:
    server = with_absolute_commands(load_settings(ServerSettings, arguments))
    return load_settings(CompilerSettings, arguments), server.external_nodes, server.trusted_external_command


def become_owner_of(folder: Path) -> None:
    """The owner can write those settings, so root must not run the programs that they name."""
    uid = folder.stat().st_uid
    if uid == 0:
        return
    try:
        owner = pwd.getpwuid(uid)
    except KeyError:
        raise BunrakuError(f"{folder} belongs to user {uid}, who has no account: run this as that user") from None
    print(f"Running as {owner.pw_name}, with the settings of the server in {folder}.", file=sys.stderr)
    os.initgroups(owner.pw_name, owner.pw_gid)
    os.setgid(owner.pw_gid)
    os.setuid(uid)
    os.environ["HOME"] = owner.pw_dir
    os.environ.pop("XDG_CACHE_HOME", None)
