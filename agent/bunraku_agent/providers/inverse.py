"""What a type implements so that `--prune` and `--destroy` can undo what it created."""

import os
from collections.abc import Collection
from typing import Any, ClassVar, Literal, TypeAlias

from bunraku_catalog.resources import Resource
from bunraku_catalog.wire import Json

# The same for any two resources that manage one thing, however each spells it.
Place: TypeAlias = tuple[str, ...]


class Inverse:
    """How to find and remove what one type of resource created."""

    goes: ClassVar[Literal["freely", "on request", "by name"]] = "freely"
    # The attributes that `locator` is made from.
    locating: ClassVar[tuple[str, ...]] = ("name",)
    # Other resources' attributes that name a thing of this kind. Paths are looked for in all attributes.
    named_in: ClassVar[tuple[str, ...]] = ()
    named_by_path: ClassVar[bool] = False
    # Whether reading its state may run a command that the manifest gave.
    reading_runs_code: ClassVar[bool] = False

    def identity(self, provider: Any) -> tuple[str, ...]:
        """From the declaration alone."""
        return (provider.name,)

    def locator(self, provider: Any) -> dict[str, Json]:
        given = provider.given
        return {name: given.text(name) for name in self.locating if name in given} | {"name": provider.name}

    def removing(self, locator: dict[str, Json]) -> dict[str, Json]:
        """The attributes that ask for its removal."""
        return locator | {"ensure": "absent"}

    def exists(self, provider: Any, have: Any) -> bool:
        return have is not None

    def place(self, provider: Any) -> Place:
        """May read the host."""
        return (provider.resource.type, *self.identity(provider))

    def state(self, provider: Any) -> dict[str, Json]:
        """What an edit would change, under the names of the properties that manage it."""
        return {}

    def names(self, provider: Any) -> list[str]:
        """What `named_in` may call it."""
        return [provider.name]

    def is_used_by(self, name: str, resource: Resource) -> bool:
        """Whether a resource needs it, though none of its attributes names it."""
        return False

    def trees(self, provider: Any) -> list[str]:
        """The folders whose content goes with it."""
        return []

    def casualties(self, provider: Any) -> list[Place]:
        """Other things of its kind that removing it would remove or break."""
        return []

    def rank(self, provider: Any) -> tuple[int, int]:
        """The order of removal, where no dependency gives one."""
        return 1, 0

    def obstacle(self, provider: Any, going: Collection[Place], named: bool) -> str | None:
        """Why it has to stay, even if all that is `going` goes."""
        return None


def real_path(path: str) -> str:
    """Links on the way are followed, and one at the end is not."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)
