"""Arrows, which wait until every resource is known, and the check that each relationship has a target."""

from collections.abc import Iterable

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import RELATIONSHIPS
from bunraku_compiler.datatypes.inference import described
from bunraku_compiler.datatypes.references import EntryType, entry_of
from bunraku_compiler.errors import CompileError, Position, did_you_mean
from bunraku_compiler.evaluator.catalog import CatalogBuilder
from bunraku_compiler.evaluator.collectors import Collector
from bunraku_compiler.evaluator.resource import Attribute
from bunraku_compiler.values.basic import flatten

Operand = Collector | EntryType


def to_reference(value: object) -> Reference:
    if isinstance(value, EntryType) and value.title is not None:
        return value.reference
    try:
        return Reference.parse(value if type(value) is str else "")
    except BunrakuError:
        raise CompileError(f"A reference to a resource is needed here, got {described(value)}") from None


def _operands(value: object) -> list[Operand]:
    operands: dict[Operand, None] = {}
    for item in flatten([value]):
        if type(item) is str:
            type_name, title = to_reference(item)
            item = entry_of(type_name, title[1:-1] if title[:1] in "'\"" and title[-1:] == title[:1] else title)
        elif not isinstance(item, Collector):
            to_reference(item)
        operands[item] = None
    return list(operands)


def _references(operand: Operand, bridge: bool) -> Iterable[Reference]:
    if isinstance(operand, EntryType):
        return [operand.reference]
    if bridge and not operand.collected:
        return [reference for each in operand.stand_in for reference in _references(each, bridge)]
    return [resource.reference for resource in operand.collected]


class Relationships:
    """The arrows of one compile."""

    def __init__(self, catalog: CatalogBuilder) -> None:
        self._catalog = catalog
        self._arrows: list[tuple[Operand, str, Operand, Position]] = []

    def chain(self, left: object, arrow: str, right: object, position: Position) -> list[Operand]:
        """Gives what the next arrow of the chain starts from."""
        lefts, rights = _operands(left), _operands(right)
        earlier, later = (rights, lefts) if arrow.startswith("<") else (lefts, rights)
        attribute = "notify" if "~" in arrow else "before"
        self._arrows += [(source, attribute, target, position) for source in earlier for target in later]
        if len(rights) == 1 and isinstance(rights[0], Collector) and rights != lefts:
            rights[0].stand_in = lefts
        return rights or lefts

    def apply(self) -> None:
        for sources, name, targets, position in self._arrows:
            for source in _references(sources, bridge=True):
                for target in _references(targets, bridge=False):
                    resource = self._catalog.find(source)
                    if resource is None or self._catalog.find(target) is None:
                        absent, other = (target, source) if resource else (source, target)
                        raise self._not_found(absent, f"for its relationship with {other}", position)
                    if type(old := resource.get(name)) is not list:
                        resource.set(
                            Attribute(name, [] if old is None else [old], resource.owner, position, origin="arrow")
                        )
                    resource.get(name).append(str(target))

    def check_targets(self) -> None:
        for resource in self._catalog.resources:
            for name in () if resource.virtual else RELATIONSHIPS:
                if attribute := resource.attributes.get(name):
                    try:
                        for target in (to_reference(each) for each in flatten([attribute.value]) if each is not None):
                            if self._catalog.find(target) is None:
                                raise self._not_found(
                                    target, f"in the parameter '{name}' of {resource.reference}", None
                                )
                    except CompileError as error:
                        error.frames = resource.ancestry()
                        raise error.at(attribute.position or resource.position) from None

    def _not_found(self, reference: Reference, purpose: str, position: Position | None) -> CompileError:
        hint = did_you_mean(
            reference.title, (each.title for each in self._catalog.by_type.get(reference.type, ())[:5000])
        )
        return CompileError(
            f"Could not find resource '{reference}' {purpose}.{hint}", position, code="missing_relationship_target"
        )
