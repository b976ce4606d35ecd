"""Cases as data: each suite has a folder of TOPIC.yaml files.

A case of any suite may have `fails`, which says what bunraku does wrong today. Its test is then expected to fail, and
fails if it passes.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
import yaml

from support.faults import known_fault


@dataclass(frozen=True)
class Case:
    """One entry of a topic's file."""

    file: Path
    topic: str
    name: str
    fields: dict[str, Any]

    @property
    def id(self) -> str:
        return f"{self.topic}/{self.name}"

    @property
    def recordings_file(self) -> Path:
        return self.file.with_suffix(".expected.json")

    def parameter(self, *marks: pytest.MarkDecorator) -> Any:
        """The case as a parameter of a test."""
        if reason := self.fields.get("fails"):
            marks += (known_fault(reason),)
        return pytest.param(self, id=self.id, marks=marks)


def read_cases(folder: Path) -> list[Case]:
    """A topic's file is a list of cases that each have a `name`, or a map from names to cases."""
    cases = []
    for file in sorted(folder.rglob("*.yaml")):
        topic = str(file.relative_to(folder).with_suffix(""))
        entries = yaml.load(file.read_bytes(), yaml.CSafeLoader)
        named = entries if isinstance(entries, dict) else {entry["name"]: entry for entry in entries}
        if len(named) != len(entries):
            raise ValueError(f"two cases in {file} have the same name")
        cases += [Case(file, topic, name, fields) for name, fields in named.items()]
    return cases


def read_recordings(file: Path) -> dict[str, Any]:
    """Stock's answers for one topic, by the case's name."""
    return json.loads(file.read_bytes()) if file.exists() else {}


def recording_of(case: Case) -> Any:
    recordings = read_recordings(case.recordings_file)
    if case.name not in recordings:
        raise LookupError(f"{case.id} has no recording: run `make record`")
    return recordings[case.name]
