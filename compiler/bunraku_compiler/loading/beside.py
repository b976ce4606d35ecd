"""Functions and type aliases that stand in the file of a class or defined type."""

from collections.abc import Iterable

from bunraku_compiler.loading.site import add_definition
from bunraku_compiler.syntax.definitions import AliasDefinition, Definition, FunctionDefinition


class Beside:
    """The functions and aliases that one compile has come across in its classes' files.

    That depends on which files it has loaded, so nothing made from them is shared.
    """

    def __init__(self) -> None:
        self.aliases: dict[str, AliasDefinition] = {}
        self.functions: dict[str, FunctionDefinition] = {}

    def add(self, definitions: Iterable[Definition]) -> None:
        for definition in definitions:
            if isinstance(definition, AliasDefinition):
                add_definition(self.aliases, definition)
            elif isinstance(definition, FunctionDefinition):
                add_definition(self.functions, definition)
