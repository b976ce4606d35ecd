"""A query with the options that travel beside it, and its answer."""

from dataclasses import dataclass
from typing import IO, NamedTuple

from bunraku_catalog.wire import Json


@dataclass(frozen=True, kw_only=True)
class Request:
    # None at the root, where the query names it and may be PQL.
    entity: str | None = None
    query: Json = None
    # Fields and the values that they must have, from a URL's path.
    restrictions: tuple[tuple[str, str], ...] = ()
    active_only: bool = True
    # Each field, and whether it descends.
    order_by: tuple[tuple[str, bool], ...] = ()
    limit: int | None = None
    offset: int | None = None
    include_total: bool = False
    # Fields that are returned only when asked for.
    include: tuple[str, ...] = ()
    pretty: bool = False
    # For a viewer: withholding.py says what is left out.
    without_values: bool = False
    ast_only: bool = False
    explain: bool = False
    timeout: float | None = None
    # The start and end for `distinct_resources`.
    distinct_window: tuple[int, int] | None = None
    summarize_by: str = ""
    count_by: str = "resource"
    counts_filter: Json = None


class Answer(NamedTuple):
    # JSON, to be read from its start and closed. A large one is in a temporary file.
    body: IO[bytes]
    size: int
    total: int | None
