"""Modules' Python facts."""

import copy
import inspect
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bunraku_agent.errors import Failure, describe
from bunraku_agent.facts.machine import Facts
from bunraku_agent.log import Log
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.python.files import PythonFile, explained, marked
from bunraku_compiler.python.helpers import Helpers
from bunraku_compiler.values.secrets import add_secrets, hearing_unwraps


def python_facts(paths: Sequence[Path], known: Facts, fixed: Facts, timeout: float, log: Log) -> Facts:
    """Each sees the `known` facts and those before it. None can replace one that is `fixed`."""
    found: Facts = {}
    secrets: set[str] = set()  # A file may unwrap one as it loads, and a later fact fail on it.
    for path in paths:
        try:
            file = PythonFile.of(str(path), path.read_bytes())
            # `bunraku facts` writes its answer to standard output.
            helpers = Helpers.beside(file, lambda *values, **_: log.say("debug", " ".join(map(str, values))))
            module = helpers.new_module(file)
            _attempt(partial(exec, file.code, vars(module)), file, helpers, secrets, timeout)
        except (BunrakuError, OSError) as error:
            log.warning(f"The facts of {path} are left out: {describe(error)}")
            continue
        for function in marked(module, "fact"):
            if (name := function.__name__.lower()) in fixed:
                continue
            given = [copy.deepcopy(known | found | fixed)] if inspect.signature(function).parameters else []
            try:
                if (value := _attempt(partial(function, *given), file, helpers, secrets, timeout)) is not None:
                    found[name] = _data(value)
            except Failure as error:
                log.warning(f"The fact {name} is left out: {error}")
    return found


def _attempt(work: Callable[[], object], file: PythonFile, helpers: Helpers, secrets: set[str], timeout: float) -> Any:
    """In a thread, since nothing can interrupt a call that hangs."""
    outcome: list[object] = []

    def run() -> None:
        try:
            with hearing_unwraps(partial(add_secrets, secrets)):
                outcome.append(work())
        except (Exception, SystemExit) as error:
            fault = explained(error, helpers.sources, secrets.copy())
            outcome.append(Failure(f"{fault.location or file.source.path}: {fault.message}"))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(timeout)
    if not outcome:
        raise Failure(f"it took over {timeout:g} seconds")
    if isinstance(outcome[0], Failure):
        raise outcome[0]
    return outcome[0]


def _data(value: object, depth: int = 0) -> object:
    if depth > 100:
        raise Failure("it nests too deeply")
    if isinstance(value, dict):
        return {key: _data(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_data(item, depth + 1) for item in value]
    if not isinstance(value, str | int | float | None):
        raise Failure(f"a fact cannot hold a value of type {type(value).__name__}")
    return value
