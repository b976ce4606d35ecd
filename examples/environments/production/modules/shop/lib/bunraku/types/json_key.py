"""json_key: one top-level key of a JSON file. The file's other keys are left as they are."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bunraku.plugins import Attributes, Change, Provider, creation, removal, resource_type


@resource_type("ensure", "path", "value")
class JsonKey(Provider[dict[str, Any]]):
    def parse(self, given: Attributes) -> None:
        self.key, self.path = given.required("name"), Path(given.required_path("path"))
        self.present = given.choice("ensure", ["present", "absent"], "present") == "present"
        self.value = given.raw("value")

    def read(self) -> dict[str, Any]:
        return dict(json.loads(self.path.read_text())) if self.path.exists() else {}

    def plan(self, have: dict[str, Any]) -> Iterator[Change]:
        wanted = have | {self.key: self.value}
        if not self.present:
            del wanted[self.key]
            if self.key in have:
                yield removal(lambda: self.write(wanted))
        elif self.key not in have:
            yield creation(lambda: self.write(wanted))
        elif have[self.key] != self.value:
            yield Change("value", have[self.key], self.value, lambda: self.write(wanted))

    def write(self, data: dict[str, Any]) -> None:
        self.path.write_text(json.dumps(data, indent=2) + "\n")
