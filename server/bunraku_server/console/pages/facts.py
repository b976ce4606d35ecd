"""Facts across the fleet."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from bunraku_server.console.visit import Paged, Reading
from bunraku_server.errors import NotFound
from bunraku_server.fleet import facts
from bunraku_server.fleet.fact_names import Condition, dotted, parse_name
from bunraku_server.fleet.paging import page_of

router = APIRouter()

_NAMES, _VALUES = 300, 50
_FEATURED = ("os.name", "kernelrelease")


class FactSearch(Paged):
    """A part of a fact's name, or on its own page, of a value."""

    q: Annotated[str, Field(max_length=200)] = ""


@router.get("/facts")
def list_facts(visit: Reading) -> Response:
    search, data = visit.parameters(FactSearch), visit.data
    names = facts.names_containing(data, search.q) if search.q else facts.top_names(data)
    featured = () if search.q or search.page > 1 else _FEATURED
    spreads = zip(featured, facts.spreads_of(data, list(map(parse_name, featured))), strict=True)
    return visit.page(
        "facts.html",
        search=search,
        names=page_of(names, search.page, _NAMES),
        is_cut=len(names) == facts.MOST_NAMES,
        featured={name: spread for name, spread in spreads if spread.counts},
        having=_having,
    )


@router.get("/facts/{name:path}")
def show_fact(name: str, visit: Reading) -> Response:
    search, path = visit.parameters(FactSearch), parse_name(name)
    (spread,), below = facts.spreads_of(visit.data, [path]), facts.names_below(visit.data, path)
    if not (spread.having or below or facts.values_by_node(visit.data, path)):
        raise NotFound(f"no node has the fact {name:.200}")
    words = search.q.casefold()
    return visit.page(
        "fact.html",
        name=dotted(path),
        above=[dotted(path[:depth]) for depth in range(1, len(path))],
        search=search,
        spread=spread,
        values=page_of([pair for pair in spread.counts if words in pair[0].casefold()], search.page, _VALUES),
        below=page_of([each for each in below if words in each.casefold()], search.page, _NAMES),
        is_cut=len(below) == facts.MOST_NAMES,
        having=_having,
    )


def _having(name: str, value: str) -> str:
    """The filter for the nodes that have this value."""
    return str(Condition(parse_name(name), "=", value))
