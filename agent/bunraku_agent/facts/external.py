"""External facts: JSON, YAML and text files, and programs that print one of those."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from bunraku_agent.errors import Failure, describe
from bunraku_agent.facts.machine import Facts
from bunraku_agent.host.processes import spawn
from bunraku_agent.log import Log
from bunraku_catalog.errors import DataError
from bunraku_catalog.ruby_json import read_json
from bunraku_catalog.wire import Json


def external_facts(folders: Iterable[Path], timeout: float, log: Log) -> Facts:
    """A later folder, and a later name in a folder, wins."""
    facts: Facts = {}
    for folder in filter(os.path.isdir, folders):
        for path in sorted(folder.glob("[!.]*")):
            if path.is_file() and not path.name.endswith((".bak", ".orig", "~")):
                try:
                    found = _read(path, timeout, log)
                    facts |= {str(name).lower(): value for name, value in found.items() if value is not None}
                except (Failure, DataError, OSError) as error:
                    log.warning(f"The external facts of {path} are left out: {describe(error)}")
    return facts


def _read(path: Path, timeout: float, log: Log) -> Facts:
    parse = {".json": read_json, ".yaml": _yaml, ".txt": _pairs}.get(path.suffix.lower())
    if parse is None:
        return _run(path, timeout, log)
    data = path.read_bytes()
    try:
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError:
        raise Failure("it is not UTF-8") from None
    found = parse(text) if text.strip() else None
    if not isinstance(found, dict | None):
        raise Failure("it must map names to values")
    return found or {}


def _run(path: Path, timeout: float, log: Log) -> Facts:
    """What it printed counts whatever its exit status, since scripts often end with a test that is false."""
    if not os.access(path, os.X_OK):
        raise Failure("it is neither executable nor named .json, .yaml or .txt")
    with path.open("rb") as file:
        start = file.readline(256)
    if start.startswith(b"\xef\xbb\xbf") or (start.startswith(b"#!") and start.endswith(b"\r\n")):
        raise Failure("a script cannot start with a byte order mark, or have CRLF line endings")
    is_program = start.startswith((b"#!", b"\x7fELF"))
    result = spawn([str(path)] if is_program else ["/bin/sh", str(path)], os.environ, timeout=timeout)
    if complaint := result.errors.strip():
        log.warning(f"The external facts' program {path} returned {result.status}, and said: {complaint[-500:]}")
    if ":" in result.output:
        for parse in (read_json, partial(_yaml, symbols="name")):
            with suppress(DataError):
                found = parse(result.output)
                # `motto=note: this` is YAML too.
                if isinstance(found, dict) and not any("=" in str(name) for name in found):
                    return found
    return _pairs(result.output)


def _yaml(text: str, symbols: Literal["name", "as written"] = "as written") -> Json:
    """A program in Ruby prints symbols. In a file, `::1` is an address."""
    from bunraku_catalog.ruby_yaml import YamlReading, read_yaml

    return read_yaml(text, YamlReading(symbols=symbols, dates_as_text=True, plain_keys=True))


def _pairs(text: str) -> Facts:
    pairs = (line.partition("=") for line in text.splitlines() if not line.lstrip().startswith("#"))
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() and value.strip()}
