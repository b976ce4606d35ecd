"""Modules' Ruby facts, run by plain `ruby` under the stand-in for Facter in facter.rb."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bunraku_agent.errors import TimedOut
from bunraku_agent.facts.machine import Facts
from bunraku_agent.log import Log
from bunraku_agent.processes import search_path, spawn, which
from bunraku_catalog.wire import Json

_SHIM = Path(__file__).with_name("facter.rb")


def custom_facts(
    libraries: Sequence[Path], known: Facts, fixed: Facts, puppet: Facts, ruby: str, timeout: float, log: Log
) -> Facts:
    """Ruby code sees the `known` facts, and cannot replace those that are `fixed`. `puppet` answers `Puppet[:name]`."""
    files = [str(file) for library in libraries for file in sorted(library.glob("facter/*.rb"))]
    if not files:
        return {}
    if not which(ruby):
        log.warning(f"{len(files)} files of Ruby facts, such as {files[0]}, are left out: install the package ruby")
        return {}
    found: Facts = {}
    broken: list[str] = []
    request = {"files": files, "libraries": list(map(str, libraries)), "core": known, "puppet": puppet}
    # A fact that hangs or exits takes the process with it. The next process goes on without that fact.
    while True:
        records, errors = _attempt(ruby, {**request, "fixed": found | fixed, "broken": broken}, timeout)
        running = []
        for kind, name, value in records:
            if kind == "begin":
                running.append(name)
            elif kind == "end":
                running.pop()
            elif kind == "fact":
                found[name] = value
            elif kind in ("warning", "debug"):
                log.say(kind, f"{name}: {value}")
        if records and records[-1][0] == "done":
            return found
        if not running:
            log.warning(f"Ruby facts are left out: {ruby} stopped: {errors[-500:]}")
            return found
        hung = records[-1][0] == "timeout"
        log.warning(f"{running[-1]} is left out: it {f'took over {timeout:g} seconds' if hung else 'ended Ruby'}")
        broken.append(running[-1])


def _attempt(ruby: str, request: Facts, timeout: float) -> tuple[list[Json], str]:
    errors = ""
    with open(os.memfd_create("facts"), "rb") as channel:
        # The shim times each fact. This limit is for a Ruby too stuck to do that.
        with suppress(TimedOut):
            errors = spawn(
                [ruby, "-W0", "-Eutf-8", str(_SHIM), str(channel.fileno()), str(timeout)],
                {**os.environ, "PATH": search_path()},
                stdin=json.dumps(request).encode(),
                timeout=timeout * (len(request["files"]) + 10),
                pass_fds=[channel.fileno()],
            ).errors
        channel.seek(0)
        return [json.loads(line) for line in channel if line.endswith(b"\n")], errors
