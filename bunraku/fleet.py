"""Compiling from facts files, for one node or for many."""

import os
import sys
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json, for_agent, redacted
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.errors import CompileError
from bunraku_compiler.request import LogEntry, Node
from bunraku_compiler.settings import CompilerSettings

_SUFFIXES = (".json", ".yaml", ".yml")
_SHOWN_NODES = 10


def read_facts(file: Path) -> dict[str, Json]:
    from bunraku_compiler.hiera.files import parse_json, parse_yaml

    data = file.read_bytes()
    facts = parse_json(data, str(file)) if file.suffix == ".json" else parse_yaml(data, str(file), as_text=True)
    if not isinstance(facts, dict) or not all(isinstance(name, str) for name in facts):
        raise BunrakuError(f"{file} must hold a map of facts' names to their values")
    # `puppet facts find` and the server's cache wrap the facts.
    wrapped = {"name", "values"} <= facts.keys() <= {"name", "values", "timestamp", "expiration"}
    return facts["values"] if wrapped and isinstance(facts["values"], dict) else facts


def compile_node(
    compiler: Compiler, name: str, environment: str, facts: Path | None, show_sensitive: bool
) -> tuple[bytes, Sequence[LogEntry]]:
    compiled = compiler.compile(Node(name=name, environment=environment, facts=read_facts(facts) if facts else {}))
    catalog = for_agent(compiled.catalog)
    if not show_sensitive:
        catalog["resources"] = [redacted(resource) for resource in catalog["resources"]]
    return orjson.dumps(catalog, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE), compiled.logs


def compile_all(
    settings: CompilerSettings, environment: str, folder: Path, out: Path | None, show_sensitive: bool
) -> int:
    from concurrent.futures import ProcessPoolExecutor

    from rich.console import Console
    from rich.progress import track

    files = sorted(file for file in folder.iterdir() if file.suffix in _SUFFIXES)
    if not files:
        raise BunrakuError(f"{folder} holds no CERTNAME.json or CERTNAME.yaml")
    if out:
        out.mkdir(parents=True, exist_ok=True)
    failures: dict[str, tuple[str, list[str]]] = {}
    console = Console(stderr=True)
    with ProcessPoolExecutor(
        min(len(files), os.cpu_count() or 1), initializer=_SETTINGS.append, initargs=(settings,)
    ) as pool:
        results = pool.map(partial(_compile_in_worker, environment, out, show_sensitive), files)
        shown = track(
            results, "Compiling", len(files), console=console, transient=True, disable=not console.is_terminal
        )
        for file, failure in zip(files, shown, strict=True):
            if failure:
                cause, text = failure
                failures.setdefault(cause, (text, []))[1].append(file.stem)
    for text, nodes in sorted(failures.values(), key=lambda failure: -len(failure[1])):
        more = f" and {len(nodes) - _SHOWN_NODES} more" if len(nodes) > _SHOWN_NODES else ""
        print(f"Error on {', '.join(nodes[:_SHOWN_NODES])}{more}:\n{text}\n", file=sys.stderr)
    failed = sum(len(nodes) for _, nodes in failures.values())
    print(f"{len(files) - failed} compiled, {failed} failed")
    return int(failed > 0)


_SETTINGS: list[CompilerSettings] = []  # filled in each worker


@cache
def _worker_compiler() -> Compiler:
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
