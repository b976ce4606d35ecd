"""`bunraku apply`."""

import argparse
import os
import sys
from pathlib import Path

from bunraku.settings import add_settings, load_settings
from bunraku_agent.settings import FactSettings, RunSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings


def add_verbosity(parser: argparse.ArgumentParser) -> None:
    for flags, level in ((("-v", "--verbose"), "info"), (("-d", "--debug"), "debug")):
        parser.add_argument(
            *flags,
            dest="log_level",
            action="store_const",
            const=level,
            default=argparse.SUPPRESS,
            help=f"The same as --log-level {level}.",
        )


def add_modulepath(parser: argparse.ArgumentParser) -> None:
    def folders(text: str) -> tuple[Path, ...]:
        return tuple(Path(folder).expanduser().absolute() for folder in text.split(os.pathsep) if folder)

    parser.add_argument("--modulepath", metavar="DIRS", type=folders, default=(), help="Folders of modules.")


def configure(parser: argparse.ArgumentParser) -> None:
    code = parser.add_mutually_exclusive_group(required=True)
    code.add_argument("manifest", nargs="?", help="A manifest, a folder of them, or - for standard input.")
    code.add_argument("-e", "--execute", metavar="CODE", help="Apply this code.")
    add_modulepath(parser)
    parser.add_argument("--environment", default="production", help="The value of $environment.")
    parser.add_argument("-t", "--test", action="store_true", help="--verbose, --show_diff and --detailed-exitcodes.")
    add_verbosity(parser)
    add_settings(parser, RunSettings)
    add_settings(parser, FactSettings)
    compiling = {"basemodulepath", "hiera_config", "puppet_version", "allow_append", "max_nesting", "cache_dir"}
    add_settings(parser, CompilerSettings, {*compiling, "ruby", "ruby_timeout"})
    parser.epilog = "Example:\n  bunraku apply site.pp --modulepath modules --noop --show_diff"


def run(arguments: argparse.Namespace) -> int:
    from bunraku_agent.standalone import apply_manifest
    from bunraku_compiler.request import Standalone

    if arguments.test:
        vars(arguments).update({"log_level": "info", "show_diff": True, "detailed_exitcodes": True} | vars(arguments))
    compiling = load_settings(CompilerSettings, arguments)
    code = sys.stdin.read() if arguments.manifest == "-" else arguments.execute
    manifest = None if code is not None else Path(arguments.manifest).absolute()
    if manifest and not manifest.exists():
        raise BunrakuError(f"there is no manifest {arguments.manifest}")
    source = Standalone(modulepath=(*arguments.modulepath, *compiling.basemodulepath), manifest=manifest, code=code)
    running, about_facts = load_settings(RunSettings, arguments), load_settings(FactSettings, arguments)
    return apply_manifest(source, arguments.environment, running, about_facts, compiling)
