"""Functions that modules write in Ruby, in either of Puppet's APIs. Signatures are checked here, bodies run there."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json
from bunraku_compiler.datatypes.base import ANY_SIZE, Alias, Bounds, DataType, unaliased
from bunraku_compiler.datatypes.inference import mismatch
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.datatypes.signatures import Overloads, Signature
from bunraku_compiler.errors import CompileError
from bunraku_compiler.functions.registry import Block, Call, Native, legacy_arguments
from bunraku_compiler.ruby.purity import impurity
from bunraku_compiler.ruby.session import load, source_of
from bunraku_compiler.ruby.sidecar import RubyError

if TYPE_CHECKING:
    from bunraku_compiler.loading.loader import Loader
    from bunraku_compiler.runtime.scope import Scope


@dataclass(eq=False, repr=False)
class _Dispatch(Signature):
    """Its body is its number in the function."""

    block_arity: Bounds = ANY_SIZE
    complains: bool = False  # an argument_mismatch: what it returns is an error's text

    def suits(self, block: Block | None) -> bool:
        low, high = self.block_arity
        return block is None or (block.takes(int(low)) and (block.arity <= high or block.takes(block.arity + 1)))


class RubyFunction:
    def __init__(self, name: str, path: str, legacy: bool) -> None:
        self.name = name
        self.legacy = legacy
        self._path = path

    def _dispatches(self, loader: "Loader") -> list[_Dispatch]:
        return loader.inputs.memo(self, self._load, loader)

    def _load(self, loader: "Loader") -> list[_Dispatch]:
        try:
            described = load(loader, "load_function", self._path, self.name, self._path)
        except RubyError as error:
            raise self._explained(error) from None
        local = {}
        for text in described["types"]:
            name, _, definition = map(str.strip, text.partition("="))
            local[name.lower()] = Alias(name), definition

        def find(name: str) -> DataType | None:
            return local[name.lower()][0] if name.lower() in local else loader.data_type(name)

        for alias, definition in local.values():
            alias.resolve(parse_type(definition, find))
        return [
            _dispatch(number, each, lambda text: parse_type(text, find))
            for number, each in enumerate(described["dispatches"])
        ]

    def _impurity(self, loader: "Loader") -> str | None:
        return impurity(source_of(self._path, loader), loader, template=False)

    def _explained(self, error: RubyError) -> CompileError:
        file, line = error.backtrace[0] if error.backtrace else (self._path, 0)
        return CompileError(error.message).within(f"in {self.name}(), at {file}{f':{line}' if line else ''}")

    def return_type(self, scope: "Scope") -> DataType | None:
        if scope.compilation.loader.sidecar.program is None:
            return None
        returns = self._dispatches(scope.compilation.loader)[0].returns
        return unaliased(returns) if isinstance(returns, DataType) else None

    def prepare(self, call: Call) -> str:
        """Gives its path. It comes before a run, as even a function that fails or finds nothing has read something."""
        self._dispatches(call.compilation.loader)
        if fault := call.inputs.memo((self, "impurity"), self._impurity, call.compilation.loader):
            call.inputs.volatile(f"the Ruby function {self.name}, which uses {fault}")
        return self._path

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        return self.invoke_as_given(call, legacy_arguments(arguments) if self.legacy else arguments)

    def invoke_as_given(self, call: Call, arguments: list[Value]) -> Value:
        self.prepare(call)
        dispatches = self._dispatches(call.compilation.loader)
        suited: list[Signature] = [
            each for each in sorted(dispatches, key=lambda each: each.complains) if each.suits(call.block)
        ]
        if not suited:
            raise CompileError(f"'{self.name}' does not take a block with this number of parameters")
        chosen = Overloads(self.name, suited).select(arguments, call.block is not None)
        assert isinstance(chosen, _Dispatch)
        ruby = call.compilation.ruby
        block = call.block and [ruby.handle(call.block), call.block.arity]
        try:
            result = ruby.run(
                call,
                self._path,
                "function",
                self._path,
                self.name,
                chosen.body,
                ruby.handle(call.scope),
                arguments,
                block,
            )
        except RubyError as error:
            raise self._explained(error) from None
        if chosen.complains:
            raise CompileError(f"'{self.name}' {result}")
        if isinstance(chosen.returns, DataType) and not chosen.returns.accepts(result):
            raise CompileError(
                f"The value returned from '{self.name}' has the wrong type: it {mismatch(chosen.returns, result)}"
            )
        return result


def legacy_function(name: str, loader: "Loader") -> RubyFunction | None:
    """The Ruby that `function_NAME` runs, which is the legacy file even where a modern function has that name."""
    usual = loader.function(name)
    if isinstance(usual, RubyFunction) and usual.legacy:
        return usual
    path = None if isinstance(usual, Native) else loader.plugins("lib/puppet/parser/functions").get(name)
    return loader.inputs.memo(("legacy function", name), RubyFunction, name, path, True) if path else None


def call_as_given(name: str, call: Call, arguments: list[Value]) -> Value:
    """`scope.function_NAME([...])`: Ruby hands a legacy function its arguments unconverted."""
    loader = call.compilation.loader
    function = legacy_function(name, loader) or loader.required_function(name)
    if isinstance(function, RubyFunction | Native):
        return function.invoke_as_given(call, arguments)
    return function.invoke(call, arguments)


def _dispatch(number: int, described: Json, parse: Callable[[str], DataType]) -> _Dispatch:
    block, block_type = described["block"]
    parameters = getattr(unaliased(parse(block_type)), "parameters", [])
    parameters = parameters[0] if parameters and type(parameters[0]) is list else parameters
    counts = [math.inf if type(each) is not int else each for each in parameters if not isinstance(each, DataType)]
    fixed = Bounds(len(parameters), len(parameters)) if parameters else Bounds()
    return _Dispatch(
        body=number,
        required=list(map(parse, described["required"])),
        optional=list(map(parse, described["optional"])),
        repeated=described["repeated"] and parse(described["repeated"]),
        block=block,
        returns=described["returns"] and parse(described["returns"]),
        names=described["names"],
        block_arity=Bounds(*counts[:2]) if counts and counts[0] != math.inf else fixed,
        complains=described["complains"],
    )
