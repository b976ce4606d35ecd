"""PQL queries."""

from fastapi import APIRouter, Response

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError
from bunraku_pdb.jsontext import clean, text_of
from bunraku_pdb.query.pql import span_of
from bunraku_server.console.spreadsheets import csv_reply
from bunraku_server.console.visit import Paged, Reading
from bunraku_server.errors import BadRequest, TooLarge
from bunraku_server.fleet.querying import query_table

router = APIRouter()

_ROWS, _MOST_EXPORTED = 100, 100_000
_EXAMPLES = {
    "Nodes whose last run failed": 'nodes[certname, report_timestamp] { latest_report_status = "failed" }',
    "Debian nodes, with their releases": 'inventory[certname, facts.os.release.full] { facts.os.family = "Debian" }',
    "How many nodes run each kernel": 'facts[value, count()] { name = "kernelrelease" group by value }',
    "Which nodes have which class": 'resources[certname, title] { type = "Class" order by title }',
    "Exported resources": "resources[certname, type, title] { exported = true }",
    "What the last runs changed": (
        'events[certname, resource_type, resource_title, property] { latest_report? = true and status = "success" }'
    ),
}


class QueryForm(Paged):
    """The parameters of the page."""

    q: str = ""

    @property
    def text(self) -> str:
        return clean(self.q.replace("\r\n", "\n"))


@router.get("/query")
def query(visit: Reading) -> Response:
    form = visit.parameters(QueryForm)
    text, table, fault, span = form.text, None, None, None
    try:
        if text:
            table = query_table(visit.data, text, (form.page - 1) * _ROWS, _ROWS, withholds=visit.withholds)
    except QueryError as error:
        # The page marks the place itself, so it leaves out the lines that draw it.
        fault, span = str(error).partition("\n")[0], span_of(error, text)
    except TooLarge as error:
        fault = str(error)
    return visit.page(
        "query.html",
        400 if fault else 200,
        text=text,
        page=form.page,
        first=(form.page - 1) * _ROWS + 1,
        answer=table,
        cell=_cell,
        fault=fault,
        span=span,
        examples=_EXAMPLES,
    )


@router.get("/query.csv")
def export_answer(visit: Reading) -> Response:
    try:
        table = query_table(visit.data, visit.parameters(QueryForm).text, 0, _MOST_EXPORTED, withholds=visit.withholds)
    except QueryError as error:
        raise BadRequest(str(error)) from None
    if table.has_more:
        raise TooLarge(f"the answer has over {_MOST_EXPORTED:,} rows: narrow the query, or use `bunraku query`")
    return csv_reply("query", [table.columns, *(list(map(_cell, row)) for row in table.rows)])


def _cell(value: Json) -> str | None:
    return value if value is None or isinstance(value, str) else text_of(value)
