"""Where impact, validate and lookup get their nodes, and how they show progress."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.settings import add_settings, load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.puppet_folders import for_preview
from bunraku_server.settings import DataSettings, ServerSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.fleet import Population, Progress


def add_node_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--facts-dir", type=Path, metavar="DIR", help="A CERTNAME.json or .yaml for each node.")
    add_settings(parser, CompilerSettings)
    add_settings(parser, DataSettings)
    add_settings(parser, ServerSettings, ("external_nodes", "classifier_timeout"))
    parser.set_defaults(usage_error=parser.error)


def compiler_settings(arguments: argparse.Namespace) -> CompilerSettings:
    """For a person's own command, which need not wait for a deploy to end."""
    settings = for_preview(load_settings(CompilerSettings, arguments), load_settings(DataSettings, arguments))
    return settings if hasattr(arguments, "deploy_settle") else replace(settings, deploy_settle=timedelta())


def load_population(arguments: argparse.Namespace, environment: str, only: str | None = None) -> "Population":
    """From --facts-dir, or else from the server's store."""
    from bunraku_compiler.analysis.facts_files import facts_files, node_with, read_facts
    from bunraku_compiler.analysis.fleet import Population

    if arguments.facts_dir:
        files = facts_files(arguments.facts_dir)
        if only and only not in files:
            raise BunrakuError(f"{arguments.facts_dir} holds no {only}.json or {only}.yaml")
        names = [only] if only else files
        population = Population([node_with(name, environment, read_facts(files[name])) for name in names])
    else:
        from bunraku_server.stored_nodes import stored_population

        data = load_settings(DataSettings, arguments)
        if not data.data_dir.exists():
            raise BunrakuError(f"there are no facts: give --facts-dir, or the --data-dir of a server ({data.data_dir})")
        population = stored_population(data, compiler_settings(arguments), environment, only)
    return classified(population, arguments)


def classified(population: "Population", arguments: argparse.Namespace) -> "Population":
    settings = load_settings(ServerSettings, arguments)
    if not settings.external_nodes:
        return population
    from bunraku_server.pool.classifier import Classifier

    classifier = Classifier(settings)
    answers = ((node, classifier.classify(node.name)) for node in population.nodes)
    nodes = [replace(node, classes=said.classes, parameters=said.parameters) for node, said in answers]
    return replace(population, nodes=nodes)


@contextmanager
def progress_bar(doing: str = "Compiling") -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield lambda label, done, total: None
        return
    from rich import progress
    from rich.console import Console

    from bunraku_compiler.analysis.wording import printable

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    # No thread refreshes it, as workers are forked while it shows.
    with progress.Progress(
        *columns, progress.MofNCompleteColumn(), console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda label, done, total: bar.update(
            task, description=f"{doing} {printable(label)}", completed=done, total=total, refresh=True
        )
