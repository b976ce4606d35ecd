"""The metrics that each front keeps for itself, and their sum."""

from collections.abc import Iterable
from copy import copy

from prometheus_client.core import Metric
from prometheus_client.samples import Sample

Figures = list[Metric]

_MOMENTS = ("_created", "_start_time_seconds")


def added(parts: Iterable[Figures]) -> Figures:
    families: dict[str, Metric] = {}
    samples: dict[str, dict[object, Sample]] = {}
    for family in (family for part in parts for family in part):
        families.setdefault(family.name, copy(family))
        known = samples.setdefault(family.name, {})
        for sample in family.samples:
            key = sample.name, *sample.labels.items()
            known[key] = _sum(known[key], sample) if key in known else sample
    for name, family in families.items():
        family.samples = list(samples[name].values())
    return list(families.values())


def _sum(one: Sample, other: Sample) -> Sample:
    is_moment = one.name.endswith(_MOMENTS)
    return one._replace(value=min(one.value, other.value) if is_moment else one.value + other.value)


def lasting(figures: Figures) -> Figures:
    """What still counts when their front has ended, so that no total goes down."""
    return [family for family in figures if family.type in ("counter", "histogram")]
