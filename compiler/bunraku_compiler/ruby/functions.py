"""Functions that modules write in Ruby, in either of Puppet's APIs. Signatures are checked here, bodies run there."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypedDict

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import ANY_SIZE, Alias, Bounds, DataType, unaliased
from bunraku_compiler.datatypes.inference import mismatch
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.datatypes.signatures import BlockUse, Overloads, Signature
from bunraku_compiler.errors import BadArgument, CompileError
from bunraku_compiler.evaluator.jumps import NotFound
from bunraku_compiler.evaluator.legacy_api import legacy_arguments
from bunraku_compiler.evaluator.state import Block, Call, Compilation, Function, Scope, per_compile
from bunraku_compiler.loading.function_files import LEGACY
from bunraku_compiler.loading.loader import Loader
from bunraku_compiler.ruby.about_scopes import block_of
from bunraku_compiler.ruby.answers import Answers
from bunraku_compiler.ruby.errors import NOT_FOUND, RubyFailure
from bunraku_compiler.ruby.files import plugin
from bunraku_compiler.ruby.session import Session
from bunraku_compiler.ruby.shared_state import places_of_file, share
from bunraku_compiler.ruby.values import Lent
from bunraku_ruby.errors import RubyError


@dataclass(eq=False, repr=False)
class _Dispatch(Signature):
    """Its body is its number in the function."""

    block_arity: Bounds = ANY_SIZE
    complains: bool = False  # an argument_mismatch: what it returns is an error's text

    def suits(self, block: Block | None) -> bool:
        low, high = self.block_arity
        return block is None or (block.takes(int(low)) and (block.arity <= high or block.takes(block.arity + 1)))


class _DescribedDispatch(TypedDict):
    """One `dispatch` block, as the shim sends it. Types are text."""

    required: list[str]
    optional: list[str]
    repeated: str | None
    block: tuple[BlockUse, str]
    returns: str | None
    names: list[str]
    complains: bool


class _Interface(NamedTuple):
    """The signatures that a function's file declares."""

    dispatches: list[_Dispatch]  # in the order in which they are tried
    own_call: bool  # whether the function defines `call` itself


class RubyFunction(Function):
    """A module's function in Ruby. Its file is run anew in each compile that calls it."""

    def __init__(self, name: str, path: str, legacy: bool) -> None:
        self.name = name
        self.legacy = legacy
        self._path = path

    def load(self, call: Call) -> Value:
        """Runs its file, once in a compile. A modern function's gives its signatures."""
        session = session_of(call.compilation)
        if self._path not in session.loaded:
            session.loaded[self._path] = None  # A file may ask for its own function.
            try:
                operation = "load_legacy_function" if self.legacy else "load_function"
                session.loaded[self._path] = self._run(
                    call, operation, *plugin(self._path, call.compilation.codebase), self.name, self._path
                )
            except CompileError:
                del session.loaded[self._path]
                raise
        return session.loaded[self._path]

    def _share_state(self, call: Call) -> None:
        if call.compilation.journal and (places := places_of_file(self._path, call)):
            share(call, self._path, places, session_of(call.compilation).files.libraries)

    def _run(self, call: Call, operation: str, *arguments: object, given: Sequence[Value] = ()) -> Value:
        try:
            return session_of(call.compilation).run(call, self._path, operation, *arguments, given=given)
        except RubyError as error:
            if error.class_name == NOT_FOUND:
                raise NotFound(None, call.position) from None
            place = error.backtrace[0] if error.backtrace else self._path
            raise RubyFailure(error.message, error).within(f"in {self.name}(), at {place}") from None
        finally:
            if not operation.startswith("load"):
                self._share_state(call)

    def _interface(self, call: Call) -> _Interface:
        described = self.load(call)
        if described is None:
            raise CompileError(f"'{self.name}' is called while {self._path} is still being loaded")
        return call.inputs.memo(("ruby function", described), _parse_interface, described, call.compilation.loader)

    def return_type(self, scope: Scope) -> DataType | None:
        if self.legacy or not scope.compilation.codebase.ruby.installed:
            return None
        first = min(self._interface(Call(scope, None, None)).dispatches, key=lambda each: each.body)
        return unaliased(first.returns) if isinstance(first.returns, DataType) else None

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        return self.invoke_as_given(call, legacy_arguments(arguments) if self.legacy else arguments)

    def invoke_as_given(self, call: Call, arguments: list[Value]) -> Value:
        if self.legacy:
            if self.name not in call.compilation.functions.defined_by_ruby:
                self.load(call)
            return self._run(call, "call_legacy_function", self.name, call.scope, *arguments, given=arguments)
        if self._interface(call).own_call:
            return self._in_ruby(call, arguments, "call_own")
        return self.dispatch(call, arguments)

    def _in_ruby(self, call: Call, arguments: list[Value], operation: str, *details: object) -> Value:
        block = call.block and Lent(call.block)
        return self._run(call, operation, self._path, *details, call.scope, block, *arguments, given=arguments)

    def dispatch(self, call: Call, arguments: list[Value]) -> Value:
        """Calls the method whose signature fits."""
        suited: list[Signature] = [each for each in self._interface(call).dispatches if each.suits(call.block)]
        if not suited:
            raise BadArgument(f"'{self.name}' does not take a block with this number of parameters")
        chosen = Overloads(self.name, suited).select(arguments, call.block is not None)
        assert isinstance(chosen, _Dispatch)
        result = self._in_ruby(call, arguments, "call_function", chosen.body)
        if chosen.complains:
            raise BadArgument(f"'{self.name}' {result}")
        if isinstance(chosen.returns, DataType) and not chosen.returns.accepts(result):
            raise CompileError(
                f"The value returned from '{self.name}' has the wrong type: it {mismatch(chosen.returns, result)}"
            )
        return result


