"""A module's function that is written in Python."""

import inspect
from collections.abc import Callable

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.inference import mismatch
from bunraku_compiler.datatypes.signatures import Overloads, Signature
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call, Function, Scope
from bunraku_compiler.loading.loader import Loader
from bunraku_compiler.python.annotations import puppet_type, unmet
from bunraku_compiler.python.files import PythonFile, marked
from bunraku_compiler.python.session import Session, session_of

_NO_DECLARING = "A function cannot declare resources. A defined type can"


class PythonFunction(Function):
    def __init__(self, name: str, file: PythonFile) -> None:
        self.name, self._file = name, file

    def return_type(self, scope: Scope) -> None:
        """Unknown, because a function that is only ever deferred may import what only nodes have."""

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        compilation = call.compilation
        session, loader = session_of(compilation), compilation.loader
        with compilation.deeper(f"in {self.name}(), called", call.position):
            overloads = self._overloads(session)
        chosen = overloads.select(arguments, call.block is not None)
        function, signature = chosen.body
        with compilation.deeper(f"in {self.name}(), called", call.position), session.running(call.scope, _NO_DECLARING):
            parameters = list(signature.parameters.values())
            for index, argument in enumerate(arguments):
                parameter = parameters[min(index, len(parameters) - 1)]
                for message in unmet(parameter.annotation, argument, loader):
                    raise CompileError(f"'{self.name}' parameter '{parameter.name}' {message}")
            result = session.inward(function(*map(session.outward, arguments)))
        if not chosen.returns.accepts(result):  # type: ignore[union-attr]
            fault = mismatch(chosen.returns, result)  # type: ignore[arg-type]
            raise CompileError(f"The value returned from '{self.name}' has the wrong type: it {fault}")
        return result

    def _overloads(self, session: Session) -> Overloads:
        source, compilation = self._file.source, session.compilation
        if source.path not in session.signatures:
            try:
                with session.running(compilation.top, _NO_DECLARING):
                    session.load(self._file)
                    if not (functions := marked(session.modules[source.path], "function")):
                        raise CompileError(f"This file must have a @function, to be '{self.name}'")
                    signatures = [_signature(each, compilation.loader) for each in functions]
            except CompileError as error:
                raise error.at((source, 0)) from None
            session.signatures[source.path] = Overloads(self.name, signatures)
        overloads: Overloads = session.signatures[source.path]
        return overloads


def _signature(function: Callable[..., object], loader: Loader) -> Signature:
    signature = inspect.signature(function, eval_str=True)
    required, optional, repeated = list[DataType](), list[DataType](), None
    for parameter in signature.parameters.values():
        kind = puppet_type(parameter.annotation, loader)
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD):
            raise CompileError(f"Puppet passes arguments by position, so nothing could fill '{parameter.name}'")
        if parameter.kind is parameter.VAR_POSITIONAL:
            repeated = kind
        else:
            (required if parameter.default is parameter.empty else optional).append(kind)
    returns = puppet_type(signature.return_annotation, loader)
    return Signature((function, signature), required, optional, repeated, "none", returns, list(signature.parameters))
