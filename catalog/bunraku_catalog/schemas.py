"""What a resource type looks like from outside: its attributes, and how a title names an instance."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from bunraku_catalog.references import Reference
from bunraku_catalog.values import Value

METAPARAMETERS = frozenset(
    {"alias", "audit", "before", "loglevel", "noop", "notify", "require", "schedule", "stage", "subscribe", "tag"}
)
RELATIONSHIPS = ("before", "notify", "require", "subscribe")
# Only bunraku's agent sends this fact, and only it is sent this parameter: each requisite with its targets.
AGENT_FACT, REQUISITES = "bunraku_agent", "bunraku_requisites"
# In a module's `lib`, the folder of its Python plugins.
PLUGIN_FOLDER = "bunraku"


class Found(Protocol):
    def groups(self) -> tuple[str | None, ...]: ...


@dataclass(frozen=True, slots=True)
class TitlePattern:
    """The groups of a title that matches are the values of these attributes."""

    search: Callable[[str], Found | None]
    attributes: tuple[str, ...]


class Declared(Protocol):
    """A resource, as the rule for an automatic relationship sees it."""

    reference: Reference
    parameters: dict[str, Value]

    @property
    def name(self) -> str: ...


class Declarations(Protocol):
    """A catalog, as such a rule sees it."""

    @property
    def by_type(self) -> Mapping[str, Sequence[Declared]]: ...
    def find(self, reference: Reference) -> Declared | None: ...


# Takes a resource, its attributes and its catalog. What it names need not be in the catalog.
Rule: TypeAlias = Callable[[Declared, dict[str, Value], Declarations], Iterable[Reference]]


@dataclass(frozen=True, slots=True)
class TypeSchema:
    """All that is known of a resource type without a host."""

    name: str
    # None when a type's definition could not be read in full: any attribute is then accepted.
    attributes: frozenset[str] | None
    namevars: tuple[str, ...] = ("name",)
    title_patterns: tuple[TitlePattern, ...] = ()
    # Whether two resources with equal namevars are one thing. Two execs may share a command.
    isomorphic: bool = True
    # Whether Python code applies it, which a stock agent cannot run.
    python: bool = False
    # Attributes that are never shown, though they are not Sensitive.
    secrets: tuple[str, ...] = ()
    # Whether a notification makes it restart, run or remount.
    refreshable: bool = False
    # Whether its name is a path, which has several spellings.
    named_by_path: bool = False
    # The resources that it follows, and those that it comes before, without being told.
    requires: Rule | None = None
    precedes: Rule | None = None

    def accepts(self, attribute: str) -> bool:
        return self.attributes is None or attribute in self.attributes or attribute in METAPARAMETERS

    def parse_title(self, title: str) -> dict[str, str] | None:
        """The attributes that a title stands for, or None if it fits none of the type's patterns."""
        if not self.title_patterns:
            return dict.fromkeys(self.namevars[:1], title)
        for pattern in self.title_patterns:
            if found := pattern.search(title):
                pairs = zip(pattern.attributes, found.groups(), strict=False)
                return {name: text for name, text in pairs if text is not None}
        return None
