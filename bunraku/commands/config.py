"""`bunraku config print`: each setting's value, and where it came from."""

import argparse
import dataclasses
import json
import os
import re
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args

from bunraku.commands.shared.server_settings import server_settings
from bunraku.help import Formatter, flag_group
from bunraku.settings import (
    Setting,
    add_settings,
    all_settings,
    checked,
    given_settings,
    is_table,
    load_settings,
    spelled,
)
from bunraku_agent.settings import FactSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import printable
from bunraku_compiler.errors import did_you_mean
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.note import NOTE_FILE, Note

_AGENTS_OWN = [kind for kind in all_settings() if kind.__module__ == FactSettings.__module__]
_KINDS = {
    "server": [kind for kind in all_settings() if kind not in _AGENTS_OWN],
    "agent": [*_AGENTS_OWN, CompilerSettings],
}
_TYPES = {
    section: {field.name: get_args(field.type)[0] for kind in kinds for field in dataclasses.fields(kind)}
    for section, kinds in _KINDS.items()
}
# Both have these, each with a meaning and a type of its own.
_AMBIGUOUS = sorted(
    _TYPES["server"].keys() & _TYPES["agent"].keys() - {field.name for field in dataclasses.fields(CompilerSettings)}
)
_MASK = "***"
_SECRET_NAME = re.compile(r"password|passwd|passphrase|secret|token", re.IGNORECASE)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "examples:\n  bunraku config print\n  bunraku config print certname server --section agent"
    summary = "Print these settings, or all. A setting's own flag shows what it would give."
    action = parser.add_subparsers(dest="action", metavar="ACTION", required=True).add_parser(
        "print", help=summary, description=summary, epilog=parser.epilog, allow_abbrev=False, formatter_class=Formatter
    )
    action.add_argument("names", nargs="*", metavar="NAME", help="For one name, the value alone goes to stdout.")
    action.add_argument(
        "--section",
        choices=tuple(_KINDS),
        help="Whose settings. Default: the server's, unless only the agent is installed or has a NAME.",
    )
    action.add_argument("--json", action="store_true", help="Print JSON.")
    for name in _AMBIGUOUS:
        flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
        flag_group(action, "Settings that both have").add_argument(
            *flags, default=argparse.SUPPRESS, metavar="VALUE", help="As `server` or `agent` takes it."
        )
    for kind in dict.fromkeys(kind for kinds in _KINDS.values() for kind in kinds):
        own = {field.name for field in dataclasses.fields(kind)} - {*_AMBIGUOUS}
        add_settings(action, kind, own, "agent" if kind in _AGENTS_OWN else "")


def run(arguments: argparse.Namespace) -> int:
    names = [name.replace("-", "_") for name in arguments.names if name != "all"]
    flagged = [name for name in _TYPES["server"] | _TYPES["agent"] if name in arguments]
    section = arguments.section or _section_for([*names, *flagged])
    types = _TYPES[section]
    for name in (name for name in (*names, *flagged) if name not in types):
        raise BunrakuError(f"the {section} has no setting '{printable(name)}'.{did_you_mean(name, types)}")
    for name in (name for name in _AMBIGUOUS if name in arguments):
        setattr(arguments, name, checked(types[name], getattr(arguments, name), f"--{name.replace('_', '-')}"))
    arguments.command = section  # It chooses the file's table.
    settings = _settings(section, arguments)
    if section == "agent" and settings["certname"].value is None and "certname" in (names or types):
        settings["certname"] = Setting(_host_certname(arguments), "default")
    shown = {
        name: settings[name]._replace(value=_masked(name, settings[name].value)) for name in names or sorted(types)
    }
    if arguments.json:
        described = {name: each._asdict() | {"value": _as_json(each.value)} for name, each in shown.items()}
        print(json.dumps(described, indent=2))
    elif len(names) == 1:
        print(_as_text(shown[names[0]].value, types[names[0]]))
        print(f"# {section}: {_origin(shown[names[0]])}", file=sys.stderr)
    else:
        print(f"# The {section}'s settings", file=sys.stderr)
        for name, setting in shown.items():
            print(f"{name} = {_as_text(setting.value, types[name])}  # {_origin(setting)}")
    return 0


def _section_for(names: Sequence[str]) -> str:
    if any(name in _TYPES["agent"] and name not in _TYPES["server"] for name in names):
        return "agent"
    if any(name not in _TYPES["agent"] for name in names):
        return "server"
    return "server" if find_spec("fastapi") else "agent"


def _settings(section: str, arguments: argparse.Namespace) -> dict[str, Setting]:
    settings: dict[str, Setting] = {}
    for kind in _KINDS[section]:
        settings |= {name: Setting(value, "default") for name, value in vars(kind()).items()}
        settings |= given_settings(kind, arguments)
    if section == "server":
        return settings | _of_the_running_server(settings, arguments)
    if settings["ssldir"].value is None:
        settings["ssldir"] = Setting(settings["data_dir"].value / "ssl", "default")
    return settings


def _of_the_running_server(settings: dict[str, Setting], arguments: argparse.Namespace) -> dict[str, Setting]:
    folder: Path = settings["data_dir"].value
    if os.path.exists(folder) and not os.access(folder, os.X_OK):
        raise BunrakuError(f"you may not read what the server in {folder} runs with: run this as its user")
    running = server_settings(arguments, *_KINDS["server"])
    if note := Note.read(folder):
        for name in ("certname", "database_url"):
            if getattr(note, name) and settings[name].value is None:
                running.setdefault(name, Setting(getattr(note, name), "server", str(folder / NOTE_FILE)))
    return running


def _host_certname(arguments: argparse.Namespace) -> str:
    from bunraku_agent.facts import default_certname
    from bunraku_agent.log import Log

    return default_certname(load_settings(FactSettings, arguments), Log("warning"))


def _masked(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _MASK if _SECRET_NAME.search(key) else _masked(key, item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_masked(name, item) for item in value)
    if not isinstance(value, str):
        return value
    # People write passwords with @, / or ? unescaped, so all up to the last @ counts.
    if found := re.fullmatch(r"(.*?([\w+.-]+)://)(.*)(@.*)", value, re.DOTALL):
        start, scheme, credentials, rest = found.groups()
        user, has_password, password = credentials.partition(":")
        # Over HTTP a token may stand as the user, alone or before a password that means nothing.
        is_token = scheme.lower().startswith("http") and password in ("", "x-oauth-basic")
        if "?" in credentials:  # That @ may lie in a query, so any part may be secret.
            return f"{start}{_MASK}"
        if is_token:
            value = f"{start}{_MASK}{rest}"
        elif has_password:
            value = f"{start}{user}:{_MASK}{rest}"
    if name == "database_url":
        return re.sub(r"(?i)(password=)[^&]*", rf"\1{_MASK}", value)
    return re.sub(r"([?&][^=&]*=)[^&]*", rf"\1{_MASK}", value) if "://" in value else value


def _as_json(value: object) -> Json:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_as_json(item) for item in value]
    return value if isinstance(value, str | int | float | None) else spelled(value)


def _as_text(value: object, annotation: object) -> str:
    """As a flag would take it. A table is JSON."""
    if is_table(annotation):
        return json.dumps(_as_json(value))
    if isinstance(value, tuple) and value and isinstance(value[0], Path):
        return printable(os.pathsep.join(map(str, value)))
    return "" if value is None else printable(spelled(value))


def _origin(setting: Setting) -> str:
    return printable(f"{setting.source} {setting.where}".strip())
