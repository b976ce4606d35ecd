"""Tokens, and the audit log."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from bunraku_server.api.common import ADMIN_BODY, JSON, Names, actor_of, json_reply, services_of
from bunraku_server.api.openapi import INTEGER, STRING, array, gives, record, takes_model
from bunraku_server.fleet.audit import AuditLog, Search
from bunraku_server.fleet.tokens import Role, Tokens
from bunraku_server.http.bodies import read_model

router = APIRouter(prefix="/bunraku/v1", tags=["Tokens and the audit log"])

_FIELDS = dict.fromkeys(("name", "role", "state", "created", "expires"), STRING)
_TOKENS = gives("The tokens, without their text.", array(record(**_FIELDS)), JSON)
_ENTRY = record(id=INTEGER, **dict.fromkeys(("time", "server", "actor", "via", "action", "subject", "detail"), STRING))


class NewToken(BaseModel):
    """The body of a request for a token."""

    model_config = ConfigDict(extra="forbid")
    name: str
    role: Role
    ttl: Annotated[float, Field(ge=0, le=1e12, description="Seconds.")]


@router.get("/tokens", responses=_TOKENS)
def list_tokens(request: Request) -> Response:
    return json_reply(request, Tokens(services_of(request).data).listed())


@router.post(
    "/tokens",
    responses=gives("The token. It is never shown again.", record(token=STRING, **_FIELDS), JSON),
    openapi_extra=takes_model(NewToken),
)
async def create_token(request: Request) -> Response:
    services, wanted = services_of(request), await read_model(request, NewToken, *ADMIN_BODY)
    life = timedelta(seconds=wanted.ttl)
    made = await services.executors.store(
        Tokens(services.data).create, actor_of(request), wanted.name, wanted.role, life
    )
    reply = json_reply(request, made)
    reply.headers["Cache-Control"] = "no-store"
    return reply


@router.post("/tokens/revoke", responses=_TOKENS, openapi_extra=takes_model(Names))
async def revoke_tokens(request: Request) -> Response:
    services, wanted = services_of(request), await read_model(request, Names, *ADMIN_BODY)
    return json_reply(
        request, await services.executors.store(Tokens(services.data).revoke, actor_of(request), wanted.names)
    )


@router.get("/audit", responses=gives("The newest entries that match, oldest first.", array(_ENTRY), JSON))
def read_audit_log(request: Request, search: Annotated[Search, Query()]) -> Response:
    return json_reply(request, AuditLog(services_of(request).data).entries(search))
