"""Where compile, impact, validate and lookup get their nodes, and how they show progress."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bunraku.commands.shared.server_settings import compile_as_the_server
from bunraku.help import flag_group
from bunraku.settings import add_settings, load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.settings import StoreSettings
from bunraku_server.data.puppet_folders import for_preview
from bunraku_server.settings import DataSettings, ServerSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.fleet.run import Population, Progress
    from bunraku_compiler.request import Node
    from bunraku_server.stored_nodes import StoredNodes


def add_node_settings(parser: argparse.ArgumentParser) -> None:
    nodes = flag_group(parser, "Nodes and their facts")
    nodes.add_argument("--facts-dir", type=Path, metavar="DIR", help="A CERTNAME.json or .yaml for each node.")
    nodes.add_argument(
        "--puppetdb-export", type=Path, metavar="ARCHIVE", help="A `puppet db export`, in place of the server's store."
    )
    add_settings(parser, DataSettings)
    add_settings(parser, CompilerSettings)
    add_settings(parser, StoreSettings, ("node_ttl", "max_command_size"))
    add_settings(parser, ServerSettings, ("external_nodes", "trusted_external_command", "classifier_timeout"))
    parser.set_defaults(usage_error=parser.error)


def follow_the_server(arguments: argparse.Namespace, *, needs_facts: bool) -> None:
    """Takes the settings of the server that --data-dir names, or of this host's if the facts come from it."""
    if "data_dir" in arguments or (needs_facts and not arguments.puppetdb_export):
        compile_as_the_server(arguments)


def compiler_settings(arguments: argparse.Namespace) -> CompilerSettings:
    """For a person's own command, which need not wait for a deploy to end."""
    settings = for_preview(load_settings(CompilerSettings, arguments), load_settings(DataSettings, arguments))
    waits: dict[str, Any] = {name: timedelta() for name in ("deploy_settle", "deploy_wait") if name not in arguments}
    return replace(settings, **waits)


def names_a_store(arguments: argparse.Namespace) -> bool:
    return "data_dir" in arguments or "database_url" in arguments or bool(arguments.puppetdb_export)


def named_store(arguments: argparse.Namespace) -> "StoredNodes | None":
    """The store that a flag names. With facts from files, no other is used."""
    if not names_a_store(arguments):
        return None
    if not arguments.puppetdb_export:
        return _server_nodes(arguments)
    import atexit
    import shutil
    from tempfile import mkdtemp

    from bunraku_server.data.outages import worded_failures
    from bunraku_server.stored_nodes import ExportedNodes

    settings = load_settings(StoreSettings, arguments)
    # Not a TemporaryDirectory: a forked worker drops its exit handlers, and the object would delete the folder then.
    scratch = mkdtemp(prefix="bunraku-")
    atexit.register(shutil.rmtree, scratch)
    with progress_bar("Reading") as progress, worded_failures():
        return ExportedNodes.load(arguments.puppetdb_export, Path(scratch), settings, progress)


def _server_nodes(arguments: argparse.Namespace) -> "StoredNodes":
    from bunraku_server.stored_nodes import ServerNodes

    return ServerNodes(load_settings(DataSettings, arguments))


def store_with_facts(arguments: argparse.Namespace) -> "StoredNodes":
    """The store that a flag names, or else that of this host's server."""
    folder = load_settings(DataSettings, arguments).data_dir
    if not (arguments.puppetdb_export or folder.exists()):
        raise BunrakuError(
            f"there are no facts: give --facts-dir, --puppetdb-export, or the --data-dir of a server ({folder})"
        )
    return named_store(arguments) or _server_nodes(arguments)


def with_nodes(nodes: "list[Node]", arguments: argparse.Namespace) -> "Population":
    """For nodes whose facts come from files."""
    from bunraku_compiler.analysis.fleet.run import Population

    store = named_store(arguments)
    return Population(nodes, query=store.query if store else None)


def load_population(arguments: argparse.Namespace, environment: str, only: str | None = None) -> "Population":
    """From --facts-dir, or else from a store. The nodes are not classified yet."""
    from bunraku_compiler.analysis.fleet.facts_files import facts_files, node_with, read_facts

    if not arguments.facts_dir:
        return store_with_facts(arguments).population(compiler_settings(arguments), environment, only)
    files = facts_files(arguments.facts_dir)
    if only and only not in files:
        raise BunrakuError(f"{arguments.facts_dir} holds no {only}.json or {only}.yaml")
    names = [only] if only else files
    return with_nodes([node_with(name, environment, read_facts(files[name])) for name in names], arguments)


def answer_about(population: "Population", query: str) -> object:
    """From the store, or if none is named, from the nodes' facts alone."""
    from bunraku_server.stored_nodes import query_facts

    return population.query(query) if population.query else query_facts(population.nodes, query)


@contextmanager
def progress_bar(doing: str = "Compiling") -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield lambda label, done, total: None
        return
    from rich import progress
    from rich.console import Console

    from bunraku_catalog.wording import printable

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    # No thread refreshes it, as workers are forked while it shows.
    with progress.Progress(
        *columns, progress.MofNCompleteColumn(), console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda label, done, total: bar.update(
            task, description=f"{doing} {printable(label)}", completed=done, total=total, refresh=True
        )
