"""Settings come from flags, then BUNRAKU_* variables, then one TOML file.

Each component declares its own as a frozen dataclass, whose fields are `Annotated[type, "help"]`. A third
item, as in `Annotated[type, "help", "Subject"]`, is the heading under which that field and those after it are listed,
in `--help` and in the manual.
"""

import argparse
import dataclasses
import os
import re
from collections.abc import Collection, Iterator
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from bunraku.help import flag_group
from bunraku_catalog.errors import BunrakuError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")

DEFAULT_FILE = Path("/etc/bunraku/bunraku.toml")
_MODULES = tuple(f"bunraku_{name}.settings" for name in ("server", "ca", "pdb", "compiler", "agent"))
# A table of the file holds what is true for these commands only.
SECTIONS = {
    "agent": "agent apply facts resource ledger".split(),
    "server": [
        *"server deploy ca query node console token audit import backup restore migrate".split(),
        *"report failures run rollout compile validate lookup impact modules".split(),
    ],
}
_SHORT_FLAGS = {"environment": ["-E"], "logdest": ["-l"]}
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
_BYTES = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def fields_by_subject(kind: "type[DataclassInstance]") -> Iterator[tuple[str, "dataclasses.Field[Any]"]]:
    """Each field, with the subject that it or the nearest field above it names."""
    subject = "Options"
    for field in dataclasses.fields(kind):
        if named := get_args(field.type)[2:]:
            subject = named[0]
        yield subject, field


def add_settings(
    parser: argparse.ArgumentParser, kind: "type[DataclassInstance]", only: Collection[str] = (), whose: str = ""
) -> None:
    """Gives the parser a flag for each of the settings, or for those in `only`. `whose` goes into their headings."""
    if parser.get_default("config") is None:
        parser.add_argument("--config", metavar="FILE", default="", help=f"The settings file. Default: {DEFAULT_FILE}.")
    for subject, field in fields_by_subject(kind):
        annotation, summary = get_args(field.type)[:2]
        if (only and field.name not in only) or is_table(annotation):
            continue
        short = _SHORT_FLAGS.get(field.name, ())
        flags = dict.fromkeys([*short, f"--{field.name.replace('_', '-')}", f"--{field.name}"])
        options: dict[str, Any] = {"dest": field.name, "default": argparse.SUPPRESS}
        if bool in (annotation, *get_args(annotation)):
            options["action"] = argparse.BooleanOptionalAction
        else:
            options |= {"type": flag_type(annotation), "metavar": metavar(annotation)}
            if annotation == tuple[str, ...]:
                options["action"] = "extend"
        if field.default not in (None, (), "", False, dataclasses.MISSING):
            summary += f" Default: {spelled(field.default)}."
        heading = f"{subject} ({whose})" if whose else subject
        flag_group(parser, heading).add_argument(*flags, help=summary.replace("%", "%%"), **options)


class Setting(NamedTuple):
    """A setting's value, and where it came from."""

    value: Any
    source: Literal["flag", "variable", "file", "server", "default"]
    where: str = ""


def load_settings(kind: type[Settings], arguments: argparse.Namespace) -> Settings:
    given = given_settings(kind, arguments)
    for field in dataclasses.fields(kind):
        is_required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
        if is_required and field.name not in given:
            raise BunrakuError(f"give --{field.name.replace('_', '-')}, or set BUNRAKU_{field.name.upper()}")
    return kind(**{name: setting.value for name, setting in given.items()})


def given_settings(kind: "type[DataclassInstance]", arguments: argparse.Namespace) -> dict[str, Setting]:
    """Those that a flag, a variable or the file has."""
    file, stored, tables = _read_file(arguments)
    given = {}
    for field in dataclasses.fields(kind):
        name = field.name
        annotation, variable = get_args(field.type)[0], f"BUNRAKU_{name.upper()}"
        if hasattr(arguments, name):
            value = getattr(arguments, name)
            flag = f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
            given[name] = Setting(tuple(value) if isinstance(value, list) else value, "flag", flag)
        elif variable in os.environ:
            given[name] = Setting(checked(annotation, os.environ[variable], variable), "variable", variable)
        elif name in stored:
            where = f"{file} [{tables[name]}]" if name in tables else str(file)
            given[name] = Setting(checked(annotation, stored[name], f"{file}: {name}"), "file", where)
    return given


def is_given(name: str, arguments: argparse.Namespace) -> bool:
    """Whether a flag, a variable or a settings file that the user named has this setting."""
    if hasattr(arguments, name) or f"BUNRAKU_{name.upper()}" in os.environ:
        return True
    return bool(_named_file(arguments)) and name in _read_file(arguments)[1]


def all_settings() -> Iterator["type[DataclassInstance]"]:
    for module in map(import_module, _MODULES):
        for name, kind in vars(module).items():
            if name.endswith("Settings") and kind.__module__ == module.__name__:
                yield kind


