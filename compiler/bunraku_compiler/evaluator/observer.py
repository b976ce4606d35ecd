"""How an analysis watches a compile. It sets `Loader.observer`, and changes nothing."""

from typing import TYPE_CHECKING, Protocol

from bunraku_catalog.values import Value
from bunraku_compiler.errors import Position

if TYPE_CHECKING:
    from bunraku_compiler.hiera.interpolation import Context


class Observer(Protocol):
    def function_named(self, name: str) -> None:
        """Code has asked for a function, whether or not there is one."""

    def looked_up(self, key: str, context: "Context", merge: Value, value: Value) -> None:
        """Hiera has answered. `value` is MISSING if it found none."""

    def variable_unknown(self, message: str, position: Position | None) -> None:
        """Code has read a variable that is not set, and Puppet 7's rules let it go on."""
