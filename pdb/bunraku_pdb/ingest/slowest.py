"""The resources that took a run the longest."""

import heapq
from collections.abc import Iterable
from operator import itemgetter

from bunraku_catalog.wire import Json

_KEPT = 10
_LONGEST_NAME = 500
_MOST_SECONDS = 365 * 86400


def slowest_of(times: Iterable[tuple[str, Json]]) -> list[tuple[float, str]]:
    """Takes each resource's reference and `evaluation_time`, which a skipped one lacks and a wrong clock can spoil."""
    timed = [
        (seconds, name) for name, seconds in times if type(seconds) in (int, float) and 0 < seconds < _MOST_SECONDS
    ]
    return heapq.nlargest(_KEPT, timed, key=itemgetter(0))


def slowest_rows(statuses: dict[str, dict[str, Json]]) -> list[tuple[str, str, float]]:
    """The type, title and seconds of each, slowest first."""
    rows = []
    for seconds, reference in slowest_of((name, each.get("evaluation_time")) for name, each in statuses.items()):
        kind, _, title = reference.partition("[")
        rows.append((kind[:_LONGEST_NAME], title.removesuffix("]")[:_LONGEST_NAME], round(seconds, 6)))
    return rows
