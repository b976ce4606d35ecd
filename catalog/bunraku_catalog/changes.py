"""Which resources differ between two catalogs."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from bunraku_catalog.diff import Difference, differences
from bunraku_catalog.wire import Json

# Stands among a class's parameters, as `contain` changes the order of a run and no parameter.
CONTAINERS = "(contained in)"


class Change(NamedTuple):
    """A resource that was added, removed or changed."""

    action: Literal["added", "removed", "changed"]
    resource: str
    place: str | None
    differences: Sequence[Difference]
    destroys: str | None = None  # what it deletes or stops on the node, where that has been looked for

    @property
    def essence(self) -> Hashable:
        return self.action, self.resource, self.destroys, tuple(each.essence for each in self.differences)


def changes(
    olds: Mapping[str, Mapping[str, Json]],
    news: Mapping[str, Mapping[str, Json]],
    place_of: Callable[[str], str | None],
    others: Mapping[str, Sequence[Difference]],
) -> Iterator[Change]:
    """Both hold masked parameters, by each resource's name. `others` has the differences that those do not show."""
    for resource in sorted(olds.keys() | news.keys()):
        if resource not in news:
            yield Change("removed", resource, place_of(resource), ())
            continue
        found = [*differences(olds.get(resource, {}), news[resource]), *others.get(resource, ())]
        if resource not in olds:
            yield Change("added", resource, place_of(resource), found)
        elif found:
            yield Change("changed", resource, place_of(resource), found)
