"""References to resources and classes. In Puppet these are types: `File['/a']` is a narrower `File`."""

from bunraku_catalog.references import Reference, capitalized
from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.base import DataType, Seen
from bunraku_compiler.values.text import quote

_PLAIN = frozenset({str, int, bool, type(None)})


class EntryType(DataType):
    """`CatalogEntry`: what references to resources and to classes have in common."""

    name = "CatalogEntry"

    def __init__(self, type_name: str | None = None, title: str | None = None, passed: bool = False) -> None:
        self.type_name = type_name
        self.title = title
        # A reference that has passed through a parameter or a legacy function prints as catalogs spell it.
        self.passed = passed

    @property
    def reference(self) -> Reference:
        return Reference(self.type_name or "Resource", self.title or "")

    def as_passed(self) -> "EntryType":
        return type(self)(self.type_name, self.title, passed=True)

    def accepts(self, value: object) -> bool:
        return False  # A reference is a type itself, so it is `Type[Resource]` that accepts one.

    def covers(self, other: DataType, seen: Seen) -> bool:
        if not isinstance(other, type(self)):
            return False
        return self.type_name in (None, other.type_name) and self.title in (None, other.title)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EntryType) and type(other) is type(self) and self.reference == other.reference

    def __hash__(self) -> int:
        return hash(self.reference)


class ResourceType(EntryType):
    name = "Resource"

    def __str__(self) -> str:
        if self.passed:
            return str(self.reference)
        return (self.type_name or self.name) + ("" if self.title is None else f"[{quote(self.title)}]")


class ClassType(EntryType):
    """Its title is the class's name, in lower case."""

    name = "Class"

    @property
    def reference(self) -> Reference:
        return Reference.of("Class", self.title or "")

    def __str__(self) -> str:
        return str(self.reference) if self.passed else f"Class[{self.title}]" if self.title else "Class"


def entry_of(type_name: str, title: str) -> EntryType:
    type_name = capitalized(type_name)
    if type_name == "Class":
        return ClassType("Class", title.lower().removeprefix("::"))
    return ResourceType(type_name, title)


def as_passed(value: Value) -> Value:
    """The value with each reference in it marked as passed. It is the same object if it holds none."""
    kind = type(value)
    if kind in _PLAIN or not _needs_marking(value):
        return value
    if kind is list:
        return [as_passed(item) for item in value]
    return {key: as_passed(item) for key, item in value.items()} if kind is dict else value.as_passed()


def _needs_marking(value: Value) -> bool:
    kind = type(value)
    if kind is not list and kind is not dict:
        return isinstance(value, EntryType) and not value.passed
    for item in value if kind is list else value.values():
        if type(item) not in _PLAIN and _needs_marking(item):
            return True
    return False
