"""What a requisite can name."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from bunraku_catalog.references import Reference
from bunraku_compiler.datatypes.references import EntryType
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.evaluator.collectors import Collector
from bunraku_compiler.evaluator.resource import Container
from bunraku_compiler.python.verbs import type_of

KINDS = ("require", "watch", "listen", "prereq", "use", "onchanges", "onfail")
REQUISITE_WORDS = frozenset({*KINDS, *(f"{kind}_in" for kind in KINDS)})


class Address(NamedTuple):
    """Names a declaration, or one instance of it."""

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
    """A requisite, from the declaration that states it to its targets."""

    word: str  # such as `watch` or `watch_in`
    carrier: Address
    targets: tuple[Target, ...]
    position: Position | None
    # Where the carrier must be declared. None for `extend`, which reaches anywhere.
    container: Container | None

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
