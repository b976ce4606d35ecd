"""A PQL query as a table."""

from dataclasses import replace
from typing import NamedTuple

from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import loads
from bunraku_pdb.query.ast import parse_root
from bunraku_pdb.query.request import Request
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import TooLarge

_LARGEST_ANSWER = 32 * 2**20


class Table(NamedTuple):
    """Some of an answer's rows."""

    columns: list[str]
    rows: list[list[Json]]
    has_more: bool


def query_table(data: DataDir, text: str, offset: int, limit: int, *, withholds: bool) -> Table:
    """`offset` and `limit` choose among the rows that the query's own paging gives."""
    request = Request(query=text, without_values=withholds)
    parsed = _read(data, replace(request, ast_only=True))
    own = parse_root(parsed)
    # One more row shows whether there is another page.
    wanted = limit + 1 if own.limit is None else min(limit + 1, own.limit - offset)
    if wanted <= 0:
        return Table([], [], False)
    found = _read(data, replace(request, query=parsed, limit=wanted, offset=(own.offset or 0) + offset))
    records = [each if isinstance(each, dict) else {"name": each} for each in found[:limit]]
    columns = list(dict.fromkeys(name for record in records for name in record))
    return Table(columns, [[record.get(name) for name in columns] for record in records], len(found) > limit)


def _read(data: DataDir, request: Request) -> Json:
    answer = data.pdb.reader.answer(request)
    with answer.body:
        if answer.size > _LARGEST_ANSWER:
            raise TooLarge(f"the answer is over {_LARGEST_ANSWER // 2**20} MiB: name the fields that you need")
        return loads(answer.body.read())
