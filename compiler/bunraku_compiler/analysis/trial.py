"""A compile for a test: of a class, a defined type, a node or one call, with Hiera data that lies in no file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from bunraku_catalog.values import Value
from bunraku_catalog.wire import WireCatalog
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.errors import Source
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.run import compile_catalog
from bunraku_compiler.evaluator.state import Compilation, Scope
from bunraku_compiler.hiera.backends import Backend
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.layers import Layer
from bunraku_compiler.hiera.lookup import hiera_of
from bunraku_compiler.request import LogEntry, Node, Standalone, Store
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.syntax.cache import TreeCache
from bunraku_compiler.syntax.definitions import Program
from bunraku_compiler.values.basic import MISSING, copied

_PRE_CONDITION = "(pre_condition)"
_DATA = "the test's Hiera data"


class _GivenData(Layer):
    """A layer of one level, which is its own backend."""

    def __init__(self, values: Mapping[Value, Value]) -> None:
        super().__init__(_DATA, (), None)
        self._values = values

    def backends(self, scope: Scope) -> list[list[Backend]]:
        return [[self]]

    def lookup(self, path: Sequence[str | int], context: Context, merge: object) -> Value:
        return self.get(path, context)

    def get(self, path: Sequence[str | int], context: Context) -> Value:
        return context.interpolate(copied(self._values[path[0]])) if path[0] in self._values else MISSING

    def keys(self, context: Context) -> Collection[Value]:
        return self._values.keys()

    def parameters(self, name: str, context: Context) -> Collection[str]:
        keys = (str(key).rpartition("::") for key in self._values)
        return [parameter for owner, _, parameter in keys if owner == name]

    def place(self, key: str) -> str:
        return _DATA


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What one test gives a compile."""

    compiler: Compiler
    source: Standalone
    node: Node
    store: Store
    hiera: Mapping[Value, Value]
    pre_condition: str
    runs_main_manifest: bool
    # Code that runs last, in a scope of its own with these variables. Without any, the node's block runs.
    subject: str | None = None
    variables: dict[str, Value] = field(default_factory=dict)

    def compile(self) -> tuple[WireCatalog, list[LogEntry], Collection[str]]:
        """The catalog, the log, and the texts that are secret."""

        def work(compilation: Compilation) -> tuple[WireCatalog, list[LogEntry], Collection[str]]:
            catalog = compile_catalog(compilation, self._run_main, node_block=self.subject is None)
            return catalog, compilation.concealed_logs(), compilation.secrets.texts

        return self.compiler.examine(self.node, work, self.store, self._source())[0]

    def call(self, name: str, arguments: list[Value]) -> Value:
        def work(compilation: Compilation) -> Value:
            with compilation.guarded():
                self._run_main(compilation)
                compilation.secrets.add_wrapped(arguments, inside=False)
                # Ruby's changes in place are undone when the compile ends.
                return copied(compilation.top.call(name, arguments, None))

        return self.compiler.examine(self.node, work, self.store, self._source())[0]

    def _source(self) -> Standalone:
        """Definitions are shared by all compiles of a source, so a pre-condition that has any makes a new one."""
        if self.pre_condition and _parsed(_PRE_CONDITION, self.pre_condition).definitions:
            return replace(self.source, code=self.pre_condition, code_name=_PRE_CONDITION)
        return self.source

    def _run_main(self, compilation: Compilation) -> None:
        top = compilation.top
        compilation.secrets.add_wrapped([dict(self.hiera), self.variables], inside=False)
        if self.hiera:
            hiera_of(compilation).put_first(_GivenData(self.hiera))
        for program in compilation.loader.manifests.site.programs:
            if self.runs_main_manifest or program.source.path == _PRE_CONDITION:
                evaluate(program.body, top)
        if self.pre_condition and self._source().code is None:
            evaluate(compilation.codebase.parse(Source(_PRE_CONDITION, self.pre_condition), keep=False).body, top)
        if self.subject:
            evaluate(_parsed("(test)", self.subject).body, top.child(dict(self.variables)))


@lru_cache(maxsize=1024)
def _parsed(name: str, code: str) -> Program:
    return TreeCache(CompilerSettings()).parse(Source(name, code), keep=False)
