"""Runs Ruby outside any compile, to learn what a file defines. What comes of it is shared by all nodes."""

from bunraku_catalog.values import Value
from bunraku_catalog.versions import compare_versions
from bunraku_compiler.errors import CompileError
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.ruby.errors import NotProvided, in_ruby
from bunraku_compiler.ruby.files import FileUses, find_library
from bunraku_compiler.ruby.values import LanguageExchange
from bunraku_ruby.errors import RubyUnavailable
from bunraku_ruby.fork import Raise


class Describer:
    """One Ruby process, which knows the code and nothing of any node."""

    def __init__(self, path: str, codebase: Codebase) -> None:
        self._path = path
        self._codebase: Codebase | None = codebase
        self._files: FileUses | None = FileUses(codebase)
        try:
            self._fork = codebase.ruby.fork(path, LanguageExchange(), codebase.settings.ruby_timeout)
        except RubyUnavailable as error:
            raise CompileError(str(error), code="ruby") from None

    @property
    def closed(self) -> bool:
        return self._fork.closed

    def run(self, operation: str, *arguments: object) -> Value:
        try:
            return self._fork.call(self._path, self, operation, *arguments)
        except RubyUnavailable as error:
            raise CompileError(str(error), code="ruby") from None

    def detach(self) -> None:
        """Lets it outlive the compile that needed it first. It can load nothing more."""
        self._codebase = self._files = None

    def answer(self, question: str, arguments: list[Value]) -> Value:
        match question, arguments:
            case "file", [use, path] if self._files:
                return self._files.note(use, path)
            case "library", [name] if self._codebase:
                return find_library(name, self._codebase)
            case "versioncmp", [left, right, ignore_trailing_zeroes]:
                return compare_versions(left, right, ignore_trailing_zeroes)
            case "log", _:
                return None  # It belongs to no node's compile.
        raise NotProvided(f"Asking for '{question}' while {self._path} is loaded")

    def in_ruby(self, error: Exception) -> Raise | None:
        return in_ruby(error, None)

    def close(self) -> None:
        self._fork.close()
