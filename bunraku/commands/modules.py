"""`bunraku modules`: an environment's modules, and what they require of each other."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.commands.apply import add_modulepath
from bunraku.settings import add_settings, load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.settings import CompilerSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.validate.requirements import Requirements


def configure(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--environment", metavar="NAME", help="Default: the one around this folder, or production.")
    add_modulepath(where)
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    add_settings(parser, CompilerSettings, {"environmentpath", "basemodulepath"})
    parser.epilog = (
        "The exit status is 1 if a requirement is not met.\n\n"
        "example:\n  bunraku modules --environmentpath environments --environment production"
    )


def run(arguments: argparse.Namespace) -> int:
    from bunraku_compiler.analysis.fleet.enclosing_environment import environment_modules
    from bunraku_compiler.analysis.validate.requirements import Requirements
    from bunraku_compiler.layout import find_modules

    settings = load_settings(CompilerSettings, arguments)
    if missing := [folder for folder in arguments.modulepath if not folder.is_dir()]:
        raise BunrakuError(f"there is no folder {missing[0]}")
    if arguments.modulepath:
        folders = find_modules(map(str, (*arguments.modulepath, *settings.basemodulepath)))
    else:
        folders = environment_modules(Path.cwd(), settings, arguments.environment)
    found = Requirements(folders)
    rows = [_row(name, found) for name in sorted({*found.modules, *found.on})]
    if arguments.json:
        print(json.dumps({"modules": rows, "problems": [each._asdict() for each in found.problems]}, indent=2))
    else:
        _show(rows, [each.message for each in found.problems])
    return int(bool(found.problems))


def _row(name: str, found: "Requirements") -> dict[str, Json]:
    from bunraku_compiler.analysis.validate.requirements import intersection

    module, requirements = found.modules.get(name), found.on.get(name, [])
    return {
        "address": str(module.address if module else requirements[0].on),
        "version": str(module.version) if module and module.version else None,
        "folder": module and module.folder,
        "allowed": (str(intersection(requirements)) or "none") if requirements else None,
        "required_by": [{"module": str(each.by.address), "range": str(each.versions)} for each in requirements],
    }


def _show(rows: list[dict[str, Json]], problems: list[str]) -> None:
    from bunraku.commands.shared.tables import print_columns
    from bunraku_catalog.wording import counted, printable, some_of

    table = [("MODULE", "VERSION", "ALLOWED", "REQUIRED BY")]
    for row in rows:
        version = row["version"] or ("" if row["folder"] else "missing")
        needy = some_of([each["module"] for each in row["required_by"]], 3)
        table.append((row["address"], version, row["allowed"] or "", needy))
    print_columns(table)
    for problem in problems:
        print(printable(problem))
    print(f"{counted(sum(bool(row['folder']) for row in rows), 'module')}: {counted(len(problems), 'problem')}")
