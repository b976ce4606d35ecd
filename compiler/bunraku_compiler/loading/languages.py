"""What loading needs from the layers that know Ruby and Python."""

from collections.abc import Callable, Iterable
from typing import Protocol

from bunraku_catalog.schemas import TypeSchema
from bunraku_compiler.datatypes.base import Alias, DataType
from bunraku_compiler.syntax.definitions import Program


class Languages(Protocol):
    """Reads the definitions that one compile's code has in other languages than Puppet's."""

    def python_manifest(self, path: str, namespace: str | None) -> Program: ...
    def python_resource_type(self, name: str, path: str) -> TypeSchema: ...
    def ruby_resource_type(self, name: str, path: str) -> TypeSchema: ...

    def ruby_provider_attributes(self, text: str) -> Iterable[str]:
        """Those that a provider's file adds to its type."""

    def ruby_data_type(self, path: str, find: Callable[[str], DataType | None]) -> Alias:
        """`find` gives the types that it names."""
