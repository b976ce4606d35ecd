"""Compiling from facts files, for one node or for many."""

import gc
import os
import sys
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import for_agent, redacted
from bunraku_compiler.analysis.facts_files import facts_files, node_with, read_facts
from bunraku_compiler.analysis.wording import some_of
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.errors import CompileError
from bunraku_compiler.request import LogEntry, Node
from bunraku_compiler.settings import CompilerSettings


def node_from(name: str, environment: str, facts: Path | None) -> Node:
    return node_with(name, environment, read_facts(facts) if facts else {})


def compile_node(
    compiler: Compiler, name: str, environment: str, facts: Path | None, show_sensitive: bool
) -> tuple[bytes, Sequence[LogEntry]]:
    compiled = compiler.compile(node_from(name, environment, facts))
    catalog = for_agent(compiled.catalog)
    if not show_sensitive:
        catalog["resources"] = [redacted(resource) for resource in catalog["resources"]]
    return orjson.dumps(catalog, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE), compiled.logs


def compile_all(
    settings: CompilerSettings, environment: str, folder: Path, out: Path | None, show_sensitive: bool
) -> int:
    from rich.console import Console
    from rich.progress import track

    from bunraku_compiler.analysis.workers import worker_pool

    files = list(facts_files(folder).values())
    if out:
        out.mkdir(parents=True, exist_ok=True)
    failures: dict[str, tuple[str, list[str]]] = {}
    console = Console(stderr=True)
    with worker_pool(min(len(files), os.cpu_count() or 1), partial(_SETTINGS.append, settings)) as pool:
        results = pool.map(partial(_compile_in_worker, environment, out, show_sensitive), files)
        shown = track(
            results, "Compiling", len(files), console=console, transient=True, disable=not console.is_terminal
        )
        for file, failure in zip(files, shown, strict=True):
            if failure:
                cause, text = failure
                failures.setdefault(cause, (text, []))[1].append(file.stem)
    for text, nodes in sorted(failures.values(), key=lambda failure: -len(failure[1])):
        print(f"Error on {some_of(nodes)}:\n{text}\n", file=sys.stderr)
    failed = sum(len(nodes) for _, nodes in failures.values())
    print(f"{len(files) - failed} compiled, {failed} failed")
    return int(failed > 0)


_SETTINGS: list[CompilerSettings] = []  # filled in each worker


@cache
def _worker_compiler() -> Compiler:
    gc.set_threshold(300_000)  # Loaded code lives to the end, so frequent collections only cost time.
    return Compiler(_SETTINGS[0])


def _compile_in_worker(environment: str, out: Path | None, show_sensitive: bool, file: Path) -> tuple[str, str] | None:
    """For a failure, its cause (the same for all nodes that fail in one place) and its text."""
    try:
        text, _ = compile_node(_worker_compiler(), file.stem, environment, file, show_sensitive)
    except BunrakuError as error:
        location = error.location if isinstance(error, CompileError) else None
        return str(location or error), str(error)
    if out:
        mode = 0o600 if show_sensitive else 0o666
        with open(out / f"{file.stem}.json", "wb", opener=lambda path, flags: os.open(path, flags, mode)) as written:
            written.write(text)
    return None
