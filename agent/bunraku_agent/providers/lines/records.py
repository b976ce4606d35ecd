"""The common part of types whose resources are each one line of a file, such as /etc/hosts."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeAlias

from bunraku_agent.errors import Failure
from bunraku_agent.host.disk import read_text
from bunraku_agent.host.text_files import TextFile
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Context, Provider, creation, removal
from bunraku_agent.providers.inverse import Inverse, Place
from bunraku_catalog.references import Reference
from bunraku_catalog.values import Value
from bunraku_catalog.wire import Json

Fields: TypeAlias = dict[str, Value]


class Record(NamedTuple):
    path: str
    lines: slice
    fields: Fields


class LineInverse(Inverse):
    locating: ClassVar[tuple[str, ...]] = ("name", "target")

    def identity(self, provider: "Records") -> tuple[str, ...]:
        return provider.target, provider.name

    def _file(self, provider: Any) -> str:
        return str(provider.target)

    def place(self, provider: "Records") -> Place:
        return provider.resource.type, os.path.realpath(self._file(provider)), provider.name

    def state(self, provider: "Records") -> dict[str, Json]:
        found = provider.matching(self._file(provider))
        # Removal takes every line of the name.
        return {"number of lines": len(found), **found[0].fields} if found else {}


class Records(Provider[Record | None]):
    """Fields that a resource leaves out keep the values that they have."""

    names = ("parsed",)
    default_target: ClassVar[str]
    # A new line cannot be written without these.
    required: ClassVar[tuple[str, ...]] = ()
    # Whether a line that starts with a blank goes on from the one before.
    folds: ClassVar[bool] = False

    name: str
    wanted: Fields

    @classmethod
    def parse_line(cls, line: str) -> Fields | None:
        """The fields, with a `name`. None for a line that is no record."""
        raise NotImplementedError

    def format(self, fields: Fields) -> str:
        raise NotImplementedError

    def want(self, given: Attributes, **fields: Value) -> None:
        self.wanted = {name: value for name, value in fields.items() if value is not None}
        self.absent = given.choice("ensure", ("present", "absent")) == "absent"
        self.target = (given.raw("target") != "absent" and given.path("target")) or self.default_target
        # A bare title only keeps a line from being purged.
        self.described = bool(self.wanted) or "ensure" in given or "target" in given

    @classmethod
    def records(cls, path: str, context: Context) -> dict[str, list[Record]]:
        """The file is read each time, since anything may have changed it, and parsed only if something has."""
        text = read_text(path)
        parsed: dict[str | None, dict[str, list[Record]]] = context.once((cls.__name__, path), dict)
        if text not in parsed:
            parsed.clear()
            by_name = parsed[text] = defaultdict[str, list[Record]](list)
            lines = TextFile.of(path, text).lines
            starts = [
                n for n, line in enumerate(lines) if not (cls.folds and n and line[:1].isspace() and line.strip())
            ]
            for span in map(slice, starts, [*starts[1:], len(lines)]):
                line = "".join(lines[span]).strip()
                if line and not line.startswith("#") and (fields := cls.parse_line(line)):
                    by_name[fields["name"]].append(Record(path, span, fields))
        return parsed[text]

    @classmethod
    def unmanaged(cls, context: Context) -> Iterator[tuple[str, Fields]]:
        for name in cls.records(cls.default_target, context):
            if not context.catalog.find(Reference(cls.__name__, name)):
                yield name, {}

    def matching(self, path: str) -> list[Record]:
        return self.records(path, self.context).get(self.name, [])

    def differences(self, have: Fields) -> list[str]:
        return [name for name, value in self.wanted.items() if have.get(name) != value]

    def _best(self, path: str) -> Record | None:
        """Of several lines with one name, as `localhost` has, one that is right already is the one that is meant."""
        found = self.matching(path)
        return next((each for each in found if not self.differences(each.fields)), found[-1] if found else None)

    def read(self) -> Record | None:
        return self._best(self.target) or (None if self.absent else self._best(self.default_target))

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        if (have := self.read()) is None:
            return {"ensure": "absent"}
        fields = {name: value for name, value in have.fields.items() if name != "name"}
        return fields | {"ensure": "present", "target": have.path}

    def plan(self, have: Record | None) -> Iterator[Change]:
        if have and self.absent:
            yield removal(partial(self.erase, self.target))
        elif have:
            # Fields are written together, so that the line is never half old and half new.
            for name in self.differences(have.fields):
                yield Change(name, have.fields.get(name), self.wanted[name], partial(self.write, have.fields))
            if have.path != self.target:
                yield Change("target", have.path, self.target, partial(self._move, have))
        elif self.described and not self.absent:
            yield creation(partial(self.write, {}))

    def write(self, kept: Fields) -> None:
        fields = {**kept, **self.wanted, "name": self.name}
        if missing := [name for name in self.required if not fields.get(name)]:
            raise Failure(f"a new entry needs {' and '.join(map(repr, missing))}")
        file, current = TextFile.load(self.target), self._best(self.target)
        if not current or self.differences(current.fields):
            file.lines[current.lines if current else slice(len(file.lines), None)] = [self.format(fields)]
            self.save(file)

    def erase(self, path: str) -> None:
        file = TextFile.load(path)
        for record in reversed(self.matching(path)):
            del file.lines[record.lines]
        self.save(file)

    def save(self, file: TextFile) -> None:
        file.save()

    def _move(self, have: Record) -> None:
        self.write(have.fields)
        self.erase(have.path)
