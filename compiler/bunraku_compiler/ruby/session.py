"""One compile's Ruby process."""

from collections.abc import Callable, Sequence

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call, Compilation
from bunraku_compiler.ruby.files import FileUses
from bunraku_compiler.ruby.values import CompileExchange
from bunraku_ruby.errors import RubyTimeout, RubyUnavailable
from bunraku_ruby.fork import Answerer, Fork


class Session:
    """A Ruby process, which starts clean when the compile first needs it, and ends with the compile.

    For each call, `answerer` makes what answers the questions of the code that runs.
    """

    def __init__(
        self, compilation: Compilation, answerer: Callable[["Session", Call, Sequence[Value]], Answerer]
    ) -> None:
        self._compilation = compilation
        self._answerer = answerer
        self._fork: Fork | None = None
        self.exchange = CompileExchange(compilation)
        self.files = FileUses(compilation.codebase)
        self.calls: list[Call] = []  # those that Ruby is serving, outermost first
        self.loaded: dict[str, Value] = {}  # what each function's file gave, by its path
        self.helper_variables: set[str] = set()  # named by templates that define methods, which others may call
        compilation.on_close.append(self.close)

    def run(self, call: Call, file: str, operation: str, *arguments: object, given: Sequence[Value] = ()) -> Value:
        """`file` is the code that runs, for errors. `given` holds a function's arguments, or a template's text."""
        compilation = self._compilation
        self.calls.append(call)
        try:
            if self._fork is None:
                self._fork = compilation.codebase.ruby.fork(file, self.exchange, compilation.settings.ruby_timeout)
            with compilation.deeper(None, call.position):
                return self._fork.call(file, self._answerer(self, call, given), operation, *arguments)
        except RubyTimeout as error:
            raise CompileError(f"{error}. The setting is ruby_timeout", code="limit") from None
        except RubyUnavailable as error:
            raise CompileError(str(error), code="ruby") from None
        finally:
            self.calls.pop()

    def close(self) -> None:
        if self._fork:
            self._fork.close()
        self.exchange.undo()
