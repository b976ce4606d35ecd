"""selboolean: one of SELinux's switches."""

from collections.abc import Iterator

from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Provider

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

    def plan(self, have: str) -> Iterator[Change]:
        if self.value and self.value != have:
            yield Change("value", have, self.value, ["setsebool", *(["-P"] * self.persistent), self.name, self.value])
