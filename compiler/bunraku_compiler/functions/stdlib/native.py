"""How a native version of one of stdlib's functions is declared, and how it gives way to the module's Ruby."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from bunraku_catalog.values import Sensitive, Value, from_key
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.datatypes.signatures import BlockUse, Signature
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.state import Call, Compilation, Function, per_compile
from bunraku_compiler.functions.registry import Native, signature_of
from bunraku_compiler.functions.stdlib.deprecations import Deprecation, deprecate, deprecation_of
from bunraku_compiler.values.text import ruby_text

_Body = TypeVar("_Body", bound=Callable[..., Value])

# The major and minor version of a release.
Release: TypeAlias = tuple[int, int]
# Stands for the release where the module path has no stdlib. It is later than every real one.
BUILT_IN: Release = (1000, 0)

_PLAIN = frozenset([str, int, float, bool, type(None), Sensitive])


class Unhandled(CompileError):
    """A native function is not sure what the module's own would give. It raises this before it has any effect."""


class NeedsRuby(CompileError):
    """A call that only the module's Ruby can answer, where there is no module or no Ruby."""


class _Declaration(NamedTuple):
    """One signature of a native function, and the releases that have it."""

    signature: Signature
    legacy: bool
    lenient: bool
    since: Release
    before: Release | None


DECLARED: dict[str, list[_Declaration]] = {}


def stdlib(
    names: str,
    *required: str,
    optional: Sequence[str] = (),
    repeated: str | None = None,
    block: BlockUse = "none",
    legacy: bool = False,
    lenient: bool = False,
    since: Release = (0, 0),
    before: Release | None = None,
) -> Callable[[_Body], _Body]:
    """One signature of each function in `names`, for a range of releases. A call that fits none goes to Ruby.

    `legacy` says which of Puppet's APIs the built-in function follows. Beside a module, the file's folder says so.
    A `lenient` function, like its original, lets arguments follow its last.
    """

    def register(body: _Body) -> _Body:
        signature = signature_of(body, required, optional, repeated, block)
        for name in names.split():
            DECLARED.setdefault(name, []).append(_Declaration(signature, legacy, lenient, since, before))
        return body

    return register


def declarations_of(name: str, release: Release) -> list[_Declaration]:
    """A function that is declared by its old name answers to its `stdlib::` name too."""
    every = DECLARED.get(name) or DECLARED.get(name.removeprefix("stdlib::"), [])
    return [each for each in every if each.since <= release and (each.before is None or release < each.before)]


class Original(NamedTuple):
    """The module's file that a native function stands in for."""

    path: str
    legacy: bool
    release: Release


@per_compile
def handed_over(compilation: Compilation) -> dict[str, Position | None]:
    """The native functions that left a call to the module's Ruby, each with the first such call."""
    return {}


class StdlibFunction(Native):
    """The native version of a function as one release has it, or the built-in one if there is no `original`."""

    def __init__(self, name: str, original: Original | None = None) -> None:
        declarations = declarations_of(name, original.release if original else BUILT_IN)
        super().__init__(name, [each.signature for each in declarations])
        self.legacy = original.legacy if original else declarations[-1].legacy
        self._lenient = declarations[-1].lenient
        self._original = original
        self._deprecation: Deprecation | None = None
        if original and not original.legacy:
            self._deprecation = deprecation_of(name, original.release)

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        try:
            return super().invoke(call, arguments)
        except Unhandled as doubt:
            return self._in_ruby(call, doubt).invoke(call, arguments)

    def invoke_as_given(self, call: Call, arguments: list[Value]) -> Value:
        try:
            return super().invoke_as_given(call, arguments)
        except Unhandled as doubt:
            return self._in_ruby(call, doubt).invoke_as_given(call, arguments)

    def _run(self, call: Call, arguments: list[Value]) -> Value:
        if self._lenient and len(arguments) > (most := int(self.signatures[-1].parameters.size[1])):
            call.log("warning", f"'{self.name}' takes no notice of what follows argument {most}")
            arguments = arguments[:most]
        try:
            signature = self.select(arguments, call.block is not None)
        except CompileError as error:
            raise Unhandled(error.message) from None
        if self._deprecation:
            deprecate(call, *self._deprecation)
        return self._follow(signature.body, call, arguments)

    def _in_ruby(self, call: Call, doubt: Unhandled) -> Function:
        if self._original is None:
            raise NeedsRuby(
                f"{doubt.message}. This is the built-in {self.name}(), as the module path has no stdlib"
            ) from None
        if not call.compilation.codebase.ruby.installed:
            raise NeedsRuby(
                f"{doubt.message}. For such a call {self._original.path} needs Ruby. Install the package ruby"
            ) from None
        from bunraku_compiler.ruby.functions import RubyFunction

        handed_over(call.compilation).setdefault(self.name, call.position)
        return RubyFunction(self.name, self._original.path, self._original.legacy)


def plain(value: Value) -> Value:
    """The value, if it holds only what is known to print as it does in Ruby."""
    kind = type(value)
    if kind is list:
        for item in value:
            plain(item)
    elif kind is dict:
        for key, item in value.items():
            plain(from_key(key))
            plain(item)
    elif kind not in _PLAIN:
        raise Unhandled(f"Plain data is needed here, got {described(value)}")
    return value


def text_of(value: object) -> str:
    """Ruby's `to_s` of plain data."""
    return value if type(value) is str else ruby_text(plain(value))
