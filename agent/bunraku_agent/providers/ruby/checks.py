"""What modules' types do before anything is applied, once all their resources are made."""

from collections.abc import Iterator, Sequence

from bunraku_agent.errors import Failure
from bunraku_agent.providers.ruby.session import Session
from bunraku_catalog.dependencies import Edge
from bunraku_catalog.errors import BunrakuError, refuse_all
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Catalog, Resource
from bunraku_catalog.schemas import RELATIONSHIPS
from bunraku_catalog.values import flattened


def take_step(step: str, resources: Sequence[Resource], session: Session) -> None:
    """Raises BunrakuError with each resource's objection."""
    problems = []
    for resource in resources:
        try:
            session.ask(resource, step)
        except Failure as error:
            problems.append(resource.problem(str(error)))
    refuse_all(problems)


def automatic_edges(resources: Sequence[Resource], session: Session) -> Iterator[Edge]:
    """A type may also have changed a resource's declared relationships, so those are taken back."""
    for resource in resources:
        try:
            relationships = session.ask(resource, "relationships")
        except Failure as error:
            raise BunrakuError(resource.problem(f"its automatic relationships failed: {error}")) from None
        for kind, (references, pairs) in relationships.items():
            if references or kind in resource.parameters:
                resource.parameters[kind] = references
            for pair in pairs:
                first, then = map(session.declarations.at, pair)
                yield Edge(first, then, refreshes=kind in ("subscribe", "notify"))


def learn_other_titles(catalog: Catalog, session: Session) -> None:
    """A reference may name a resource by any title that gives the same namevars, which only its type can tell."""
    values = (resource.parameters.get(kind) for resource in catalog.resources for kind in RELATIONSHIPS)
    addresses = {address for value in values for address in flattened(value) if isinstance(address, str)}
    for reference in map(Reference.parse, addresses):
        if catalog.find(reference) is None:
            number = session.call(str(reference), "find", *reference)
            if number is not None:
                catalog.add_alias(session.declarations.at(number), reference.title)
