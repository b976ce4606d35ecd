"""`bunraku compile`: one node's catalog, or every node's."""

import argparse
import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku._nodes import compiler_settings
from bunraku.settings import add_settings
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.settings import StoreSettings
from bunraku_server.settings import DataSettings, ServerSettings

if TYPE_CHECKING:
    from bunraku_compiler.compiler import Compiler

_FOR_COMPARING = ("external_nodes", "classifier_timeout", "node_ttl", "max_command_size")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  bunraku compile web01.example.test --environmentpath environments --facts web01.json\n"
        "  bunraku compile web01 --environmentpath environments --facts web01.json --explain 'File[/etc/motd]'\n"
        "  bunraku compile --all --environmentpath environments --facts-dir facts --out catalogs\n"
        "  bunraku compile --all --environmentpath environments --compare-with export.tar.gz"
    )
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("node", nargs="?", metavar="NODE", help="The node's certname.")
    which.add_argument("--all", action="store_true", help="Compile every node of --facts-dir, or of --compare-with.")
    parser.add_argument(
        "--environment", metavar="NAME", help="Default: production, or with --compare-with each node's own."
    )
    parser.add_argument("--facts", type=Path, metavar="FILE", help="A JSON or YAML map of the node's facts.")
    parser.add_argument("--facts-dir", type=Path, metavar="DIR", help="With --all: a facts file for each node.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="With --all: where to write each CERTNAME.json.")
    parser.add_argument("--show-sensitive", action="store_true", help="Print secrets, as an agent receives them.")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--explain", metavar="RESOURCE", help="Show where it and each of its attributes come from.")
    instead.add_argument("--graph", action="store_true", help="Print the dependency graph as DOT.")
    instead.add_argument(
        "--compare-with",
        type=Path,
        metavar="ARCHIVE",
        help="With --all: show how each catalog differs from the one in a `puppet db export`. Exit 2 if any does.",
    )
    add_settings(parser, CompilerSettings)
    add_settings(parser, DataSettings)
    add_settings(parser, ServerSettings, _FOR_COMPARING)
    add_settings(parser, StoreSettings, _FOR_COMPARING)
    parser.set_defaults(usage_error=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.compare_with:
        if not arguments.all or arguments.facts or arguments.facts_dir or arguments.out or arguments.show_sensitive:
            arguments.usage_error("--compare-with needs --all. It has its own facts, and writes no catalogs")
        from bunraku._comparing import compare_all

        return compare_all(arguments)
    for name in vars(arguments).keys() & _FOR_COMPARING:
        arguments.usage_error(f"--{name.replace('_', '-')} is for --compare-with")
    arguments.environment = arguments.environment or "production"
    if arguments.all != bool(arguments.facts_dir) or (arguments.facts if arguments.all else arguments.out):
        arguments.usage_error("give NODE with --facts, or --all with --facts-dir and --out")
    if arguments.all and (arguments.explain or arguments.graph):
        arguments.usage_error("--explain and --graph are for one NODE")
    settings = compiler_settings(arguments)
    if arguments.all:
        from bunraku._fleet import compile_all

        return compile_all(
            settings, arguments.environment, arguments.facts_dir, arguments.out, arguments.show_sensitive
        )
    gc.disable()  # One compile, then the process ends: collecting would only cost time.
    from bunraku._fleet import compile_node
    from bunraku_compiler.compiler import Compiler

    compiler = Compiler(settings)
    try:
        if arguments.explain is not None or arguments.graph:
            sys.stdout.write(_analyse(compiler, arguments))
            return 0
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


def _analyse(compiler: "Compiler", arguments: argparse.Namespace) -> str:
    from bunraku._fleet import node_from
    from bunraku_catalog.dependencies import CycleError, graph_with_cycles
    from bunraku_catalog.dot import to_dot
    from bunraku_catalog.references import Reference
    from bunraku_catalog.resources import Catalog
    from bunraku_catalog.wire import for_agent
    from bunraku_compiler.analysis.resource_explanation import explain_resource
    from bunraku_compiler.analysis.wording import printable

    node = node_from(arguments.node, arguments.environment, arguments.facts)
    if arguments.graph:
        graph = graph_with_cycles(Catalog.from_wire(for_agent(compiler.compile(node).catalog)))
        if cycles := graph.cycles():
            print(*map(printable, f"Warning: {CycleError(cycles)}".split("\n")), sep="\n", file=sys.stderr)
        return to_dot(graph, node.name)
    reference = Reference.parse(arguments.explain)
    return compiler.examine(node, lambda each: explain_resource(each, reference, arguments.show_sensitive))[0]
