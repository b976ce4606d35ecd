"""settings.json, in the data folder: the settings that the server runs with, for an admin's commands to use too."""

import json
import os
from dataclasses import fields, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.configuration import Configuration
from bunraku_server.data.puppet_folders import for_server

SETTINGS_FILE = "settings.json"

# A command has its own cache and does not wait for deploys. The URL may hold a password.
_NOT_SHARED = ("cache_dir", "deploy_settle", "deploy_wait", "reporturl")


def write_running_settings(running: Configuration) -> None:
    from bunraku_ca import keys  # It is slow to load, and `compile` only reads.

    defaults = for_server(CompilerSettings(), running.data, running.server).puppet_settings
    own = {name: value for name, value in running.compiler.puppet_settings.items() if defaults.get(name) != value}
    parts = running.server, running.authority, replace(running.compiler, puppet_settings=own), running.store
    given = {
        field.name: value
        for part in parts
        for field in fields(part)
        if field.name not in _NOT_SHARED and (value := getattr(part, field.name)) != getattr(type(part)(), field.name)
    }
    given["cache_folder"] = running.compiler.cache_folder  # for a deploy to fill
    text = json.dumps(given, indent=2, default=_spelled) + "\n"
    file = running.data.data_dir / SETTINGS_FILE
    # A server must be able to start on a full disk.
    if not file.exists() or file.read_bytes() != text.encode():
        keys.write_file(file, text, 0o600)


def _spelled(value: object) -> str:
    return f"{value.total_seconds():f}s" if isinstance(value, timedelta) else str(value)


def read_running_settings(folder: Path) -> dict[str, Any]:
    """Those that differ from the defaults, as a settings file would spell them."""
    file = folder / SETTINGS_FILE
    if not os.path.exists(file):
        return {}
    try:
        stored = json.loads(file.read_bytes())
    except ValueError:
        stored = None
    if not isinstance(stored, dict):
        raise BunrakuError(f"{file} is damaged: restart the server, which writes it again")
    return stored
