"""How a native function is declared and called."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.references import as_passed
from bunraku_compiler.datatypes.signatures import BlockUse, Overloads, Signature
from bunraku_compiler.evaluator.legacy_api import legacy_arguments
from bunraku_compiler.evaluator.state import Call, Function
from bunraku_compiler.functions.secret_calls import follow_secrets
from bunraku_compiler.values.basic import copied

_Body = TypeVar("_Body", bound=Callable[..., Value])


class Native(Overloads, Function):
    """A function that is written in bunraku itself."""

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        if self.legacy:
            return copied(self._run(call, legacy_arguments(arguments)))
        return self._run(call, arguments)

    def invoke_as_given(self, call: Call, arguments: list[Value]) -> Value:
        result = self._run(call, ["" if each is None and self.legacy else as_passed(each) for each in arguments])
        return copied(result) if self.legacy else result

    def _run(self, call: Call, arguments: list[Value]) -> Value:
        return self._follow(self.select(arguments, call.block is not None).body, call, arguments)

    def _follow(self, body: Callable[..., Value], call: Call, arguments: list[Value]) -> Value:
        if call.scope.compilation.secrets.active:
            return follow_secrets(self.name, body, call, arguments)
        return body(call, *arguments)


def signature_of(
    body: Callable[..., Value], required: Sequence[str], optional: Sequence[str], repeated: str | None, block: BlockUse
) -> Signature:
    code = getattr(getattr(body, "__wrapped__", body), "__code__", None)
    names = code.co_varnames[1 : code.co_argcount] if code else ()
    return Signature(body, required, optional, repeated, block, names=names)


class _Table(dict[str, Native]):
    """Native functions by name."""

    def declare(
        self,
        names: str,
        *required: str,
        optional: Sequence[str] = (),
        repeated: str | None = None,
        block: BlockUse = "none",
        legacy: bool = False,
    ) -> Callable[[_Body], _Body]:
        """One signature of each function in `names`. Signatures are tried in the order of their declaration."""

        def register(body: _Body) -> _Body:
            for name in names.split():
                native = self.setdefault(name, Native(name))
                native.legacy = legacy
                native.signatures.append(signature_of(body, required, optional, repeated, block))
            return body

        return register


CORE = _Table()
EXTENSIONS = _Table()
function = CORE.declare
extension = EXTENSIONS.declare
