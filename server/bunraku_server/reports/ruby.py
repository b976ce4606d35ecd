"""Runs a report processor that is written in Ruby. Each report gets a clean fork."""

import logging
import os
import re
from collections.abc import Sequence
from contextlib import closing

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.values import Value
from bunraku_catalog.variables import environment_without_secrets
from bunraku_compiler.layout import LIVE
from bunraku_compiler.puppet_settings import SettingValues
from bunraku_compiler.settings import CompilerSettings
from bunraku_ruby.errors import RubyError
from bunraku_ruby.fork import Raise
from bunraku_ruby.interpreter import Interpreter
from bunraku_ruby.values import Exchange
from bunraku_server.logs import level_of

log = logging.getLogger(__name__)

# Their messages are written for a log. That of any other exception may quote a token.
_WORDED_ERRORS = ("Puppet::", "Bunraku::", "Errno::", "LoadError", "OpenSSL::SSL::", "SocketError")
_UNDEFINED_NAME = re.compile(r"undefined [a-z ]+ [`'][\w?!=]+'|uninitialized constant [\w:]+")
_LONGEST_MESSAGE = 2000


class RubyProcessor:
    """Ruby starts with the first report."""

    def __init__(self, name: str, compiler: CompilerSettings) -> None:
        self._name, self._compiler = name, compiler
        self._ruby = Interpreter(compiler.ruby, compiler.full_puppet_version, environment_without_secrets())

    def check(self) -> None:
        if not self._ruby.installed:
            raise BunrakuError(
                f"it needs Ruby, and '{self._compiler.ruby}' is not on the PATH. Install the package ruby"
            )

    def run(self, path: str, libraries: Sequence[str], report: bytes) -> None:
        code = (LIVE.read(path) or b"").decode("utf-8-sig", "replace")
        answers = _Answers(self._name, SettingValues(self._compiler), libraries)
        try:
            with closing(self._ruby.fork(path, Exchange(), self._compiler.ruby_timeout)) as fork:
                fork.call(path, answers, "process_report", self._name, path, code, report.decode(errors="replace"))
        except RubyError as error:
            cause = error.class_name
            if cause.startswith(_WORDED_ERRORS):
                cause = error.message.partition("\n")[0][:_LONGEST_MESSAGE]
            elif undefined := _UNDEFINED_NAME.match(error.message):
                cause = undefined[0]
            raise BunrakuError(f"{error.backtrace[0] if error.backtrace else path}: {cause}") from None

    def close(self) -> None:
        self._ruby.close()


class _NotProvided(BunrakuError):
    """A question that only a compile can answer."""

    def __init__(self, question: str) -> None:
        self.part = "Facter" if question == "facts" else f"Puppet's {question}"
        super().__init__(f"{self.part} is not available in a report processor")


class _Answers:
    """What the shim asks while a processor runs."""

    def __init__(self, name: str, settings: SettingValues, libraries: Sequence[str]) -> None:
        self._name, self._settings, self._libraries = name, settings, libraries

    def answer(self, question: str, arguments: list[Value]) -> Value:
        match question, arguments:
            case "file", _:
                return None
            case "library", [name]:
                return next(filter(os.path.isfile, (f"{folder}/{name}.rb" for folder in self._libraries)), None)
            case "setting", [name]:
                return [self._settings.get(name)] if name in self._settings else []
            case "run mode", []:
                return "server"
            case "log", [level, message]:
                log.log(level_of(level), "the report processor %s: %s", self._name, message[:_LONGEST_MESSAGE])
                return None
        raise _NotProvided(question)

    def in_ruby(self, error: Exception) -> Raise | None:
        return Raise("Bunraku::Unsupported", error.part) if isinstance(error, _NotProvided) else None
