"""The requisite `use`, which the compile settles: one resource takes the arguments that another states."""

from collections.abc import Iterable

from bunraku_catalog.schemas import RELATIONSHIPS
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.resource import Attribute, Resource
from bunraku_compiler.python.resolving import find, pairs, required
from bunraku_compiler.python.session import Session
from bunraku_compiler.python.targets import Link

_STATED = ("declaration", "extend")
_WEAK = ("resource default", "parameter default", "use")


def settle_uses(session: Session, links: Iterable[Link], final: bool) -> None:
    """Before the end it serves defined types only, whose bodies are about to run, and waits for what is missing."""
    offers: dict[Resource, dict[str, tuple[Attribute, Link]]] = {}
    for link in (each for each in links if each.kind == "use"):
        carriers, *groups = (
            required(each, link, session) if final else find(each, session) or []
            for each in (link.carrier, *link.targets)
        )
        for carrier in carriers:
            for taker, giver in pairs(link, carrier, [each for group in groups for each in group]):
                if final or (taker.definition and not taker.evaluated):
                    offers.setdefault(taker, {}).update({each.name: (each, link) for each in _lent(giver, taker)})
    for taker, offered in offers.items():
        for name, (attribute, link) in offered.items():
            own = taker.attributes.get(name)
            if own is None or (own.origin in _WEAK and own.value is not attribute.value):
                if taker.evaluated:
                    message = f"{taker.reference} is evaluated before 'use' can give it '{name}'"
                    raise CompileError(f"{message}. Declare what it uses in the same body, or earlier", link.position)
                taker.set(Attribute(name, attribute.value, taker.owner, attribute.position, origin="use"))
                taker.checked = False


def _lent(giver: Resource, taker: Resource) -> list[Attribute]:
    kept = {"name", "alias", "stage", *RELATIONSHIPS}
    kept.update(each.schema.namevars[0] for each in (giver, taker) if each.schema)
    return [
        each
        for name, each in giver.attributes.items()
        if each.origin in _STATED and name not in kept and taker.accepts(name)
    ]
