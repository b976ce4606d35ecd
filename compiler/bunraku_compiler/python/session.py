"""The Python side of one compile: its modules, its declarations, and which body of code is running."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from bunraku_catalog.schemas import AGENT_FACT, TypeSchema
from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.resource import Resource
from bunraku_compiler.evaluator.secrets import Flow
from bunraku_compiler.evaluator.state import Compilation, Scope, per_compile
from bunraku_compiler.python.expansion import Each
from bunraku_compiler.python.files import PythonFile, explained, line_start, load_file
from bunraku_compiler.python.helpers import Helpers
from bunraku_compiler.python.purity import impurity
from bunraku_compiler.python.targets import Address, Link
from bunraku_compiler.python.values import Deferred, Sensitive, to_puppet, to_python
from bunraku_compiler.syntax.definitions import ContainerDefinition
from bunraku_compiler.values.secrets import hearing_unwraps


@dataclass(eq=False)
class Body:
    """One run of a class, a defined type, a node, a function or the top of a file."""

    session: "Session"
    scope: Scope
    # Why nothing may be declared here, if that is so.
    refusal: str | None
    flow: Flow
    entries: list["StateEntry"] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    amendments: list["Amendment"] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    delayed: list[tuple[str, Position | None]] = field(default_factory=list)
    included: list[Resource] = field(default_factory=list)
    ordered: bool = False
    ordered_from: int = 0  # how many entries it had when ordered mode began
    # An error that the compile met on this code's behalf. Catching it would leave a class half evaluated.
    failure: CompileError | None = None

    def here(self) -> Position | None:
        """The line of users' code that is running."""
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code.co_filename not in self.session.sources:
            frame = frame.f_back
        return line_start(self.session.sources[frame.f_code.co_filename], frame.f_lineno) if frame else None


@dataclass(eq=False)
class StateEntry:
    """One id's declaration of one type."""

    address: Address
    verb: str
    kind: TypeSchema | ContainerDefinition
    body: Body
    position: Position | None
    # As they were given, for highstate data.
    arguments: dict[str, Any]
    expansion: list[Each] | None
    # By key. Without an expansion, the one key is None.
    instances: dict[str | int | None, Resource] = field(default_factory=dict)
    # It was called, and has left the catalog.
    ran: bool = False
    failed: bool = False


class Amendment(NamedTuple):
    """An `extend`."""

    address: Address
    verb: str
    arguments: dict[str, Any]
    body: Body
    position: Position | None


_running: ContextVar[Body] = ContextVar("body")


def current() -> Body:
    if body := _running.get(None):
        return body
    raise CompileError("bunraku.dsl works only in code that bunraku runs. Try: bunraku apply FILE")


def note_method(declaration: object, name: str) -> None:
    if body := _running.get(None):
        body.session.uncalled[declaration] = name, body.here()


@contextmanager
def calling(declares: bool = False) -> Iterator[Body]:
    """Around the work of each call from users' code into the compile."""
    body = current()
    try:
        if declares and body.refusal:
            raise CompileError(body.refusal)
        yield body
    except CompileError as error:
        body.failure = body.failure or error.at(body.here())
        raise


