"""Compiling outside the server, for one node or for many."""

import gc
import os
import sys
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.secrets import redacted_catalog
from bunraku_catalog.wire import for_agent
from bunraku_catalog.wording import some_of
from bunraku_compiler.analysis.fleet.facts_files import node_with, read_facts
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.errors import CompileError
from bunraku_compiler.request import LogEntry, Node, Store
from bunraku_compiler.settings import CompilerSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.fleet.run import Population


def node_from(name: str, environment: str, facts: Path | None) -> Node:
    return node_with(name, environment, read_facts(facts) if facts else {})


def compile_node(
    compiler: Compiler, node: Node, store: Store | None, show_sensitive: bool
) -> tuple[bytes, Sequence[LogEntry]]:
    compiled = compiler.compile(node, store, log_secrets=show_sensitive)
    catalog = for_agent(compiled.catalog if show_sensitive else redacted_catalog(compiled.catalog))
    return orjson.dumps(catalog, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE), compiled.logs


class Batch(NamedTuple):
    """What is the same for every node of `compile --all`."""

    environment: str
    store: Store | None
    out: Path | None
    show_sensitive: bool


def compile_all(
    settings: CompilerSettings, nodes: Mapping[str, Node | Path], batch: Batch, population: "Population"
) -> int:
    """A node may be given as its facts file, which a worker then reads. `population` has those that were set aside."""
    from rich.console import Console
    from rich.progress import track

    from bunraku_compiler.analysis.fleet.workers import worker_pool

    if batch.out:
        batch.out.mkdir(parents=True, exist_ok=True)
    failures: dict[str, tuple[str, list[str]]] = {}
    for name, reason in population.unclassified.items():
        failures.setdefault(reason, (reason, []))[1].append(name)
    console = Console(stderr=True)
    with worker_pool(min(len(nodes) or 1, os.cpu_count() or 1), partial(_SETTINGS.append, settings)) as pool:
        results = pool.map(partial(_compile_in_worker, batch), nodes.values())
        shown = track(
            results, "Compiling", len(nodes), console=console, transient=True, disable=not console.is_terminal
        )
        for name, failure in zip(nodes, shown, strict=True):
            if failure:
                cause, text = failure
                failures.setdefault(cause, (text, []))[1].append(name)
    for text, names in sorted(failures.values(), key=lambda failure: -len(failure[1])):
        print(f"Error on {some_of(names)}:\n{text}\n", file=sys.stderr)
    failed = sum(len(names) for _, names in failures.values())
    tally = f"{len(nodes) + len(population.unclassified) - failed} compiled, {failed} failed"
    if population.elsewhere:
        tally += f", {len(population.elsewhere)} pinned elsewhere: {some_of(list(population.elsewhere))}"
    print(tally)
    return int(failed > 0)


_SETTINGS: list[CompilerSettings] = []  # filled in each worker


@cache
def _worker_compiler() -> Compiler:
    gc.set_threshold(300_000)  # Loaded code lives to the end, so frequent collections only cost time.
    return Compiler(_SETTINGS[0])


def _compile_in_worker(batch: Batch, given: Node | Path) -> tuple[str, str] | None:
    """For a failure, its cause (the same for all nodes that fail in one place) and its text."""
    try:
        node = node_from(given.stem, batch.environment, given) if isinstance(given, Path) else given
        text, _ = compile_node(_worker_compiler(), node, batch.store, batch.show_sensitive)
    except BunrakuError as error:
        location = error.location if isinstance(error, CompileError) else None
        return str(location or error), str(error)
    if batch.out:
        mode = 0o600 if batch.show_sensitive else 0o666
        file = batch.out / f"{node.name}.json"
        if file.parent != batch.out:
            return node.name, "Its name cannot be that of a file"
        with open(file, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as written:
            written.write(text)
    return None
