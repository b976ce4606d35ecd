"""Which resources an agent would apply in another order."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple


class Move(NamedTuple):
    """Resources that stay together, and have passed another one."""

    resources: tuple[str, ...]
    earlier: bool
    passed: str


def moves(before: Sequence[str], after: Sequence[str]) -> list[Move]:
    """The fewest resources that must move to turn one order into the other. Only those in both count."""
    kept = set(after)
    old_places = {resource: place for place, resource in enumerate(before) if resource in kept}
    order = [resource for resource in after if resource in old_places]
    places = [old_places[resource] for resource in order]
    still = _longest_rising(places)
    found = []
    for (after_still, earlier), group in groupby(_moved(places, still), key=lambda each: each[1:]):
        passed = still[after_still] if earlier else still[after_still - 1]
        found.append(Move(tuple(order[index] for index, _, _ in group), earlier, order[passed]))
    return found


def _moved(places: list[int], still: list[int]) -> list[tuple[int, int, bool]]:
    """Each index that moved, how many still ones stand before it, and whether it used to follow the next of them."""
    moved = []
    for index in sorted(set(range(len(places))).difference(still)):
        ahead = bisect_left(still, index)
        moved.append((index, ahead, ahead < len(still) and places[still[ahead]] < places[index]))
    return moved


def _longest_rising(numbers: list[int]) -> list[int]:
    """The indexes of a longest rising subsequence."""
    ends: list[int] = []  # for each length, the index of the lowest number that ends such a run
    previous: list[int | None] = []
    for index, number in enumerate(numbers):
        length = bisect_left(ends, number, key=numbers.__getitem__)
        previous.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [index]
    chain = []
    link = ends[-1] if ends else None
    while link is not None:
        chain.append(link)
        link = previous[link]
    return chain[::-1]
