"""The address of a resource."""

from functools import lru_cache
from typing import NamedTuple

from bunraku_catalog.errors import BunrakuError


@lru_cache(maxsize=8192)
def capitalized(name: str) -> str:
    """`apache::vhost` as a catalog spells it: `Apache::Vhost`."""
    return "::".join(segment.capitalize() for segment in name.removeprefix("::").split("::"))


class Reference(NamedTuple):
    type: str
    title: str

    @classmethod
    @lru_cache(maxsize=4096)
    def of(cls, type_name: str, title: str) -> "Reference":
        type_name = capitalized(type_name)
        if type_name == "Class":
            title = "main" if title.lower() in ("", "main") else capitalized(title)
        return cls(type_name, title)

    @classmethod
    def parse(cls, text: str) -> "Reference":
        type_name, bracket, rest = text.partition("[")
        if not (type_name and bracket and rest.endswith("]")):
            raise BunrakuError(f"'{text}' is not a resource reference, such as File[/etc/motd]")
        return cls.of(type_name, rest[:-1])

    def __str__(self) -> str:
        return f"{self.type}[{self.title}]"
