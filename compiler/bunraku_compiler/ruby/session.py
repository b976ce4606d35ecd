"""One compile's Ruby process."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.secrets import Flow
from bunraku_compiler.evaluator.state import Call, Compilation
from bunraku_compiler.ruby.errors import NOT_FOUND, VardirRefused
from bunraku_compiler.ruby.files import FileUses
from bunraku_compiler.ruby.shared_state import keeps_values
from bunraku_compiler.ruby.values import CompileExchange
from bunraku_ruby.errors import RubyError, RubyTimeout, RubyUnavailable
from bunraku_ruby.fork import Answerer, Fork, Raise

_FUNCTION_CALLS = frozenset({"call_function", "call_legacy_function", "call_own"})
# For each question that brings values into the compile, where they start. Before them are names, such as a function's.
_FIRST_VALUE: dict[object, int] = {
    ("scope", "call"): 3,
    ("scope", "call as given"): 3,
    ("scope", "dispatch"): 4,
    ("scope", "assign"): 3,
    ("scope", "rebind"): 3,
    ("scope", "child"): 2,
    ("catalog", "declare"): 3,
    ("catalog", "declare classes"): 2,
    ("resource", "set"): 3,
    ("resource", "tag"): 2,
    "lookup context": 2,
    "block": 1,
    "log": 1,
    "argument changed": 1,
}


class _FollowedAnswerer:
    """Follows secrets through the questions that Ruby asks while it runs, and through their answers."""

    def __init__(self, answerer: Answerer, flow: Flow) -> None:
        self._answerer = answerer
        self._flow = flow
        self.given: list[Value] = []

    def answer(self, question: str, arguments: list[Value]) -> Value:
        subject = (question, arguments[0]) if question in ("scope", "catalog", "resource") else question
        start = _FIRST_VALUE.get(subject, len(arguments))
        answer = self._answerer.answer(question, arguments[:start] + self._flow.give(arguments[start:]))
        self.given.append(self._flow.read(answer))
        self._flow.has_secret()
        return answer

    def in_ruby(self, error: Exception) -> Raise | None:
        return self._answerer.in_ruby(error)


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
        self.running = ""  # the file of the innermost call
        self.calls: list[Call] = []  # those that Ruby is serving, outermost first
        self._flows: list[Flow] = []  # of those calls
        self._secrets_read: dict[str, dict[int, Value]] = {}  # by each file, which may remember them for a later call
        self.loaded: dict[str, Value] = {}  # what each function's file gave, by its path
        self.helper_variables: set[str] = set()  # named by templates that define methods, which others may call
        self._vardir = ExitStack()
        self._vardir_depth = 0  # how many calls were open when the last of them took the vardir; 0 if none has it
        compilation.on_close.append(self.close)

    def run(self, call: Call, file: str, operation: str, *arguments: object, given: Sequence[Value] = ()) -> Value:
        """`file` is the code that runs, for errors. `given` holds a function's arguments, or a template's text."""
        compilation = self._compilation
        self.calls.append(call)
        outer, self.running = self.running, file
        # A block that Ruby gave is a part of the run that gave it, and sees all that that has read.
        flow = self._flows[-1] if self._flows and operation == "call_block" else Flow(compilation.secrets)
        self._flows.append(flow)
        flow.read([*arguments, *given])
        if (
            operation in _FUNCTION_CALLS
            and file in self._secrets_read
            and keeps_values(call, file, self.files.libraries)
        ):
            flow.read(list(self._secrets_read[file].values()))
        flow.has_secret()
        try:
            if self._fork is None:
                self._fork = compilation.codebase.ruby.fork(file, self.exchange, compilation.settings.ruby_timeout)
                self._fork.call(file, self._answerer(self, call, ()), "watch_outside")
            with compilation.deeper(None, call.position):
                answerer = _FollowedAnswerer(self._answerer(self, call, given), flow)
                result = self._fork.call(file, answerer, operation, *arguments)
            # Ruby may have written into the arrays and hashes that it was given.
            return flow.give([result, *arguments, *answerer.given])[0]
        except RubyTimeout as error:
            raise CompileError(f"{error}. The setting is ruby_timeout", code="limit") from None
        except RubyUnavailable as error:
            raise CompileError(str(error), code="ruby") from None
        except RubyError as error:
            if error.class_name != NOT_FOUND:
                flow.failed(error.message)
            raise
        finally:
            took_vardir = self._vardir_depth == len(self.calls)
            if flow.secrets_read:
                self._secrets_read.setdefault(file, {}).update((id(each), each) for each in flow.secrets_read)
            self.calls.pop()
            self.running = outer
            self._flows.pop()
            if took_vardir:
                self._leave_vardir()

    def use_vardir(self, vardir: str) -> None:
        """On a server, the running call has the folder to itself until it ends."""
        guard = self._compilation.codebase.vardir_guard
        if guard and not self._vardir_depth:
            try:
                self._vardir.enter_context(guard(vardir))
            except BunrakuError as error:
                raise VardirRefused(str(error)) from None
            self._vardir_depth = len(self.calls)

    def _leave_vardir(self) -> None:
        self._vardir_depth = 0
        try:
            self._vardir.close()
        except BunrakuError as error:
            raise VardirRefused(str(error)) from None

    def close(self) -> None:
        if self._fork:
            self._fork.close()
        self.exchange.undo()
