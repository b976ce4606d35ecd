"""What `bunraku ca` calls from another host. Puppet's own routes for it are in ca.py."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from bunraku_ca.signer import LONGEST_TTL
from bunraku_ca.status import State
from bunraku_server.api.common import ADMIN_BODY, JSON, Name, Names, actor_of, json_reply, services_of
from bunraku_server.api.openapi import STRING, array, gives, record, takes_model
from bunraku_server.fleet import certificates
from bunraku_server.http.bodies import read_model

router = APIRouter(prefix="/bunraku/v1/certificates", tags=["Certificate authority"])

_ROWS = gives("Each name's state.", array(record(name=STRING, state=STRING, fingerprint=STRING)), JSON)


class Signing(BaseModel):
    """The body of a request to sign."""

    model_config = ConfigDict(extra="forbid")
    names: Annotated[list[Name] | None, Field(description="null is every waiting request.")]
    ttl: Annotated[float | None, Field(gt=0, le=LONGEST_TTL.total_seconds(), description="Seconds.")] = None


@router.get("", responses=_ROWS)
def list_certificates(
    request: Request, name: Annotated[list[Name] | None, Query()] = None, state: State | None = None
) -> Response:
    """Those that are named, or else all in that state."""
    return json_reply(request, certificates.listed(services_of(request).data, name or (), state))


@router.post("/sign", responses=_ROWS, openapi_extra=takes_model(Signing))
async def sign_requests(request: Request) -> Response:
    services, wanted = services_of(request), await read_model(request, Signing, *ADMIN_BODY)
    ttl = timedelta(seconds=wanted.ttl) if wanted.ttl else None
    rows = await services.executors.store(certificates.sign, services.data, actor_of(request), wanted.names, ttl)
    return json_reply(request, rows)


@router.post("/revoke", responses=_ROWS, openapi_extra=takes_model(Names))
async def revoke_certificates(request: Request) -> Response:
    services, wanted = services_of(request), await read_model(request, Names, *ADMIN_BODY)
    rows = await services.executors.store(certificates.revoke, services.data, actor_of(request), wanted.names)
    return json_reply(request, rows)


@router.post("/clean", responses=_ROWS, openapi_extra=takes_model(Names))
async def clean_certificates(request: Request) -> Response:
    services, wanted = services_of(request), await read_model(request, Names, *ADMIN_BODY)
    rows = await services.executors.store(certificates.clean, services.data, actor_of(request), wanted.names)
    return json_reply(request, rows)
