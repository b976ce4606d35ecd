"""selboolean: one of SELinux's switches."""

from collections.abc import Collection, Iterator

from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Provider
from bunraku_catalog.wire import Json

_VALUES = {"on": "on", "true": "on", "off": "off", "false": "off"}


class Selboolean(Provider[str]):
    names = ("getsetsebool",)

    def parse(self, given: Attributes) -> None:
        self.name, self.persistent = given.operand("name"), given.flag("persistent")
        self.value = _VALUES.get(given.choice("value", _VALUES, ""))

    def lacks(self) -> str | None:
        return next((program for program in ("getsebool", "setsebool") if not which(program)), None)

    def read(self) -> str:
        return run(["getsebool", self.name]).output.rpartition(">")[2].strip()

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        return {"value": self.read()}

    def plan(self, have: str) -> Iterator[Change]:
        if self.value and self.value != have:
            yield Change("value", have, self.value, ["setsebool", *(["-P"] * self.persistent), self.name, self.value])