def _legacy_function(name: str, compilation: Compilation) -> RubyFunction | None:
    """The Ruby that `function_NAME` runs, which is the legacy file even where a modern function has that name."""
    core = compilation.functions.core(name)
    path = None if core and core.legacy else compilation.codebase.plugins.ruby_files(LEGACY).get(name)
    return RubyFunction(name, path, True) if path else None


def _load_legacy(name: str, call: Call) -> bool:
    function = _legacy_function(name, call.compilation)
    if function:
        function.load(call)
    return function is not None


def call_as_given(name: str, call: Call, arguments: list[Value]) -> Value:
    """`scope.function_NAME([...])`: Ruby hands a legacy function its arguments unconverted."""
    compilation = call.compilation
    usual = compilation.functions.find(name)
    stands_in = usual is not None and usual.legacy and not isinstance(usual, RubyFunction)
    function = (None if stands_in else _legacy_function(name, compilation)) or compilation.function(name)
    return function.invoke_as_given(call, arguments)


class _Answers(Answers):
    """Also answers the questions that load or call another function in Ruby."""

    def answer(self, question: str, arguments: list[Value]) -> Value:
        match question, arguments:
            case "scope", ["call as given", scope, name, list() as values, block]:
                return call_as_given(name, self._call_in(scope, block), values)
            case "scope", ["dispatch", scope, name, path, list() as values, block]:
                return RubyFunction(name, path, False).dispatch(self._call_in(scope, block), values)
            case "code", ["load legacy function", name]:
                return _load_legacy(name, self.call) or self.call.compilation.functions.find(name) is not None
            case "code", ["legacy function?", name]:
                # Puppet's own modern functions have legacy stubs. A module's have none.
                built_in = self.call.compilation.functions.is_built_in(name)
                return _load_legacy(name, self.call) or built_in
        return super().answer(question, arguments)

    def _call_in(self, scope: Scope, block: object) -> Call:
        return Call(scope, self.call.position, block_of(self.session, self.call, block))


@per_compile
def session_of(compilation: Compilation) -> Session:
    return Session(compilation, _Answers)


def _parse_interface(text: str, loader: Loader) -> _Interface:
    described = json.loads(text)
    local = {}
    for alias_text in described["types"]:
        name, _, definition = map(str.strip, alias_text.partition("="))
        local[name.lower()] = Alias(name), definition

    def find(name: str) -> DataType | None:
        return local[name.lower()][0] if name.lower() in local else loader.data_types.find(name)

    for alias, definition in local.values():
        alias.resolve(parse_type(definition, find))
    parse = partial(parse_type, find=find)
    dispatches = [_dispatch(number, each, parse) for number, each in enumerate(described["dispatches"])]
    return _Interface(sorted(dispatches, key=lambda each: each.complains), described["own_call"])


def _dispatch(number: int, described: _DescribedDispatch, parse: Callable[[str], DataType]) -> _Dispatch:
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
