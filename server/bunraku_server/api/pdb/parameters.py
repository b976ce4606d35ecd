"""A query's parameters. In a URL each is text; in a JSON body it may also have its own type."""

from collections.abc import Mapping

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.jsontext import loads
from bunraku_pdb.query.ast import parse_count, parse_direction
from bunraku_pdb.query.request import Request
from bunraku_pdb.times import parse_time
from bunraku_server.api.pdb.endpoints import Endpoint

# `origin` labels a query in PuppetDB's log, and unused joins are always dropped here. Neither changes an answer.
_EVERYWHERE = ("query", "pretty", "timeout", "origin", "optimize_drop_unused_joins")
_PAGING = ("order_by", "limit", "offset", "include_total", "explain")
_DISTINCT = ("distinct_resources", "distinct_start_time", "distinct_end_time")
_COUNTING = ("summarize_by", "count_by", "counts_filter", *_DISTINCT)
_ACCEPTED = {
    None: (*_PAGING, "ast_only", "include_facts_expiration", "include_package_inventory"),
    "nodes": (*_PAGING, "include_facts_expiration"),
    "factsets": (*_PAGING, "include_package_inventory"),
    "inventory": (*_PAGING, "include_package_inventory"),
    "events": (*_PAGING, *_DISTINCT),
    "event_counts": (*_PAGING, *_COUNTING),
    "aggregate_event_counts": _COUNTING,
}
ALL_PARAMETERS = sorted({*_EVERYWHERE, *(name for names in _ACCEPTED.values() for name in names)})
_INCLUDES = {
    "include_facts_expiration": ("expires_facts", "expires_facts_updated"),
    "include_package_inventory": ("package_inventory",),
}


def build_request(endpoint: Endpoint, parameters: Mapping[str, Json]) -> Request:
    accepted = _EVERYWHERE + _ACCEPTED.get(endpoint.entity, _PAGING)
    for name in parameters:
        if name not in accepted:
            raise QueryError(f"there is no parameter {brief(name)} here. There are: {', '.join(sorted(accepted))}")
    given = {name: value for name, value in parameters.items() if value is not None}
    if endpoint.entity is None and "query" not in given:
        raise QueryError("the parameter query is required")
    if "summarize_by" in accepted and "summarize_by" not in given:
        raise QueryError("the parameter summarize_by is required")
    if given.get("explain", "analyze") != "analyze":
        raise QueryError('explain can only be "analyze"')
    limit, offset = (parse_count(name, _json(given, name)) if name in given else None for name in ("limit", "offset"))
    return Request(
        entity=endpoint.entity,
        restrictions=endpoint.restrictions,
        active_only=endpoint.active_only,
        query=None if endpoint.entity and given.get("query") == "" else given.get("query"),
        order_by=_order(_json(given, "order_by")) if "order_by" in given else (),
        limit=limit,
        offset=offset,
        include_total=_flag(given, "include_total"),
        include=tuple(field for name, fields in _INCLUDES.items() if _flag(given, name) for field in fields),
        pretty=_flag(given, "pretty"),
        ast_only=_flag(given, "ast_only"),
        explain="explain" in given,
        timeout=_timeout(_json(given, "timeout")),
        distinct_window=_window(given),
        summarize_by=_text(given, "summarize_by", ""),
        count_by=_text(given, "count_by", "resource"),
        counts_filter=_json(given, "counts_filter"),
    )


def _json(given: Mapping[str, Json], name: str) -> Json:
    value = given.get(name)
    try:
        return loads(value) if isinstance(value, str) else value
    except ValueError:
        raise QueryError(f"{name} is malformed: {brief(value)}") from None


def _text(given: Mapping[str, Json], name: str, default: str) -> str:
    value = given.get(name, default)
    if not isinstance(value, str):
        raise QueryError(f"{name} must be a string, not {brief(value)}")
    return value


def _flag(given: Mapping[str, Json], name: str) -> bool:
    word = str(given.get(name, False)).lower()
    if word not in ("true", "false"):
        raise QueryError(f"{name} must be true or false, not {brief(given[name])}")
    return word == "true"


def _timeout(seconds: Json) -> float | None:
    if seconds is not None and (type(seconds) not in (int, float) or seconds < 0):
        raise QueryError(f"timeout must be a number of seconds, not {brief(seconds)}")
    return None if seconds is None else float(seconds)


def _order(items: object) -> tuple[tuple[str, bool], ...]:
    order = []
    for item in items if isinstance(items, list) else [None]:
        match item:
            case {"field": str(field), **rest} if rest.keys() <= {"order"}:
                order.append((field, parse_direction(rest.get("order") or "asc")))
            case _:
                raise QueryError(f'order_by must be an array of {{"field": ..., "order": ...}}, not {brief(items)}')
    return tuple(order)


def _window(given: Mapping[str, Json]) -> tuple[int, int] | None:
    wanted, present = _flag(given, _DISTINCT[0]), [name in given for name in _DISTINCT]
    if (wanted or any(present[1:])) and not all(present):
        raise QueryError(f"{', '.join(_DISTINCT)} must be given together")
    try:
        return (parse_time(given[_DISTINCT[1]]), parse_time(given[_DISTINCT[2]])) if wanted else None
    except ValueError as error:
        raise QueryError(f"the window of distinct_resources is malformed: {error}") from None
