"""The places that Hiera has for a key, in the shape in which it merges them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bunraku_catalog.values import Value
from bunraku_compiler.hiera.backends import FILE_FUNCTIONS, Backend
from bunraku_compiler.hiera.config import Level
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.layers import Layer
from bunraku_compiler.hiera.lookup import hiera_of
from bunraku_compiler.hiera.merging import Merge
from bunraku_compiler.values.basic import MISSING


class Place(NamedTuple):
    """A data file or a backend function that a lookup may ask."""

    path: str | None  # None for a function
    backend: Backend | None  # None if there is no such file
    in_version_3: bool = False

    def value(self, path: Sequence[str | int], context: Context) -> Value:
        return self.backend.get(path, replace(context, in_version_3=self.in_version_3)) if self.backend else MISSING


class Tier(NamedTuple):
    """One hiera.yaml, with the places of each of its levels."""

    config: str
    levels: list[tuple[Level, list[Place]]]


class Search(NamedTuple):
    """All the places for a key, and how their values are merged."""

    tiers: list[Tier]
    options: dict[str, Value]  # the key's lookup_options
    merge: Merge

    def places(self) -> Iterator[Place]:
        """Those that exist, the most important first."""
        return (place for tier in self.tiers for _, places in tier.levels for place in places if place.backend)

    def merged(self, values: Mapping[Place, Value]) -> Value:
        def of_level(level: Level, places: list[Place]) -> Value:
            found = [values.get(place, MISSING) for place in places if place.backend]
            return self.merge.combine(found, max(len(found), len(level.patterns)))

        tiers = (self.merge.combine((of_level(*each) for each in levels), len(levels)) for _, levels in self.tiers)
        return self.merge.combine(tiers, len(self.tiers) + 1)


def searches(root: str, context: Context, merge: object) -> list[Search]:
    """The hierarchies, and then the module's default_hierarchy if it has one."""
    hiera = hiera_of(context.scope.compilation)
    layers, fallback = hiera.layers_for(root, context)
    found = []
    for group, asked in [(layers, merge), *[(fallback, None)] * bool(fallback)]:
        options = hiera.options_for(root, group, context.scope)
        tiers = [_tier(layer, context) for layer in group]
        found.append(Search(tiers, options, Merge.of(asked or options.get("merge"))))
    return found


def _tier(layer: Layer, context: Context) -> Tier:
    config, levels = layer.outline(context.scope)
    return Tier(config, [(level, _places(level, paths, backends, layer)) for level, paths, backends in levels])


def _places(level: Level, paths: list[str], backends: list[Backend], layer: Layer) -> list[Place]:
    if level.function not in FILE_FUNCTIONS:
        return [Place(None, backend) for backend in backends]
    existing = {backend.place(""): backend for backend in backends}
    return [Place(path, existing.get(path), layer.is_version_3) for path in paths]
