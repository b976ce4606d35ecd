"""The exceptions that end a block, a function or a Hiera backend early."""

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, Position


class Jump(Exception):
    """break(), next() or return(), on its way to what it ends."""

    def __init__(self, value: Value, position: Position | None) -> None:
        self.value = value
        self.position = position

    def misplaced(self) -> CompileError:
        return CompileError(f"{type(self).__name__.lower()}() has nothing to end here", self.position)


class Break(Jump):
    pass


class Next(Jump):
    pass


class Return(Jump):
    pass


class NotFound(Jump):
    """A Hiera backend's `$context.not_found()`."""
