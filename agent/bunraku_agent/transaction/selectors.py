"""Picking resources by address: one resource, every one of a type, or all inside a class or a defined type."""

import re
from collections.abc import Collection, Iterable, Sequence

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference, capitalized
from bunraku_catalog.resources import Resource

_TYPE = r"(?:::)?[A-Za-z]\w*(?:::\w+)*"


class Selector:
    """`Type[title]`, `Type`, or a path of containers that ends in one, such as `Site[a]/Vhost[b]`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._segments = list(map(self._normalised, re.split(rf"(?<=\])/(?={_TYPE}(?:\[|\Z))", text.strip())))

    def _normalised(self, segment: str) -> str:
        if not (found := re.fullmatch(rf"""(?s)({_TYPE})(?:\[(['"]?)(.+)\2\])?""", segment)):
            raise BunrakuError(f"'{self.text}' is not an address, such as File[/etc/motd] or Class[Ntp]")
        if found[3] is None:
            return f"{capitalized(found[1])}["
        title = (found[3].rstrip("/") or "/") if found[1].lower() == "file" else found[3]
        return str(Reference.of(found[1], title))

    def is_one_of(self, names: Collection[str]) -> bool:
        """Whether it names this very thing, and not its type or something around it."""
        return len(self._segments) == 1 and self._segments[0] in names

    def covers(self, names: Sequence[str]) -> bool:
        """`names` are a resource's own addresses and those of all that is around it."""
        return all(
            any(name.startswith(segment) for name in names) if segment.endswith("[") else segment in names
            for segment in self._segments
        )

    def unknown(self, where: str, known: Iterable[str]) -> BunrakuError:
        from difflib import get_close_matches

        wanted = self._segments[-1]
        wanted = f"Class[{wanted[:-1]}]" if wanted.endswith("[") else wanted
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(wanted, set(known), 1, 0.8))
        return BunrakuError(f"nothing in {where} is {self.text}.{hint}")


class Enclosures:
    def __init__(self) -> None:
        self._known: dict[tuple[Resource, ...], list[str]] = {}

    def around(self, resource: Resource) -> list[str]:
        """The addresses of its containers and of theirs, nearest first."""
        if (nearest := tuple(resource.containers)) not in self._known:
            holders = list(nearest)
            for holder in holders:
                holders += [each for each in holder.containers if each not in holders]
            self._known[nearest] = list(map(str, holders))
        return self._known[nearest]
