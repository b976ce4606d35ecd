"""alternatives: which of several programs a generic name stands for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bunraku_agent.errors import Failure
from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Provider


class Choice(NamedTuple):
    path: str | None
    mode: str | None


class Alternatives(Provider[Choice]):
    names = ("dpkg", "rpm")

    def parse(self, given: Attributes) -> None:
        self.name, self.path = given.operand("name"), given.path("path")
        self.mode = given.choice("mode", ("auto", "manual"))
        if "provider" not in given and self.context.family == "RedHat":
            self.provider_name = "rpm"
        self.program = "alternatives" if self.provider_name == "rpm" else "update-alternatives"

    def lacks(self) -> str | None:
        return None if which(self.program) else self.program

    def read(self) -> Choice:
        shown = run([self.program, "--display", self.name], ok=(0, 2)).output  # 2: no such name.
        path, mode = re.search(r"link currently points to (.+)", shown), re.match(r".* - (?:status is )?(\w+)", shown)
        return Choice(path[1] if path else None, mode[1] if mode else None)

    def plan(self, have: Choice) -> Iterator[Change]:
        if self.path not in (None, have.path):
            yield Change("path", have.path, self.path, [self.program, "--set", self.name, self.path or ""])
        if self.mode == "auto" and have.mode != "auto":
            yield Change("mode", have.mode, "auto", [self.program, "--auto", self.name])
        elif self.mode == "manual" and have.mode != "manual":
            if not (path := self.path or have.path):
                raise Failure(f"There are no alternatives for {self.name}")
            yield Change("mode", have.mode, "manual", [self.program, "--set", self.name, path])
