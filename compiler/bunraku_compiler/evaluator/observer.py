"""How an analysis watches a compile. It sets `Compilation.observer`, and changes nothing."""

from typing import Protocol

from bunraku_compiler.errors import Position


class Observer(Protocol):
    """Hears of what code asks for. `LookupObserver` in `hiera/lookup.py` hears of lookups."""

    def function_named(self, name: str) -> None:
        """Code has asked for a function, whether or not there is one."""

    def variable_unknown(self, message: str, position: Position | None) -> None:
        """Code has read a variable that is not set, and Puppet 7's rules let it go on."""
