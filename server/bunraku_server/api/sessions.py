"""The console's sign-in links and sessions."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from bunraku_server.api.common import ADMIN_BODY, JSON, actor_of, json_reply, services_of
from bunraku_server.api.openapi import STRING, array, gives, record, takes_model
from bunraku_server.fleet.sessions import NewLink, Sessions
from bunraku_server.http.bodies import read_model

router = APIRouter(prefix="/bunraku/v1/console", tags=["The console's sign-in"])

_LINK = record(**dict.fromkeys(("url", "name", "role", "expires"), STRING))
_SESSION = record(**dict.fromkeys(("id", "name", "role", "via", "client", "created", "seen", "expires"), STRING))
_ENDED = gives("The sessions that were ended.", array(_SESSION), JSON)
_LINK_BODY = (4096, "the limit for a link's request")


class Ids(BaseModel):
    """The body of a request to end some sessions."""

    model_config = ConfigDict(extra="forbid")
    ids: Annotated[list[str], Field(min_length=1, max_length=10_000)]


class Whose(BaseModel):
    """The body of a request to end all sessions and unused links."""

    model_config = ConfigDict(extra="forbid")
    name: Annotated[str | None, Field(description="One person's, or with null everybody's.")]


@router.post("/links", responses=gives("A link that signs in once.", _LINK, JSON), openapi_extra=takes_model(NewLink))
async def make_link(request: Request) -> Response:
    services, wanted = services_of(request), await read_model(request, NewLink, *_LINK_BODY)
    made = await services.executors.store(
        Sessions(services.data).make_link, actor_of(request), wanted, services.settings, request.state.caller.token
    )
    reply = json_reply(request, made)
    reply.headers["Cache-Control"] = "no-store"
    return reply


@router.get("/sessions", responses=gives("The open sessions, oldest first.", array(_SESSION), JSON))
def list_sessions(request: Request) -> Response:
    return json_reply(request, Sessions(services_of(request).data).listed())


@router.post("/sessions/end", responses=_ENDED, openapi_extra=takes_model(Ids))
async def end_sessions(request: Request) -> Response:
    services, wanted = services_of(request), await read_model(request, Ids, *ADMIN_BODY)
    ended = await services.executors.store(Sessions(services.data).end, actor_of(request), wanted.ids)
    return json_reply(request, ended)


@router.post("/sessions/end-all", responses=_ENDED, openapi_extra=takes_model(Whose))
async def end_all_sessions(request: Request) -> Response:
    services, wanted = services_of(request), await read_model(request, Whose, *ADMIN_BODY)
    ended = await services.executors.store(Sessions(services.data).end_all, actor_of(request), wanted.name)
    return json_reply(request, ended)
