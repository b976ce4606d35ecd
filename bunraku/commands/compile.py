"""`bunraku compile`: one node's catalog, or every node's."""

import argparse
import gc
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.commands.shared.classifying import (
    classified_fleet,
    classified_node,
    environments_served_by,
    has_classifier,
)
from bunraku.commands.shared.nodes import (
    add_node_settings,
    compiler_settings,
    follow_the_server,
    named_store,
    names_a_store,
    store_with_facts,
)
from bunraku.help import flag_group

if TYPE_CHECKING:
    from bunraku_compiler.compiler import Compiler
    from bunraku_compiler.request import Node, Store

_FOR_ARCHIVES = ("node_ttl", "max_command_size")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  bunraku compile web01.example.test --environmentpath environments --facts web01.json\n"
        "  bunraku compile web01 --environmentpath environments --facts web01.json --explain 'File[/etc/motd]'\n"
        "  bunraku compile --all --environmentpath environments --facts-dir facts --out catalogs\n"
        "  bunraku compile --all --environmentpath environments --data-dir /var/lib/bunraku/server\n"
        "  bunraku compile --all --environmentpath environments --compare-with export.tar.gz"
    )
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("node", nargs="?", metavar="NODE", help="The node's certname.")
    which.add_argument("--all", action="store_true", help="Compile every node of --facts-dir, or of a store.")
    parser.add_argument(
        "--environment",
        metavar="NAME",
        help="Default: the classifier's, or else production or an archive's.",
    )
    nodes = flag_group(parser, "Nodes and their facts")
    nodes.add_argument("--facts", type=Path, metavar="FILE", help="A JSON or YAML map of the node's facts.")
    output = flag_group(parser, "Output")
    output.add_argument("--out", type=Path, metavar="DIR", help="With --all: where to write each CERTNAME.json.")
    output.add_argument("--show-sensitive", action="store_true", help="Print secrets, as an agent receives them.")
    instead = output.add_mutually_exclusive_group()
    instead.add_argument("--explain", metavar="RESOURCE", help="Show where it and each of its attributes come from.")
    instead.add_argument("--graph", action="store_true", help="Print the dependency graph as DOT.")
    instead.add_argument(
        "--compare-with",
        type=Path,
        metavar="ARCHIVE",
        help="With --all: show how each catalog differs from the one in a `puppet db export`. Exit 2 if any does.",
    )
    add_node_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    _check_flags(arguments)
    follow_the_server(arguments, needs_facts=_uses_stored_facts(arguments) and not arguments.compare_with)
    if arguments.compare_with:
        from bunraku.commands.shared.comparing import compare_all

        return compare_all(arguments)
    return _compile_all(arguments) if arguments.all else _compile_one(arguments)


def _check_flags(arguments: argparse.Namespace) -> None:
    if arguments.compare_with:
        others = ("facts", "facts_dir", "puppetdb_export", "out", "show_sensitive")
        if not arguments.all or any(getattr(arguments, name) for name in others):
            arguments.usage_error("--compare-with needs --all. It has its own facts, and writes no catalogs")
        return
    if arguments.facts if arguments.all else arguments.facts_dir or arguments.out:
        arguments.usage_error("give NODE with --facts, or --all with --facts-dir and --out")
    if arguments.all and (arguments.explain or arguments.graph):
        arguments.usage_error("--explain and --graph are for one NODE")
    for name in () if arguments.puppetdb_export else vars(arguments).keys() & _FOR_ARCHIVES:
        arguments.usage_error(f"--{name.replace('_', '-')} is for --compare-with and --puppetdb-export")


def _uses_stored_facts(arguments: argparse.Namespace) -> bool:
    return not (arguments.facts or arguments.facts_dir) and (arguments.all or names_a_store(arguments))


def _compile_all(arguments: argparse.Namespace) -> int:
    from bunraku.commands.shared.fleet import Batch, compile_all
    from bunraku_compiler.analysis.fleet.facts_files import facts_files, node_with, read_facts
    from bunraku_compiler.analysis.fleet.run import Population

    settings, environment = compiler_settings(arguments), arguments.environment or "production"
    files: Mapping[str, Path] = {}
    store: Store | None
    if _uses_stored_facts(arguments):
        store = stored = store_with_facts(arguments)
        population = stored.population(settings, environment, None)
    else:
        files, store = facts_files(arguments.facts_dir), named_store(arguments)
        population = Population([])
        if has_classifier(arguments):  # Otherwise the workers read the files.
            population = Population([node_with(name, environment, read_facts(file)) for name, file in files.items()])
            files = {}
    population = classified_fleet(population, arguments, arguments.environment and environments_served_by(environment))
    nodes: dict[str, Node | Path] = {**files, **{node.name: node for node in population.nodes}}
    batch = Batch(environment, store, arguments.out, arguments.show_sensitive)
    return compile_all(settings, nodes, batch, population)


def _compile_one(arguments: argparse.Namespace) -> int:
    gc.disable()  # One compile, then the process ends: collecting would only cost time.
    from bunraku.commands.shared.fleet import compile_node, node_from
    from bunraku_compiler.compiler import Compiler

    environment = arguments.environment or "production"
    store: Store | None
    if _uses_stored_facts(arguments):
        store = stored = store_with_facts(arguments)
        (node,) = stored.population(compiler_settings(arguments), environment, arguments.node).nodes
    else:
        node, store = node_from(arguments.node, environment, arguments.facts), named_store(arguments)
    node = classified_node(node, arguments)
    compiler = Compiler(compiler_settings(arguments))
    try:
        if arguments.explain is not None or arguments.graph:
            sys.stdout.write(_analyse(compiler, node, store, arguments))
            return 0
        text, logs = compile_node(compiler, node, store, arguments.show_sensitive)
    finally:
        compiler.close()
    for level, message, location in logs:
        if level not in ("debug", "info"):
            print(f"{level.capitalize()}: {f'{location}: ' if location else ''}{message}", file=sys.stderr)
    sys.stdout.buffer.write(text)
    return 0


def _analyse(compiler: "Compiler", node: "Node", store: "Store | None", arguments: argparse.Namespace) -> str:
    from bunraku_catalog.references import Reference
    from bunraku_catalog.wording import printable
    from bunraku_compiler.analysis.explain.graph import draw_graph
    from bunraku_compiler.analysis.explain.resource import explain_resource

    if arguments.graph:
        (dot, cycles), _ = compiler.examine(node, lambda each: draw_graph(each, arguments.show_sensitive), store)
        if cycles:
            print(*map(printable, f"Warning: {cycles}".split("\n")), sep="\n", file=sys.stderr)
        return dot
    reference = Reference.parse(arguments.explain)
    return compiler.examine(node, lambda each: explain_resource(each, reference, arguments.show_sensitive), store)[0]
