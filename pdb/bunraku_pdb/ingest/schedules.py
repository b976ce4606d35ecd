"""Learns how often a node runs, as stock agents do not say. Times are in milliseconds.

Runs by hand only ever shorten the gaps, and an outage lengthens just one. So an interval is shortened only by several
equal gaps in a row, and is lengthened once most gaps are longer.
"""

from collections.abc import Iterable
from itertools import pairwise
from statistics import median_low

KEPT_STARTS = 6
# A run that follows another more closely is taken for a person's, or a script's.
_SHORTEST_GAP = 3 * 60_000
_EQUAL_GAPS = 4
_TOLERANCE = 1.05


def kept_starts(starts: Iterable[int]) -> list[int]:
    """The newest of those that may be scheduled runs, oldest first."""
    kept: list[int] = []
    for start in sorted(starts):
        if not kept or start - kept[-1] >= _SHORTEST_GAP:
            kept.append(start)
    return kept[-KEPT_STARTS:]


def learned_interval(starts: list[int], assumed: int) -> int | None:
    """None if they give no reason to doubt the assumed one."""
    gaps = [later - earlier for earlier, later in pairwise(starts)]
    recent = gaps[-_EQUAL_GAPS:]
    if len(recent) == _EQUAL_GAPS and max(recent) <= min(recent) * _TOLERANCE:
        return median_low(recent)
    if len(gaps) > 1 and (usual := median_low(gaps)) > assumed * _TOLERANCE:
        return usual
    return None