def _named_file(arguments: argparse.Namespace) -> str | None:
    return arguments.config or os.environ.get("BUNRAKU_CONFIG")


def _read_file(arguments: argparse.Namespace) -> tuple[Path, dict[str, Any], dict[str, str]]:
    """The file, its values for this command, and the table of each that is in one."""
    named = _named_file(arguments)
    file = Path(named or DEFAULT_FILE)
    if not named and not file.exists():
        return file, {}, {}
    import tomllib

    try:
        stored = tomllib.loads(file.read_text("utf-8-sig"))
    except ValueError as error:
        raise BunrakuError(f"{file} is not TOML in UTF-8: {error}") from None
    sections = {name: stored.pop(name) for name in SECTIONS if isinstance(stored.get(name), dict)}
    known = {field.name for kind in all_settings() for field in dataclasses.fields(kind)}
    for name in [*stored, *(name for section in sections.values() for name in section)]:
        if name not in known:
            from difflib import get_close_matches

            hint = "".join(f" Did you mean '{close}'?" for close in get_close_matches(name, known, 1))
            raise BunrakuError(f"{file}: there is no setting '{name}'.{hint}")
    tables: dict[str, str] = {}
    for name, section in sections.items():
        if arguments.command in SECTIONS[name]:
            stored |= section
            tables |= dict.fromkeys(section, name)
    return file, stored, tables


def is_table(annotation: Any) -> bool:
    """Tables, and lists of them, can be set in the file only."""
    return get_origin(annotation) is dict or any(map(is_table, get_args(annotation)))


def checked(annotation: Any, given: object, origin: str) -> Any:
    try:
        return _convert(annotation, given)
    except ValueError as error:
        raise BunrakuError(f"{origin}: {error}") from None


def flag_type(annotation: Any) -> Any:
    def convert(text: str) -> Any:
        try:
            return _convert(annotation, text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _convert(annotation: Any, given: object) -> Any:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return _convert(next(each for each in inner if each is not NoneType), given)
    if origin is tuple:
        if isinstance(given, str):
            given = [part.strip() for part in given.split(os.pathsep if inner[0] is Path else ",") if part.strip()]
        if not isinstance(given, list):
            raise ValueError("expected a list")
        return tuple(_convert(inner[0], item) for item in given)
    if origin is dict:
        if not isinstance(given, dict):
            raise ValueError("expected a table")
        return {key: item if inner[1] is Any else _convert(inner[1], item) for key, item in given.items()}
    if isinstance(given, list | dict):
        raise ValueError("expected a single value")
    text = str(given).lower() if isinstance(given, bool) else str(given)
    if origin is Literal:
        return _choose({str(choice): choice for choice in inner}, text)
    if annotation is bool:
        return _choose(_TRUTH, text.lower())
    if annotation is timedelta:
        return timedelta(seconds=_quantity(text, _SECONDS, "a duration, such as 90s, 30m, 12h or 7d"))
    if annotation is int:
        number = _quantity(text, _BYTES, "a whole number, or a size such as 64KiB or 16MiB")
        if number != int(number):
            raise ValueError(f"'{text}' is not a whole number")
        return int(number)
    if annotation is float:
        return _quantity(text, {"": 1}, "a number")
    return Path(text).expanduser().absolute() if annotation is Path else text


def _choose(choices: dict[str, Any], text: str) -> Any:
    if text not in choices:
        raise ValueError(f"'{text}' is not one of {', '.join(choices)}")
    return choices[text]


def _quantity(text: str, units: dict[str, Any], expected: str) -> float:
    found = re.fullmatch(r"\s*(\d{1,11}(?:\.\d+)?)\s*([A-Za-z]*)\s*", text)
    if not found or found[2] not in units:
        raise ValueError(f"'{text}' is not {expected}")
    return float(float(found[1]) * units[found[2]])


def metavar(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(map(str, get_args(annotation)))
    if get_origin(annotation) is tuple:
        return "DIRS" if get_args(annotation)[0] is Path else "A,B"
    if get_args(annotation):
        return metavar(get_args(annotation)[0])
    return {Path: "PATH", int: "N", float: "N", timedelta: "TIME"}.get(annotation, "TEXT")


def spelled(default: object) -> str:
    """A default as a user would write it."""
    if isinstance(default, timedelta):
        seconds = default.total_seconds()
        unit = next((unit for unit in "ydhm" if seconds and not seconds % _SECONDS[unit]), "s")
        return f"{seconds / _SECONDS[unit]:.15g}{unit}"
    if isinstance(default, bool):
        return str(default).lower()
    if isinstance(default, int) and default >= 2**16 and not default % 2**10:
        unit = next(unit for unit in reversed(_BYTES) if not default % _BYTES[unit])
        return f"{default // _BYTES[unit]}{unit}"
    return ",".join(map(str, default)) if isinstance(default, tuple) else str(default)
