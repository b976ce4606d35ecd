"""`bunraku lookup`: what Hiera gives a node for a key, and why."""

import argparse
import json
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.commands.shared.classifying import classified_node
from bunraku.commands.shared.nodes import (
    add_node_settings,
    compiler_settings,
    follow_the_server,
    load_population,
    names_a_store,
    with_nodes,
)
from bunraku.help import flag_group
from bunraku.settings import load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_server.settings import DataSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.fleet.run import Population


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "example:\n"
        "  bunraku lookup ntp::servers --node web01.example.test --environmentpath environments --facts-dir facts"
    )
    parser.add_argument("key", metavar="KEY", help="Dots dig into the value.")
    parser.add_argument("--node", required=True, metavar="NAME", help="The node's certname.")
    parser.add_argument("--environment", metavar="NAME", help="Default: the classifier's, or production.")
    nodes = flag_group(parser, "Nodes and their facts")
    nodes.add_argument("--facts", type=Path, metavar="FILE", help="The node's facts. Default: the server's.")
    parser.add_argument("--merge", choices=("first", "unique", "hash", "deep"), help="Overrides lookup_options.")
    parser.add_argument("--knock-out-prefix", metavar="TEXT", help="With --merge deep: marks values to remove.")
    output = flag_group(parser, "Output")
    output.add_argument("--explain", action="store_true", help="Show each level, each value's place, and the merge.")
    output.add_argument("--json", action="store_true", help="Print JSON, and not YAML.")
    output.add_argument("--show-sensitive", action="store_true", help="Print secrets.")
    add_node_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    import yaml

    from bunraku_catalog.wording import printable
    from bunraku_compiler.analysis.explain.lookup import look_up
    from bunraku_compiler.analysis.fleet.exports import ExportTable, FleetStore
    from bunraku_compiler.analysis.fleet.snapshot import Code, SnapshotCompiler
    from bunraku_compiler.layout import find_layout

    if arguments.facts and arguments.facts_dir:
        arguments.usage_error("give --facts or --facts-dir, not both")
    merge = arguments.merge
    if arguments.knock_out_prefix:
        if merge != "deep":
            arguments.usage_error("--knock-out-prefix needs --merge deep")
        merge = {"strategy": merge, "knockout_prefix": arguments.knock_out_prefix}
    follow_the_server(arguments, needs_facts=not (arguments.facts or arguments.facts_dir))
    settings, population = compiler_settings(arguments), _population(arguments, arguments.environment or "production")
    node = classified_node(population.nodes[0], arguments)
    home = str(find_layout(settings, node.environment).root)
    with closing(
        SnapshotCompiler(Code(settings=settings, folder=node.environment, home=home, instant=time.time_ns()))
    ) as code:
        answer, _ = code.examine(
            node,
            lambda compilation: look_up(compilation, arguments.key, merge, arguments.show_sensitive),
            FleetStore(ExportTable(population.stored_exports), population.query),
        )
    if answer.compile_error:
        warning = (
            f"Warning: {arguments.node} does not compile, so its hierarchy may lack variables:\n{answer.compile_error}"
        )
        print("\n".join(map(printable, warning.split("\n"))), file=sys.stderr)
    if arguments.explain:
        lines = [printable(code.shortened(line)) for line in answer.explanation]
        whole = {"found": answer.found, "value": answer.value, "explanation": lines}
        print(json.dumps(whole, indent=2) if arguments.json else "\n".join(lines))
    elif not answer.found:
        raise BunrakuError(
            f"Hiera has no value of '{arguments.key}' for {arguments.node}. --explain shows where it looked"
        )
    elif arguments.json:
        print(json.dumps(answer.value, indent=2))
    else:
        print(yaml.safe_dump(answer.value, sort_keys=False, allow_unicode=True).removesuffix("...\n"), end="")
    return int(not answer.found)


def _population(arguments: argparse.Namespace, environment: str) -> "Population":
    from bunraku_compiler.analysis.fleet.facts_files import node_with, read_facts

    if not arguments.facts:
        if arguments.facts_dir or names_a_store(arguments) or load_settings(DataSettings, arguments).data_dir.exists():
            return load_population(arguments, environment, arguments.node)
        print("Warning: the node has no facts, as there is no server here and no --facts.", file=sys.stderr)
    node = node_with(arguments.node, environment, read_facts(arguments.facts) if arguments.facts else {})
    return with_nodes([node], arguments)
