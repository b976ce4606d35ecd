"""The nodes of a catalog's dependency graph."""

from typing import NamedTuple, TypeAlias

from bunraku_catalog.resources import Resource


class End(NamedTuple):
    """The moment when all that a resource holds is done. The resource's own node comes before all that it holds."""

    of: Resource


Step: TypeAlias = Resource | End
