"""Functions and type aliases that stand in the file of a class or defined type."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bunraku_compiler.datatypes.base import Alias
from bunraku_compiler.evaluator.closures import UserFunction
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.loading.aliases import resolve_alias
from bunraku_compiler.loading.site import add_definition
from bunraku_compiler.syntax.definitions import AliasDefinition, Definition, FunctionDefinition

if TYPE_CHECKING:
    from bunraku_compiler.loading.loader import Loader


class Beside:
    """Those that one compile knows. That depends on which files it has loaded, so nothing made from them is shared."""

    def __init__(self) -> None:
        self.aliases: dict[str, AliasDefinition] = {}
        self._functions: dict[str, FunctionDefinition] = {}
        self._resolved: dict[str, Alias] = {}

    def add(self, definitions: Iterable[Definition]) -> None:
        for definition in definitions:
            if isinstance(definition, AliasDefinition):
                add_definition(self.aliases, definition)
            elif isinstance(definition, FunctionDefinition):
                add_definition(self._functions, definition)

    def function(self, name: str, inputs: Inputs) -> UserFunction | None:
        if name not in self._functions:
            return None
        inputs.keep_private()
        return UserFunction(self._functions[name])

    def alias(self, name: str, loader: "Loader") -> Alias:
        def resolve() -> Alias:
            loader.inputs.keep_private()
            return resolve_alias(self.aliases[name], loader)

        loader.inputs.keep_private()
        key = ("alias beside", name)
        if name not in self._resolved:
            self._resolved[name] = loader.inputs.in_progress(key) or loader.inputs.memo(key, resolve)
        return self._resolved[name]
