"""How a native function is declared, found and called."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, TypeVar

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.references import as_passed
from bunraku_compiler.datatypes.signatures import BlockUse, Overloads, Signature
from bunraku_compiler.errors import Position
from bunraku_compiler.values.basic import copied
from bunraku_compiler.values.text import to_text

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.compilation import Compilation
    from bunraku_compiler.evaluator.state import Scope
    from bunraku_compiler.inputs import Inputs

_Body = TypeVar("_Body", bound=Callable[..., Value])

_TEXT_TO_LEGACY = frozenset(["Regexp", "SemVer", "SemVerRange", "Binary", "Timespan", "Timestamp"])
_CORE_MODULES = ("catalog", "data", "files", "flow", "iteration", "lookups", "numbers", "strings")


class Block(Protocol):
    @property
    def arity(self) -> int: ...

    def takes(self, count: int) -> bool:
        """Whether it can take this many arguments, or more."""

    def needs(self, count: int) -> bool:
        """Whether it must have this many arguments, or more."""

    def __call__(self, *arguments: Value) -> Value: ...


class Call:
    """What a function may know of where it was called."""

    __slots__ = ("block", "position", "scope")

    def __init__(self, scope: "Scope", position: Position | None, block: Block | None) -> None:
        self.scope = scope
        self.position = position
        self.block = block

    @property
    def compilation(self) -> "Compilation":
        return self.scope.compilation

    @property
    def inputs(self) -> "Inputs":
        return self.scope.compilation.inputs

    @property
    def closure(self) -> Block:
        """The block of a function that requires one."""
        assert self.block is not None
        return self.block

    def function(self, name: str, *arguments: Value) -> Value:
        return self.scope.call(name, list(arguments), self.position)

    def log(self, level: str, message: str) -> None:
        self.scope.compilation.log(level, message, self.position)


class Function(Protocol):
    def invoke(self, call: Call, arguments: list[Value]) -> Value: ...
    def return_type(self, scope: "Scope") -> DataType | None: ...


class Native(Overloads):
    legacy = False

    def invoke(self, call: Call, arguments: list[Value]) -> Value:
        if self.legacy:
            return copied(self._run(call, legacy_arguments(arguments)))
        return self._run(call, arguments)

    def invoke_as_given(self, call: Call, arguments: list[Value]) -> Value:
        result = self._run(call, ["" if each is None and self.legacy else as_passed(each) for each in arguments])
        return copied(result) if self.legacy else result

    def _run(self, call: Call, arguments: list[Value]) -> Value:
        return self.select(arguments, call.block is not None).body(call, *arguments)

    def return_type(self, scope: "Scope") -> None:
        return None


def legacy_arguments(arguments: list[Value]) -> list[Value]:
    """Puppet's older function API gets undef as an empty string, except inside arrays and hashes."""
    return ["" if argument is None else _for_legacy(argument) for argument in arguments]


def _for_legacy(value: Value) -> Value:
    """Values that Puppet 3 did not have become text. Arrays and hashes are copied."""
    kind = type(value)
    if kind is str:
        return value
    if kind is list:
        return list(map(_for_legacy, value))
    if kind is dict:
        return {key: _for_legacy(item) for key, item in value.items()}
    return to_text(value) if kind.__name__ in _TEXT_TO_LEGACY else as_passed(value)


def signature_of(
    body: Callable[..., Value], required: Sequence[str], optional: Sequence[str], repeated: str | None, block: BlockUse
) -> Signature:
    code = getattr(body, "__code__", None)
    names = code.co_varnames[1 : code.co_argcount] if code else ()
    return Signature(body, required, optional, repeated, block, names=names)


class _Table(dict[str, Native]):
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


_CORE = _Table()
_EXTENSIONS = _Table()
function = _CORE.declare
extension = _EXTENSIONS.declare


@cache
def _import_all(package: str, modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(f"{package}.{module}")


def core_function(name: str) -> Native | None:
    _import_all("bunraku_compiler.functions", _CORE_MODULES)
    return _CORE.get(name)


def extension_function(name: str) -> Native | None:
    """One that Puppet does not have. Code that brings its own of the same name keeps it."""
    _import_all("bunraku_compiler.functions", ("outputs",))
    return _EXTENSIONS.get(name)


def native_names() -> list[str]:
    """It imports every native function, to learn them."""
    from bunraku_compiler.functions.stdlib.native import declared

    extension_function("")
    core_function("")
    return [*_CORE, *declared(), *_EXTENSIONS]
