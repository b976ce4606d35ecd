"""Calls deferred functions, for the agent."""

from collections.abc import Mapping
from pathlib import Path

from bunraku_catalog.values import Deferred, Value
from bunraku_catalog.wire import Json, from_wire
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.evaluator.rich_data import decode, encode
from bunraku_compiler.request import LogEntry, Node, Standalone
from bunraku_compiler.settings import CompilerSettings
from bunraku_compiler.wiring import new_compilation


class DeferredFunctions:
    """Runs functions on a node, in a compile that makes no catalog."""

    def __init__(
        self,
        settings: CompilerSettings,
        *,
        certname: str,
        facts: Mapping[str, Json],
        modulepath: tuple[Path, ...] = (),
        libdir: Path | None = None,
    ) -> None:
        self._compiler = Compiler(settings)
        node = Node(name=certname, facts=facts)
        codebase = self._compiler.open(node, source=Standalone(modulepath=modulepath, libdir=libdir))
        codebase.inputs.keep_only_variable("facts")
        self._compilation = new_compilation(node, codebase)

    @property
    def logs(self) -> list[LogEntry]:
        return self._compilation.logs

    def call(self, deferred: Deferred) -> Value:
        """Its arguments must hold no Deferred any more."""
        with self._compilation.guarded():
            # The round trips turn the agent's opaque values into the compiler's, and back.
            result = self._compilation.top.call("call", [decode(encode(deferred))], None)
            return from_wire(encode(result))

    def close(self) -> None:
        self._compilation.close()
        self._compiler.close()
