"""The fleet's health and failures, nodes' runs, and the freeze."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from bunraku_server.api.common import ADMIN_BODY, JSON, Certname, Name, actor_of, is_viewer, json_reply, services_of
from bunraku_server.api.openapi import (
    INTEGER,
    NULLABLE_STRING,
    OBJECT,
    STRING,
    array,
    gives,
    mapping,
    record,
    takes_model,
)
from bunraku_server.fleet.health.failures import FailureSearch, failures
from bunraku_server.fleet.health.runs import RunSearch, runs_of
from bunraku_server.fleet.health.survey import count_by_health
from bunraku_server.fleet.locks import Locks, Terms
from bunraku_server.http.bodies import read_model

router = APIRouter(prefix="/bunraku/v1", tags=["The fleet"])

_LOCK = record(certname=NULLABLE_STRING, reason=STRING, actor=STRING, since=STRING, until=NULLABLE_STRING)
_LOCKS = gives("The locks that hold. A freeze has no certname, and comes first.", array(_LOCK), JSON)
_CAUSE = record(
    kind={"enum": ["compile", "resource", "run"]},
    id=STRING,
    nodes=array(STRING),
    **dict.fromkeys(("resource", "message", "began", "began_version"), NULLABLE_STRING),
)
_FAILURES = record(
    failures=array(_CAUSE),
    drift=array(record(id=STRING, resource=STRING, nodes=array(STRING))),
    total_failures=INTEGER,
    total_drift=INTEGER,
)
_RUN = record(id=INTEGER, start_time=STRING, status=NULLABLE_STRING, logs={"type": ["array", "null"], "items": OBJECT})
_RUNS = record(certname=STRING, runs=array(_RUN), failed_compile={"type": ["object", "null"]})


@router.get("/health", responses=gives("How many nodes have each health.", mapping(INTEGER), JSON))
def count_nodes(request: Request) -> Response:
    return json_reply(request, count_by_health(services_of(request).data))


@router.get("/failures", responses=gives("Failures by cause, and drift.", _FAILURES, JSON))
def list_failures(request: Request, search: Annotated[FailureSearch, Query()]) -> Response:
    """A viewer gets no message, and no title that may be a secret."""
    return json_reply(request, failures(services_of(request).data, search, withholds=is_viewer(request)))


@router.get("/nodes/{certname}/runs", responses=gives("The newest runs that match, oldest first.", _RUNS, JSON))
def list_runs(certname: Certname, request: Request, search: Annotated[RunSearch, Query()]) -> Response:
    """A viewer gets no logs and no message."""
    return json_reply(request, runs_of(services_of(request).data, certname, search, withholds=is_viewer(request)))


@router.get("/locks", responses=_LOCKS)
def list_locks(
    request: Request, after: Name | None = None, limit: Annotated[int | None, Query(ge=1)] = None
) -> Response:
    return json_reply(request, Locks(services_of(request).data).listed(after, limit))


@router.post("/freeze", responses=_LOCKS, openapi_extra=takes_model(Terms))
async def freeze(request: Request) -> Response:
    """Disables every node, those that come later too."""
    services, terms = services_of(request), await read_model(request, Terms, *ADMIN_BODY)
    return json_reply(request, await services.executors.store(Locks(services.data).freeze, actor_of(request), terms))


@router.post("/unfreeze", responses=_LOCKS)
async def unfreeze(request: Request) -> Response:
    """Nodes that were disabled by name stay so."""
    services = services_of(request)
    return json_reply(request, await services.executors.store(Locks(services.data).unfreeze, actor_of(request)))
