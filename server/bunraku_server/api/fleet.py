"""What `bunraku node` calls from another host."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import AwareDatetime, Field

from bunraku_server.api.common import ADMIN_BODY, JSON, Certname, Name, Names, actor_of, json_reply, services_of
from bunraku_server.api.openapi import NULLABLE_STRING, STRING, array, gives, record, takes_model
from bunraku_server.fleet import nodes
from bunraku_server.fleet.explanation import explain
from bunraku_server.fleet.locks import Terms
from bunraku_server.http.bodies import read_model

router = APIRouter(prefix="/bunraku/v1/nodes", tags=["The fleet"])

_ROW = record({"health": NULLABLE_STRING, "health_reason": STRING}, certname=STRING, state=STRING)
_ROWS = gives("Each node's state.", array(_ROW), JSON)


class Pinning(Names):
    """The body of a request to pin nodes."""

    environment: str
    until: AwareDatetime | None = None


class Disabling(Names, Terms):
    """The body of a request to disable nodes."""


class Listing(nodes.NodeSearch):
    """The parameters of a request for nodes."""

    name: list[Name] = Field([], max_length=10_000)


@router.get("", responses=_ROWS)
def list_nodes(request: Request, search: Annotated[Listing, Query()]) -> Response:
    """Those that are named, or else all, by certname."""
    return json_reply(request, nodes.statuses(services_of(request).data, search.name, search))


@router.get("/{certname}/classification", responses=gives("Why it gets what it gets.", record(certname=STRING), JSON))
async def explain_node(certname: Certname, request: Request) -> Response:
    services = services_of(request)
    oids = services.data.authority.settings.trusted_oids
    told = await services.executors.classifier(explain, services.data, certname, services.classifier, oids)
    return json_reply(request, told)


@router.post("/pin", responses=_ROWS, openapi_extra=takes_model(Pinning))
async def pin_nodes(request: Request) -> Response:
    services = services_of(request)
    wanted = await read_model(request, Pinning, *ADMIN_BODY)
    rows = await services.executors.store(
        nodes.pin, services.data, actor_of(request), wanted.names, wanted.environment, wanted.until, services.compiler
    )
    return json_reply(request, rows)


@router.post("/unpin", responses=_ROWS, openapi_extra=takes_model(Names))
async def unpin_nodes(request: Request) -> Response:
    services = services_of(request)
    wanted = await read_model(request, Names, *ADMIN_BODY)
    rows = await services.executors.store(nodes.unpin, services.data, actor_of(request), wanted.names)
    return json_reply(request, rows)


@router.post("/disable", responses=_ROWS, openapi_extra=takes_model(Disabling))
async def disable_nodes(request: Request) -> Response:
    services = services_of(request)
    wanted = await read_model(request, Disabling, *ADMIN_BODY)
    rows = await services.executors.store(nodes.disable, services.data, actor_of(request), wanted.names, wanted)
    return json_reply(request, rows)


@router.post("/enable", responses=_ROWS, openapi_extra=takes_model(Names))
async def enable_nodes(request: Request) -> Response:
    """A freeze still holds them."""
    services = services_of(request)
    wanted = await read_model(request, Names, *ADMIN_BODY)
    rows = await services.executors.store(nodes.enable, services.data, actor_of(request), wanted.names)
    return json_reply(request, rows)


@router.post("/deactivate", responses=_ROWS, openapi_extra=takes_model(Names))
async def deactivate_nodes(request: Request) -> Response:
    services = services_of(request)
    wanted = await read_model(request, Names, *ADMIN_BODY)
    rows = await services.executors.store(nodes.deactivate, services.data, actor_of(request), wanted.names)
    return json_reply(request, rows)


@router.post("/purge", responses=_ROWS, openapi_extra=takes_model(Names))
async def purge_nodes(request: Request) -> Response:
    """Revokes and cleans their certificates, and deletes all their data."""
    services = services_of(request)
    wanted = await read_model(request, Names, *ADMIN_BODY)
    rows = await services.executors.store(
        nodes.purge, services.data, actor_of(request), wanted.names, services.compiler
    )
    return json_reply(request, rows)
