"""`bunraku compile`: one node's catalog, or every node's."""

import argparse
import gc
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from bunraku.settings import add_settings, load_settings
from bunraku_compiler.settings import CompilerSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  bunraku compile web01.example.test --environmentpath environments --facts web01.json\n"
        "  bunraku compile --all --environmentpath environments --facts-dir facts --out catalogs"
    )
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("node", nargs="?", metavar="NODE", help="The node's certname.")
    which.add_argument("--all", action="store_true", help="Compile every CERTNAME.json or .yaml of --facts-dir.")
    parser.add_argument("--environment", default="production", metavar="NAME", help="Default: production.")
    parser.add_argument("--facts", type=Path, metavar="FILE", help="A JSON or YAML map of the node's facts.")
    parser.add_argument("--facts-dir", type=Path, metavar="DIR", help="With --all: a facts file for each node.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="With --all: where to write each CERTNAME.json.")
    parser.add_argument("--show-sensitive", action="store_true", help="Print secrets, as an agent receives them.")
    add_settings(parser, CompilerSettings)
    parser.set_defaults(usage_error=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.all != bool(arguments.facts_dir) or (arguments.facts if arguments.all else arguments.out):
        arguments.usage_error("give NODE with --facts, or --all with --facts-dir and --out")
    settings = load_settings(CompilerSettings, arguments)
    if not hasattr(arguments, "deploy_settle"):
        settings = replace(settings, deploy_settle=timedelta())
    if arguments.all:
        from bunraku.fleet import compile_all

        return compile_all(
            settings, arguments.environment, arguments.facts_dir, arguments.out, arguments.show_sensitive
        )
    gc.disable()  # One compile, then the process ends: collecting would only cost time.
    from bunraku.fleet import compile_node
    from bunraku_compiler.compiler import Compiler

    compiler = Compiler(settings)
    try:
        text, logs = compile_node(
            compiler, arguments.node, arguments.environment, arguments.facts, arguments.show_sensitive
        )
    finally:
        compiler.close()
    for level, message, location in logs:
        if level not in ("debug", "info"):
            print(f"{level.capitalize()}: {f'{location}: ' if location else ''}{message}", file=sys.stderr)
    sys.stdout.buffer.write(text)
    return 0
