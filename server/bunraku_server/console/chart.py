"""Where the bars of the chart of runs go. All measures are in per cent of the plot."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from bunraku_server.fleet.health.activity import Outcome, Period

# So that one failure among thousands of runs still shows.
_LEAST_HEIGHT = 2.5


class Slice(NamedTuple):
    """One outcome's part of a bar."""

    outcome: Outcome
    top: float
    height: float


class Bar(NamedTuple):
    """One period."""

    period: Period
    left: float
    slices: list[Slice]


class Chart(NamedTuple):
    """`ceiling` is the count at the top of the plot."""

    bars: list[Bar]
    width: float
    ceiling: int
    totals: dict[Outcome, int]


def chart_of(periods: Sequence[Period]) -> Chart:
    ceiling, width = _round_above(max(sum(period.counts.values()) for period in periods)), 100 / len(periods)
    bars = [Bar(period, place * width, _slices(period, ceiling)) for place, period in enumerate(periods)]
    totals = {outcome: sum(period.counts[outcome] for period in periods) for outcome in periods[0].counts}
    return Chart(bars, width, ceiling, totals)


def _slices(period: Period, ceiling: int) -> list[Slice]:
    """Failures stand on the baseline, where they are easiest to compare."""
    slices, top, runs = [], 100.0, 0
    for outcome, number in period.counts.items():
        if number:
            runs += number
            height = max(top - 100 * (1 - runs / ceiling), _LEAST_HEIGHT)
            top -= height
            slices.append(Slice(outcome, top, height))
    return slices


def _round_above(most: int) -> int:
    """An even number, as the middle of the plot has a label too."""
    steps = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10, 12, 16))
    return int(next(step for step in steps if step >= most))
