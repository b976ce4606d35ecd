"""The list of nodes, as a page and as CSV."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from bunraku_pdb.times import format_time
from bunraku_server.console.links import url
from bunraku_server.console.rendering import redirect
from bunraku_server.console.spreadsheets import csv_reply
from bunraku_server.console.visit import Paged, Reading, Search
from bunraku_server.errors import BadRequest
from bunraku_server.fleet.fact_names import parse_names
from bunraku_server.fleet.health.rules import WORST_FIRST
from bunraku_server.fleet.inventory import Inventory, Selection
from bunraku_server.fleet.paging import page_of

router = APIRouter()

_ROWS = 50
_MOST_COLUMNS = 12


class NodeList(Selection, Paged):
    """The parameters of the list."""

    columns: Annotated[str, Field(max_length=2000)] = ""
    sort: str = "health"

    @property
    def fact_columns(self) -> list[str]:
        if len(names := parse_names(self.columns)) > _MOST_COLUMNS:
            raise BadRequest(f"at most {_MOST_COLUMNS} facts can be columns")
        return names


@router.get("/nodes")
def list_nodes(visit: Reading) -> Response:
    wanted = visit.parameters(NodeList)
    try:
        columns, inventory = wanted.fact_columns, Inventory(visit.data, wanted)
    except BadRequest as error:
        return visit.page("nodes_fault.html", error.status, wanted=wanted, fault=str(error))
    # The form sends the order too, and the column that it goes by may just have been taken out.
    if wanted.sort.removeprefix("-").startswith("facts.") and wanted.sort.partition(".")[2] not in columns:
        wanted.sort = "health"
    names = page_of(inventory.ordered(wanted.sort, columns), wanted.page, _ROWS)
    return visit.page(
        "nodes.html",
        wanted=wanted,
        columns=columns,
        names=names,
        entries=inventory.entries(names.rows, columns),
        counts={health: inventory.counts[health] for health in WORST_FIRST},
        retired=inventory.counts[None],
        environments=inventory.environments,
        unknown_facts=inventory.unknown_facts,
    )


@router.get("/find")
def find_node(visit: Reading) -> Response:
    words = visit.parameters(Search).q
    names = Inventory(visit.data, Selection(q=words, retired=True)).names
    return redirect(url("/nodes", names[0]) if len(names) == 1 else url("/nodes", q=words))


@router.get("/nodes.csv")
def export_nodes(visit: Reading) -> Response:
    wanted = visit.parameters(NodeList)
    columns, inventory = wanted.fact_columns, Inventory(visit.data, wanted)
    rows: list[list[str | None]] = [["certname", "health", "reason", "environment", "last_run", "pinned_to", *columns]]
    for node in inventory.entries(inventory.ordered(wanted.sort, columns), columns):
        last_run = format_time(node.last_run) if node.last_run else None
        rows.append([node.certname, node.health, node.reason, node.environment, last_run, node.pinned_to, *node.facts])
    return csv_reply("nodes", rows)
