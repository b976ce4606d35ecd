"""`bunraku apply`."""

import argparse
import gc
import os
import sys
from pathlib import Path

from bunraku.commands.shared.lifecycle import add_lifecycle, load_run_options
from bunraku.help import flag_group
from bunraku.settings import add_settings, load_settings
from bunraku_agent.ledger.sources import INLINE
from bunraku_agent.options import RunOptions
from bunraku_agent.settings import FactSettings, RunSettings
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings


def add_verbosity(parser: argparse.ArgumentParser) -> None:
    for flags, level in ((("-v", "--verbose"), "info"), (("-d", "--debug"), "debug")):
        flag_group(parser, "Output").add_argument(
            *flags,
            dest="log_level",
            action="store_const",
            const=level,
            default=argparse.SUPPRESS,
            help=f"The same as --log-level {level}.",
        )


def add_modulepath(parser: "argparse._ActionsContainer") -> None:
    def folders(text: str) -> tuple[Path, ...]:
        return tuple(Path(folder).expanduser().absolute() for folder in text.split(os.pathsep) if folder)

    parser.add_argument("--modulepath", metavar="DIRS", type=folders, default=(), help="Folders of modules.")


def configure(parser: argparse.ArgumentParser) -> None:
    code = parser.add_mutually_exclusive_group()
    code.add_argument("manifest", nargs="?", help="A manifest, a folder of them, or - for standard input.")
    code.add_argument("-e", "--execute", metavar="CODE", help="Apply this code.")
    add_modulepath(flag_group(parser, "Code"))
    flag_group(parser, "Code").add_argument(
        "-E", "--environment", metavar="NAME", help="The value of $environment. Default: production."
    )
    parser.add_argument("-t", "--test", action="store_true", help="--verbose, --show-diff and --detailed-exitcodes.")
    add_settings(parser, RunSettings)
    add_verbosity(parser)
    add_lifecycle(parser).add_argument(
        "--prune",
        action="store_true",
        default=argparse.SUPPRESS,
        help="Remove what this manifest created and no longer declares, where that is safe.",
    )
    add_settings(parser, FactSettings)
    compiling = {"basemodulepath", "hiera_config", "puppet_version", "allow_append", "max_nesting", "cache_dir"}
    add_settings(parser, CompilerSettings, {*compiling, "ruby", "ruby_timeout"})
    parser.epilog = "example:\n  bunraku apply site.pp --modulepath modules --noop --show-diff"


def run(arguments: argparse.Namespace) -> int:
    from bunraku_agent.runs.apply import apply_manifest
    from bunraku_compiler.request import Standalone

    gc.set_threshold(300_000)  # The catalog and the ledger live to the end, so frequent collections only cost time.
    if arguments.test:
        vars(arguments).update({"log_level": "info", "show_diff": True, "detailed_exitcodes": True} | vars(arguments))
    compiling = load_settings(CompilerSettings, arguments)
    code = sys.stdin.buffer.read().decode(errors="surrogateescape") if arguments.manifest == "-" else arguments.execute
    named = INLINE if code is not None else arguments.manifest and os.path.abspath(arguments.manifest)
    if not (named or arguments.destroy or arguments.plan):
        arguments.usage_error("give a manifest, or -e CODE")
    folders, prunes = tuple(map(str, arguments.modulepath)), getattr(arguments, "prune", False)
    base = RunOptions(source=named, modulepath=folders, prune=prunes, may_ask=True)
    options, running = load_run_options(arguments, load_settings(RunSettings, arguments), base)
    manifest = None if options.source in (None, INLINE) else Path(arguments.manifest or options.source).absolute()
    if manifest and not manifest.exists():
        if not options.destroy:
            raise BunrakuError(f"there is no manifest {arguments.manifest or manifest}")
        manifest = None
    if options.source == INLINE and code is None:
        raise BunrakuError("a plan holds no code, which may be secret: give the same -e CODE again")
    modulepath = (*map(Path, options.modulepath), *compiling.basemodulepath)
    source = Standalone(modulepath=modulepath, manifest=manifest, code=code)
    about_facts = load_settings(FactSettings, arguments)
    return apply_manifest(source, arguments.environment, running, about_facts, compiling, options)
