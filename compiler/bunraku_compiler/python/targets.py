"""What a requisite can name, and the resources that this turns out to be."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from bunraku_catalog.references import Reference, capitalized
from bunraku_catalog.types import CALL_TYPE
from bunraku_compiler.datatypes.references import EntryType
from bunraku_compiler.errors import CompileError, Position, did_you_mean
from bunraku_compiler.evaluator.collectors import Collector
from bunraku_compiler.evaluator.resource import Resource
from bunraku_compiler.python.verbs import type_of

if TYPE_CHECKING:
    from bunraku_compiler.evaluator.scope import Container
    from bunraku_compiler.python.session import Session

KINDS = ("require", "watch", "listen", "prereq", "use", "onchanges", "onfail")
REQUISITE_WORDS = frozenset({*KINDS, *(f"{kind}_in" for kind in KINDS)})
_FRAMEWORK = ("Class", "Stage", "Node")


class Address(NamedTuple):
    type: str | None  # in lower case; None is any
    id: str
    key: str | int | None = None  # of one instance
    # Given as text, it may also be a name or a glob.
    loose: bool = False

    @property
    def title(self) -> str:
        return self.id if self.key is None else f"{self.id}[{self.key}]"

    def __str__(self) -> str:
        return str(Reference.of(self.type, self.title)) if self.type else f"'{self.title}'"


@dataclass(frozen=True)
class Collection:
    """What `collect` gives. As the target of a requisite, it is all that gets collected."""

    _collector: Collector


class Addressed:
    """A state or a declaration."""

    _address: Address


Target: TypeAlias = Address | Collection


class Link(NamedTuple):
    word: str  # such as `watch` or `watch_in`
    carrier: Address
    targets: tuple[Target, ...]
    position: Position | None
    # Where the carrier must be declared. None for `extend`, which reaches anywhere.
    container: "Container | None"

    @property
    def kind(self) -> str:
        return self.word.removesuffix("_in")


def targets_of(given: object, word: str | None = None) -> Iterator[Target]:
    """`word` is the type, for what was given as `pkg="nginx"`."""
    if isinstance(given, list | tuple):
        for each in given:
            yield from targets_of(each, word)
    elif isinstance(given, str):
        yield Address(word and type_of(word), given, loose=True)
    elif isinstance(given, dict) and word is None:
        for name, each in given.items():
            yield from targets_of(each, "class" if name == "sls" else None if name == "id" else name)
    elif isinstance(given, Addressed) and word is None:
        yield given._address
    elif isinstance(given, Collection) and word is None:
        yield given
    elif isinstance(given, EntryType) and given.type_name and given.title and word is None:
        yield Address(given.type_name.lower(), given.title)
    else:
        wanted = "an id, a name or a glob" if word else "declarations, states, collections or ids"
        raise CompileError(f"A requisite takes {wanted}, not a {type(given).__name__}")


def find(target: Target, session: "Session") -> list[Resource] | None:
    """None if nothing of that name is declared. An expansion without instances is declared, and empty."""
    if isinstance(target, Collection):
        return list(target._collector.collected)
    catalog = session.compilation.catalog
    if target.type:
        entries = list(filter(None, [session.entries.get((target.type, target.id))]))
    else:
        entries = [entry for entry in session.entries.values() if entry.address.id == target.id]
    if entries:
        found = [each for entry in entries for key, each in entry.instances.items() if target.key in (None, key)]
        return found if found or target.key is None else None
    if target.type and (resource := catalog.find(Reference.of(target.type, target.title))):
        return [resource]
    if target.type and not target.loose:
        return None
    patterns = target.loose and not set("*?[").isdisjoint(target.id)
    pool = _pool(target, session)
    named = [each for each in pool if target.id in _names(each)]
    if patterns and not named:
        return [
            each for each in pool if not each.virtual and any(fnmatchcase(n, target.id) for n in _names(each))
        ] or None
    return named or None


def required(target: Target, link: Link, session: "Session") -> list[Resource]:
    if (found := find(target, session)) is None:
        assert isinstance(target, Address)
        hint = did_you_mean(target.title, (each.title for each in _pool(target, session)[:5000]))
        raise CompileError(f"Could not find {target}, which the requisite '{link.word}' names.{hint}", link.position)
    return found


def pairs(link: Link, carrier: Resource, targets: list[Resource]) -> list[tuple[Resource, Resource]]:
    """Each resource that has the requisite, with its target."""
    return [(each, carrier) if link.word.endswith("_in") else (carrier, each) for each in targets]


def _pool(target: Address, session: "Session") -> list[Resource]:
    by_type = session.compilation.catalog.by_type
    if target.type is None:
        return [each for name, kin in by_type.items() if name not in _FRAMEWORK for each in kin]
    names = (target.type, CALL_TYPE.name) if target.type == "exec" else (target.type,)
    return [each for name in names for each in by_type.get(capitalized(name), ())]


def _names(resource: Resource) -> list[str]:
    namevar = resource.schema.namevars[0] if resource.schema else "name"
    title = resource.title.lower() if resource.type == "Class" else resource.title
    return [each for each in (title, resource.get("name"), resource.get(namevar)) if type(each) is str]