class Session:
    """What the Python code of one compile has loaded and declared."""

    def __init__(self, compilation: Compilation) -> None:
        self.compilation = compilation
        compilation.ran_python = True
        self._helpers = _CompileHelpers(self)
        self.sources = self._helpers.sources
        self.files: dict[str, PythonFile] = {}
        self.modules: dict[str, ModuleType] = {}
        self.entries: dict[tuple[str, str], StateEntry] = {}  # by type and id
        self.links: list[Link] = []
        self.amendments: list[Amendment] = []  # those whose resource is not declared yet
        self.anonymous: dict[Resource, int] = {}  # how many each container has had
        # Each declaration whose method was named and has not been called since, with that name and its place.
        self.uncalled: dict[object, tuple[str, Position | None]] = {}
        self.signatures: dict[object, Any] = {}
        self.global_secrets: list[Value] = []  # what the tops of files have read, and so any body may

    @contextmanager
    def running(self, scope: Scope, refusal: str | None = None) -> Iterator[Body]:
        """Around users' code. Whatever it raises leaves as a CompileError at its own line."""
        self.compilation.spoil_journal()
        secrets = self.compilation.secrets
        flow = Flow(secrets, self.global_secrets, opens_sensitive=False)
        flow.literals = lambda: (file.literals for file in self.files.values())
        token = _running.set(body := Body(self, scope, refusal, flow))
        try:
            # Except under `apply`, standard output may be carrying a catalog.
            with (
                hearing_unwraps(lambda value: flow.read(secrets.add(value))),
                redirect_stdout(sys.stdout if self.compilation.codebase.host else sys.stderr),
            ):
                yield body
            if body.failure:
                raise body.failure
        except (MemoryError, KeyboardInterrupt):
            raise
        except BaseException as error:
            if not isinstance(error, Exception) and _is_ours(type(error)):
                raise
            raise explained(error, self.sources, secrets.texts) from None
        finally:
            _running.reset(token)

    def load(self, file: PythonFile) -> None:
        """Runs a file. The caller is `running`."""
        self.modules[file.source.path] = module = self._helpers.new_module(file)
        self.run(file, module)

    def run(self, file: PythonFile, module: ModuleType) -> None:
        inputs, path = self.compilation.inputs, file.source.path
        if reason := inputs.memo((file, "impurity"), impurity, file):
            inputs.unwatched(f"{path} {reason}")
        self.files[path] = file
        exec(file.code, vars(module))
        if (flow := current().flow).has_secret():
            self.global_secrets += flow.secrets_read

    def inward(self, value: object) -> Value:
        converted = to_puppet(value)
        self.compilation.secrets.add_wrapped(converted, inside=False)
        body = _running.get(None)
        return body.flow.give(converted) if body else converted

    def outward(self, value: object) -> Any:
        self.compilation.secrets.add_wrapped(value, inside=False)
        if body := _running.get(None):
            body.flow.read(value)
        return to_python(value)

    def serves_own_agent(self) -> bool:
        return self.compilation.inputs.variable("facts", [AGENT_FACT])[0] is not None


class _CompileHelpers(Helpers):
    """The helpers of one compile. They are read through its `Inputs`, and each is run at most once."""

    def __init__(self, session: Session) -> None:
        compilation = session.compilation
        super().__init__(compilation.codebase.plugins.python_roots, compilation.inputs, _print)
        self._session = session

    def read(self, path: str) -> PythonFile:
        return load_file(path, self._session.compilation.inputs)

    def run(self, file: PythonFile, module: ModuleType) -> None:
        body = current()
        # It would declare in whichever body happened to import it first.
        refusal, body.refusal = body.refusal, "A helper declares nothing at its top level. Move this into a function"
        try:
            self._session.run(file, module)
        finally:
            body.refusal = refusal

    def module(self, names: tuple[str, ...]) -> ModuleType:
        found = super().module(names)
        # Another body may have run it, and left a secret there, since this one began.
        current().flow.read(list(self._session.global_secrets))
        return found


session_of = per_compile(Session)


def _is_ours(kind: type) -> bool:
    """Users' files run under the name of this package, which has no exception of its own."""
    return kind.__module__.startswith("bunraku") and kind.__module__ != __package__


def _print(*values: object, sep: str | None = " ", end: object = None, file: Any = None, flush: bool = False) -> None:
    """What is printed becomes a notice."""
    values = tuple(repr(each) if isinstance(each, Sensitive | Deferred) else each for each in values)
    if file is not None:
        print(*values, sep=sep, end=None if end is None else str(end), file=file, flush=flush)
        return
    body = current()
    texts = body.flow.give(list(map(str, values)))
    body.session.compilation.log("notice", (" " if sep is None else sep).join(texts), body.here())
