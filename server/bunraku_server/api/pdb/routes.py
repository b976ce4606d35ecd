"""The three routers: for readers, for the admin, and for anyone."""

from collections.abc import Callable, Iterable

from fastapi import APIRouter

from bunraku_catalog.wire import Json
from bunraku_server.api.openapi import OBJECT, STRING, gives, record, takes
from bunraku_server.api.pdb import commands as command_api
from bunraku_server.api.pdb import meta
from bunraku_server.api.pdb import queries as query_api
from bunraku_server.api.pdb.parameters import ALL_PARAMETERS

_JSON = "application/json"
_ROWS: Json = {"type": ["array", "object"]}

queries, commands, status = APIRouter(), APIRouter(), APIRouter()


def _add(
    router: APIRouter, route: str, handler: Callable[..., object], summary: str, answer: object = OBJECT, **extra: Json
) -> None:
    method, path = route.split()
    responses = gives(summary, answer, _JSON)
    router.add_api_route(path, handler, methods=[method], summary=summary, responses=responses, openapi_extra=extra)


def _in_url(names: Iterable[str]) -> list[Json]:
    return [{"name": name, "in": "query", "schema": STRING} for name in names]


_QUERY_BODY = takes(record({name: {} for name in ALL_PARAMETERS}), _JSON)
_PATH = [{"name": "path", "in": "path", "required": True, "schema": STRING, "example": "nodes"}]
for _path, _summary, _own in (
    ("/pdb/query/v4", "Answer PQL, or an AST query that names its entity", []),
    ("/pdb/query/v4/{path:path}", "Query an entity, one row of it, or that row's children", _PATH),
):
    _add(queries, f"GET {_path}", query_api.answer, _summary, _ROWS, parameters=_own + _in_url(ALL_PARAMETERS))
    _add(queries, f"POST {_path}", query_api.answer, _summary, _ROWS, parameters=_own, **_QUERY_BODY)
queries.add_api_route("/pdb/query/{path:path}", query_api.unknown_version, include_in_schema=False)
_add(queries, "GET /pdb/meta/v1/version", meta.version, "The version of PuppetDB's API", record(version=STRING))
_add(queries, "GET /pdb/meta/v1/version/latest", meta.latest_version, "The same: nothing checks for updates")
_add(queries, "GET /pdb/meta/v1/server-time", meta.server_time, "The server's clock", record(server_time=STRING))
_add(queries, "GET /metrics/v2/list", meta.list_metrics, "PuppetDB's population metrics")
_add(queries, "GET /metrics/v2/read/{name:path}", meta.read_metric, "One of those metrics")

_add(
    commands,
    "POST /pdb/cmd/v1",
    command_api.submit,
    "Store facts, a catalog or a report, or deactivate a node",
    record(uuid=STRING),
    parameters=_in_url(command_api.PARAMETERS),
    **takes(OBJECT, _JSON),
)
_add(commands, "POST /pdb/admin/v1/cmd", command_api.administer, "Delete a node, or prune now", **takes(OBJECT, _JSON))

_add(status, "GET /status/v1/services/puppetdb-status", meta.status, "Whether the store's database answers")
