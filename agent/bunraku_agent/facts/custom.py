"""Modules' Ruby facts."""

import os
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bunraku_agent.facts.machine import Facts
from bunraku_agent.host.processes import search_path
from bunraku_agent.log import Log
from bunraku_catalog.values import Value
from bunraku_catalog.versions import compare_versions
from bunraku_ruby.errors import RubyError, RubyTimeout, RubyUnavailable
from bunraku_ruby.fork import Raise
from bunraku_ruby.interpreter import Interpreter
from bunraku_ruby.values import Exchange

if TYPE_CHECKING:
    from bunraku_agent.providers.ruby.answers import Answers


class Known(NamedTuple):
    """The facts that are settled before Ruby starts, the weakest first."""

    core: Facts
    # Only a Ruby fact with a weight over 10,000 replaces one of these.
    external: Facts
    fixed: Facts


def custom_facts(
    files: list[str], libraries: Sequence[Path], known: Known, puppet: Facts, ruby: str, timeout: float, log: Log
) -> Facts:
    """`libraries` are where the files' `require` looks. `puppet` answers `Puppet[:name]`."""
    interpreter = Interpreter(ruby, known.core["puppetversion"], {**os.environ, "PATH": search_path()})
    if not interpreter.installed:
        log.warning(f"{len(files)} files of Ruby facts, such as {files[0]}, are left out: install the package ruby")
        return {}
    resolving = _Resolving(libraries, known.core, puppet, log)
    broken: list[str] = []
    with closing(interpreter):
        # A fact that hangs or exits takes its process with it. The next process goes on without that fact.
        while True:
            try:
                with closing(interpreter.fork("Ruby facts", Exchange(), timeout)) as fork:
                    fork.timed_apart = ("begin", "end")
                    fixed = resolving.found | known.fixed
                    fork.call("the facts", resolving, "resolve_facts", files, known.core, known.external, fixed, broken)
            except (RubyError, RubyUnavailable) as error:
                if not resolving.running:
                    log.warning(f"Ruby facts are left out: {error}")
                    break
                cause = f"took over {timeout:g} seconds" if isinstance(error, RubyTimeout) else "ended Ruby"
                log.warning(f"{resolving.running[-1]} is left out: it {cause}")
                broken.append(resolving.running[-1])
                resolving.running.clear()
            else:
                break
    return resolving.found


class _Resolving:
    """Answers the facts' questions, and gathers their values."""

    def __init__(self, libraries: Sequence[Path], core: Facts, puppet: Facts, log: Log) -> None:
        self._core = core
        self._libraries = libraries
        self._puppet = puppet
        self._log = log
        self.found: Facts = {}
        self.running: list[str] = []  # the files and facts whose code is running, outermost first

    def answer(self, question: str, arguments: list[Value]) -> Value:
        match question, arguments:
            case "begin", [what]:
                self.running.append(what)
            case "end", []:
                self.running.pop()
            case "fact", [name, value]:
                self.found[name] = value
            case "log", [level, message, *_]:
                self._log.say("debug" if level in ("debug", "info", "notice") else "warning", message)
            case "file", _:
                pass  # Facts are never reused, so what they read needs no record.
            case "library", [name]:
                paths = (library.absolute() / f"{name}.rb" for library in self._libraries)
                return next((str(path) for path in paths if path.is_file()), None)
            case "setting", [name]:
                return [self._puppet[name]] if name in self._puppet else []
            case "run mode", []:
                return "user" if self._puppet.get("name") == "apply" else "agent"
            case "versioncmp", [left, right, ignore_trailing_zeroes]:
                return compare_versions(left, right, ignore_trailing_zeroes)
            case "libraries", []:
                return [str(library.absolute()) for library in self._libraries]
            case "default provider", [name]:
                return self._puppet[f"{name}_provider"]
            case _:
                return self._about_resources.answer(question, arguments)
        return None

    def in_ruby(self, error: Exception) -> Raise | None:
        return self._about_resources.in_ruby(error)

    @cached_property
    def _about_resources(self) -> "Answers":
        from bunraku_agent.facts.resources import answers_for_facts

        return answers_for_facts(self._core, self._puppet, self._log)
