"""What several routes take from a request. Dependencies are coroutines, as FastAPI would send others to a thread."""

import asyncio
import contextlib
import gzip
import re
from collections.abc import Iterator, Mapping
from typing import Annotated

import orjson
from fastapi import Depends, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from bunraku_pdb.jsontext import dumps
from bunraku_server.api.openapi import ENVIRONMENT
from bunraku_server.errors import Forbidden, MissingHeader, NotAcceptable, UnsupportedBody
from bunraku_server.fleet.audit import Actor
from bunraku_server.http.callers import Caller
from bunraku_server.http.peers import Peer
from bunraku_server.services import Services
from bunraku_server.worker.environments import check_environment

JSON, RICH_JSON, BYTES, TEXT = (
    "application/json",
    "application/vnd.puppet.rich+json",
    "application/octet-stream",
    "text/plain",
)
CERTNAME = r"^[^/\x00-\x1f\x7f]{1,253}$"
ADMIN_BODY = (16 * 2**20, "the limit for admin routes")
Name = Annotated[str, Field(pattern=CERTNAME)]
_REFUSED = re.compile(r";\s*q\s*=\s*0(\.0*)?\s*$")
_WORTH_COMPRESSING = 1024


class Names(BaseModel):
    """The body of a request that acts on some nodes, certificates or tokens."""

    model_config = ConfigDict(extra="forbid")
    names: Annotated[list[Name], Field(min_length=1, max_length=10_000)]


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


def caller_of(request: Request) -> Peer:
    """For routes that work with the caller's certificate."""
    peer: Peer | None = request.state.peer
    if peer is None:
        raise Forbidden("this route needs a certificate, and a token is none")
    return peer


def actor_of(request: Request) -> Actor:
    caller: Caller = request.state.caller
    return caller.actor


def is_viewer(request: Request) -> bool:
    """A route that is open to viewers must give them no secret, no file's content and no diff."""
    caller: Caller = request.state.caller
    return caller.role == "viewer"


async def _environment(environment: Annotated[str, Query(json_schema_extra=ENVIRONMENT)]) -> str:
    return check_environment(environment)


Environment = Annotated[str, Depends(_environment)]
Certname = Annotated[str, Path(max_length=253)]


async def extensions_of(certname: str, request: Request) -> Mapping[str, str]:
    """Those of the node's certificate, even when a rule lets another client ask on its behalf."""
    services, caller = services_of(request), request.state.peer
    if caller and caller.name == certname:
        return caller_of(request).extensions
    authority = services.data.authority
    certificate = await services.executors.lookups(authority.certificate, certname)
    return Peer.of(certificate, authority.settings.trusted_oids).extensions if certificate else {}


def negotiate(request: Request, *offered: str) -> str:
    """The client's first choice among those offered. A wildcard takes the first that is offered."""
    if "accept" not in request.headers:
        raise MissingHeader(f"the request has no Accept header; this route gives {' or '.join(offered)}")
    for wanted in _choices(request.headers["accept"]):
        for kind in offered:
            if wanted in (kind, "*/*", f"{kind.partition('/')[0]}/*"):
                return kind
    raise NotAcceptable(f"this route gives {' or '.join(offered)}, which the Accept header does not allow")


def check_body_type(request: Request, *known: str) -> None:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() not in known:
        raise UnsupportedBody(f"the body's Content-Type must be {known[0]}")


def accepts_gzip(request: Request) -> bool:
    return "gzip" in _choices(request.headers.get("accept-encoding", ""))


def json_reply(request: Request, data: object) -> Response:
    body = dumps(data, orjson.OPT_NON_STR_KEYS)  # A serial or a stored fact may pass the 64 bits that orjson writes.
    if len(body) > _WORTH_COMPRESSING and accepts_gzip(request):
        return Response(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"}, media_type=JSON)
    return Response(body, media_type=JSON)


@contextlib.contextmanager
def departure(request: Request) -> Iterator["asyncio.Future[None]"]:
    """A future that is done when the client has gone. The body must have been read."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    watching = asyncio.create_task(watch())
    try:
        yield watching
    finally:
        watching.cancel()


def _choices(header: str) -> list[str]:
    return [each.partition(";")[0].strip().lower() for each in header.split(",") if not _REFUSED.search(each)]
