"""Which resources differ between two catalogs."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from bunraku_catalog.diff import Difference

# Stands among a class's parameters, as `contain` changes the order of a run and no parameter.
CONTAINERS = "(contained in)"


class Change(NamedTuple):
    """A resource that was added, removed or changed."""

    action: Literal["added", "removed", "changed"]
    resource: str
    place: str | None
    differences: Sequence[Difference]

    @property
    def essence(self) -> Hashable:
        return self.action, self.resource, tuple(each.essence for each in self.differences)
