"""The Ruby process that holds one catalog's resources of modules' types."""

import json
import os
import re
import signal
from contextlib import suppress

from bunraku_agent.errors import Failure
from bunraku_agent.host.processes import search_path
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Context
from bunraku_agent.providers.ruby.answers import Answers
from bunraku_agent.providers.ruby.declarations import Declarations
from bunraku_agent.providers.ruby.exchange import CatalogExchange
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Sensitive, Value
from bunraku_ruby.errors import RubyError, RubyTimeout, RubyUnavailable
from bunraku_ruby.fork import Fork, Raise
from bunraku_ruby.interpreter import Interpreter

# Their messages are written for the user. For any other error, the place in the module's code helps.
_MEANT = ("Puppet::", "RuntimeError", "ArgumentError")
_YEAR = 365 * 86400


class Session:
    """If the process dies or hangs, that call fails, and the next call starts another with the same resources."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.declarations = Declarations()
        self._answers = Answers(context, self.declarations)
        ruby = context.setup.ruby
        self._interpreter = Interpreter(ruby.program, ruby.puppet_version, {**os.environ, "PATH": search_path()})
        self._fork: Fork | None = None
        # How many processes there have been. What one has read, another cannot change.
        self.starts = 0
        self._declared: dict[Resource, None] = {}
        self._secrets: set[str] = set()
        # What Ruby has said of its work, for when it ends in the middle.
        self._prefetching: str | None = None
        self._broken: list[str] = []
        self._concluding: list[str] = []
        self._program: int | None = None
        context.setup.at_exit.callback(self.close)

    @property
    def has_ruby(self) -> bool:
        return self._interpreter.installed

    def declare(self, resource: Resource) -> dict[str, Value]:
        """Has Ruby make the resource, and check it."""
        declaration = self.declarations.describe(resource, resource.parameters)
        found: dict[str, Value] = self.call(str(resource), "declare", declaration["number"], declaration)
        self._declared[resource] = None
        return found

    def ask(self, resource: Resource, step: str, *arguments: Value) -> Value:
        return self.call(str(resource), step, self.declarations.number_of(resource), *arguments)

    def call(self, what: str, step: str, *arguments: Value) -> Value:
        """Takes one of the steps of shim/bunraku/applying.rb. `what` names the code that runs. Raises Failure."""
        try:
            return self._running(what).call(what, self, "applying", step, *arguments)
        except RubyError as error:
            place = "" if error.class_name.startswith(_MEANT) or not error.backtrace else f" ({error.backtrace[0]})"
            raise Failure(self.scrub(error.message.strip()) + place) from None
        except RubyUnavailable as error:
            self._note_end()
            setting = ". The setting is provider_timeout" if isinstance(error, RubyTimeout) else ""
            raise Failure(f"{error}{setting}") from None

    def ended_since(self, start: int) -> bool:
        return start != self.starts or self._fork is None or self._fork.closed

    def conceal(self, secrets: list[str]) -> None:
        """Any resource's code may print another's secret, as a prefetch does."""
        for secret in secrets:
            self._secrets.update(_spellings(secret))

    def scrub(self, text: str) -> str:
        shown = [secret for secret in self._secrets if secret in text] if text else []
        return Attributes({"secrets": Sensitive(shown)}).scrub(text)

    def answer(self, question: str, arguments: list[Value]) -> Value:
        match question, arguments:
            case "log", [level, message, source]:
                self._context.log.say(level, self.scrub(message), source)
            case "program", [pid]:
                self._program = pid
            case "prefetch", [provider]:
                self._prefetching = provider
            case "concludes", [provider]:
                self._concluding.append(provider)
            case _:
                return self._answers.answer(question, arguments)
        return None

    def in_ruby(self, error: Exception) -> Raise | None:
        return self._answers.in_ruby(error)

    def conclude(self) -> None:
        """After the last resource."""
        if self._concluding:
            try:
                problems = self.call("post_resource_eval", "conclude")
            except Failure as error:
                problems = [str(error)]
            for problem in problems:
                self._context.log.error(self.scrub(problem))

    def close(self) -> None:
        """Ruby's `at_exit` blocks run now. A reboot waits in one, so this comes after the report is sent."""
        if self._fork and not self._fork.closed:
            try:
                self.call("at_exit", "leave")
            except Failure as error:
                self._context.log.error(f"A module's at_exit failed: {error}")
            self._fork.release()
        self._interpreter.close()

    def _running(self, what: str) -> Fork:
        if self._fork and not self._fork.closed:
            return self._fork
        setup = self._context.setup
        timeout = setup.settings.provider_timeout.total_seconds() or _YEAR
        self._fork = fork = self._interpreter.fork(what, CatalogExchange(), timeout)
        fork.outlives_signals = True
        self.starts += 1
        folders = [str(folder.absolute()) for folder in setup.plugin_folders]
        fork.call(what, self, "applying", "start", folders, setup.settings.log_level, list(self._broken))
        for resource in list(self._declared):
            self.declare(resource)
        return fork

    def _note_end(self) -> None:
        if self._program:
            # It has a session of its own, so it outlived Ruby. It is asked, as a package manager must not be killed.
            with suppress(ProcessLookupError):
                os.killpg(self._program, signal.SIGTERM)
        if self._prefetching:
            self._broken.append(self._prefetching)
        for provider in self._concluding:
            self._context.log.error(f"What {provider} had kept for the end of the run is lost, as Ruby has ended")
        self._program = self._prefetching = None
        self._concluding.clear()


def _spellings(secret: str) -> tuple[str, ...]:
    """As it is, as Ruby's `inspect` gives it, and as `Shellwords.escape` puts it in a command."""
    inspected = re.sub(r"#(?=[{$@])", r"\\#", json.dumps(secret, ensure_ascii=False)[1:-1])
    escaped = re.sub(r"[^A-Za-z0-9_.,:+/@\n-]", r"\\\g<0>", secret).replace("\n", "'\n'")
    return secret, inspected, escaped
