"""What modules require of each other in their metadata.json, and whether the modules at hand satisfy it."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Literal, NamedTuple

from bunraku_catalog.wire import Json
from bunraku_compiler.errors import CompileError
from bunraku_compiler.layout import LIVE
from bunraku_compiler.values.versions import SemVer, SemVerRange

_ANY = SemVerRange.parse("*")
_LABEL = r"[^\W_]+(?:-[^\W_]+)*"
_ADDRESS = re.compile(rf"(?:({_LABEL}(?:\.{_LABEL})*(?::[0-9]+)?)/)??(?:({_LABEL})[-/])?(\w+)")


class Address(NamedTuple):
    """The name of a module, with its author and host where those are given."""

    host: str | None
    author: str | None
    name: str

    @classmethod
    def parse(cls, text: object) -> "Address":
        found = isinstance(text, str) and _ADDRESS.fullmatch(_folded(text.strip()))
        if not found or (found[1] and not found[2]):
            raise CompileError(f"{json.dumps(text)} is not a module's name, such as author/name or author-name")
        return cls(found[1] and found[1].removesuffix(":443"), found[2], found[3])

    def agrees_with(self, other: "Address") -> bool:
        """A part that either leaves out fits any."""
        return all(ours == theirs or None in (ours, theirs) for ours, theirs in zip(self, other, strict=True))

    def __str__(self) -> str:
        return "/".join(filter(None, self))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


class Requirement(NamedTuple):
    """One module's dependency on another."""

    by: "Module"
    on: Address
    versions: SemVerRange

    def __str__(self) -> str:
        return f"{self.by.address} needs {self.on} {self.versions}"


@dataclass(eq=False)
class Module:
    """An installed module, as its metadata.json describes it."""

    address: Address
    folder: str
    version: SemVer | None = None
    requires: list[Requirement] = field(default_factory=list)

    @property
    def metadata(self) -> str:
        return f"{self.folder}/metadata.json"


class Problem(NamedTuple):
    """A fault in modules' requirements, and the files that state them."""

    kind: Literal["metadata", "missing", "conflict", "author", "version"]
    message: str
    # The metadata.json of each module that is party to it.
    files: tuple[str, ...]


class Requirements:
    """An environment holds one module of each short name, whoever wrote it, so all is keyed by that name."""

    def __init__(self, folders: Mapping[str, str]) -> None:
        self.problems: list[Problem] = []
        self.modules = {name: self._read(name, folder) for name, folder in sorted(folders.items())}
        self.on: dict[str, list[Requirement]] = defaultdict(list)
        for module in self.modules.values():
            for requirement in module.requires:
                self.on[requirement.on.name].append(requirement)
        for name, requirements in sorted(self.on.items()):
            self.problems += _unmet(self.modules.get(name), requirements)

    def _read(self, name: str, folder: str) -> Module:
        module = Module(Address(None, None, name), folder)
        try:
            faults = list(_fill(module, _load(module.metadata)))
        except CompileError as error:
            faults = [error.message]
        self.problems += (Problem("metadata", f"{name}/metadata.json: {each}", (module.metadata,)) for each in faults)
        return module


def _load(path: str) -> dict[str, Json]:
    if (data := LIVE.read(path)) is None:
        return {}
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise CompileError(f"it is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise CompileError("it is not a JSON object")
    return document


def _fill(module: Module, metadata: dict[str, Json]) -> Iterator[str]:
    """Takes all that can be read, and yields what is wrong with the rest."""
    if "name" in metadata:
        try:
            named = Address.parse(metadata["name"])
            if named.name != module.address.name:
                yield f"it describes {named}, but code finds a module by its folder, which is {module.address.name}"
            module.address = named._replace(name=module.address.name)
        except CompileError as error:
            yield error.message
    if "version" in metadata:
        module.version = SemVer.parse(str(metadata["version"]).strip())
        if module.version is None:
            yield f"{json.dumps(metadata['version'])} is not a version, such as 1.2.0"
    dependencies = [] if metadata.get("dependencies") is None else metadata["dependencies"]
    if not isinstance(dependencies, list) or not all(isinstance(each, dict) for each in dependencies):
        yield "'dependencies' is not a list of objects"
        return
    for each in dependencies:
        try:
            versions = SemVerRange.parse(str(each.get("version_requirement") or "").strip() or ">= 0.0.0")
            module.requires.append(Requirement(module, Address.parse(each.get("name")), versions))
        except CompileError as error:
            yield error.message


def intersection(requirements: Sequence[Requirement]) -> SemVerRange:
    """It has no spans if no version satisfies them all."""
    spans = _ANY.spans
    for requirement in requirements:
        overlaps = {(max(a, c), min(b, d)) for a, b in spans for c, d in requirement.versions.spans}
        spans = tuple(sorted((low, high) for low, high in overlaps if low <= high))
    return SemVerRange(" || ".join(_spelled(*span) for span in spans), spans)


def _spelled(low: tuple[Any, ...], high: tuple[Any, ...]) -> str:
    def version(rank: tuple[Any, ...]) -> str:
        return str(SemVer(rank[0], rank[1], rank[2], ".".join(label for _, _, label in rank[4]) or None))

    if low == high:
        return version(low)
    lowest, highest = _ANY.spans[0]
    bounds = [f"{'>' if low[-1] else '>='} {version(low)}"] if low != lowest else []
    bounds += [f"{'<' if high[-1] else '<='} {version(high)}"] if high != highest else []
    return " ".join(bounds) or "*"


def _unmet(module: Module | None, requirements: list[Requirement]) -> Iterator[Problem]:
    def problem(kind: Literal["missing", "conflict", "author", "version"], text: str, *who: Requirement) -> Problem:
        files = [each.by.metadata for each in who] + ([module.metadata] if module else [])
        return Problem(kind, f"{text}: {'; '.join(map(str, who))}", tuple(files))

    name, pairs = requirements[0].on.name, list(combinations(requirements, 2))
    if module is None:
        yield problem("missing", f"{requirements[0].on} is missing", *requirements)
    if rivals := _parties([pair for pair in pairs if not pair[0].on.agrees_with(pair[1].on)]):
        yield problem("conflict", f"An environment can hold only one module named {name}", *rivals)
    elif module and (others := [each for each in requirements if not each.on.agrees_with(module.address)]):
        yield problem("author", f"The module {name} is {module.address}", *others)
    elif not intersection(requirements).spans:
        # Ranges with alternatives can exclude each other though no two of them do.
        clashing = _parties([pair for pair in pairs if not intersection(pair).spans]) or requirements
        yield problem("conflict", f"No version of {requirements[0].on} satisfies all", *clashing)
    elif module and module.version is None:
        yield problem("version", f"{module.address} states no version", *requirements)
    elif module and (unmet := [each for each in requirements if module.version not in each.versions]):
        yield problem("version", f"{module.address} is at {module.version}", *unmet)


def _parties(pairs: list[tuple[Requirement, Requirement]]) -> list[Requirement]:
    return list(dict.fromkeys(requirement for pair in pairs for requirement in pair))
