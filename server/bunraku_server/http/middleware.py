"""Stands before every route: checks the caller and the rules, and logs the request."""

import logging
import re
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bunraku_ca.standing import AskStanding
from bunraku_server.budget import Claim
from bunraku_server.errors import BadRequest, ClientLeft, Forbidden, HttpError
from bunraku_server.fleet.tokens import Tokens
from bunraku_server.http.access import AccessRules
from bunraku_server.http.callers import Caller
from bunraku_server.http.peers import Peer, origin_of
from bunraku_server.http.replies import EXPECTED_ERRORS, answer_error, error_reply
from bunraku_server.services import Services

log = logging.getLogger(__name__)

Admit = Callable[[Request], Awaitable[None]]

_ODD_PATH = re.compile(r"/\.\.?(/|\Z)|[\x00-\x1f\x7f]")
_PIECE = 2**18


class AccessMiddleware:
    """Passes a request on only if its caller may make it."""

    def __init__(self, app: ASGIApp, services: Services, admit: Admit) -> None:
        self._app, self._metrics, self._admit = app, services.metrics, admit
        self._budget = services.budget
        self._headers = [
            (b"x-puppet-version", services.compiler.full_puppet_version.encode()),
            (b"x-puppet-compiler-name", services.data.ssl.certname.encode()),
            (b"x-content-type-options", b"nosniff"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 0
        claim = scope["state"]["claim"] = Claim(self._budget, _client_of(scope))

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *self._headers]
            if len(message.get("body", b"")) > _PIECE:
                claim.resize(len(message["body"]))
                await _send_in_pieces(message, send)
            else:
                await send(message)

        try:
            await self._serve(Request(scope), receive, send_with_headers)
        except Exception:
            log.exception("a bug stopped a request")
            if not status:
                message = "the server met a bug of its own; its log has the traceback"
                await error_reply(scope["path"], 500, message, HttpError.kind, {})(scope, receive, send_with_headers)
        finally:
            claim.resize(0)
            self._record(scope, status or ClientLeft.status, time.perf_counter() - start)

    async def _serve(self, request: Request, receive: Receive, send: Send) -> None:
        try:
            if _ODD_PATH.search(request.scope["path"]):
                raise BadRequest("a path may hold neither '.', '..' nor control characters")
            await self._admit(request)
            request.state.claim.grow(0)  # The client may be holding its share in replies that it does not read.
        except EXPECTED_ERRORS as error:
            await (await answer_error(request, error))(request.scope, receive, send)
        else:
            await self._app(request.scope, receive, send)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        state, route = scope["state"], scope.get("route")
        if "is_parked" in state or (status == 204 and scope["method"] == "GET"):
            return  # Every daemon waits for an order, and asks again, about once a minute.
        self._metrics.count_request(route.path if route else "none", status, seconds)
        # Without the query string, which may hold a secret.
        fields = {
            "method": scope["method"],
            "path": scope["path"],
            "status": status,
            "certname": state["peer"] and state["peer"].name,
            "client": scope["client"] and scope["client"][0],
            "duration_ms": round(seconds * 1000, 1),
            **state.get("details", {}),
        }
        if "caller" in state and state["caller"].token:
            fields["token"] = state["caller"].token.name
        if "error" in state:
            fields["error"] = state["error"]
        log.log(logging.ERROR if status >= 500 else logging.INFO, "request", extra={"fields": fields})


def _client_of(scope: Scope) -> str:
    peer: Peer | None = scope["state"]["peer"]
    return peer.name if peer else f"anonymous at {origin_of(scope['client'][0])}"


async def _send_in_pieces(message: Message, send: Send) -> None:
    """Each piece waits for the client to read. A whole body would be buffered, and outlive its claim."""
    body = message["body"]
    for start in range(0, len(body), _PIECE):
        more = message.get("more_body", False) or start + _PIECE < len(body)
        await send({**message, "body": body[start : start + _PIECE], "more_body": more})


def by_identity(services: Services, rules: AccessRules, standing_of: AskStanding) -> Admit:
    # SQLite answers sooner than a thread would wake, and its readers wait for no writer.
    is_quick = services.data.engine.name == "sqlite"
    authority, executors = services.data.authority, services.executors
    tokens = Tokens(services.data)

    async def admit(request: Request) -> None:
        peer: Peer | None = request.state.peer
        if peer is not None:
            # On every request: a connection may outlive its certificate, and another server may have revoked it.
            if peer.certificate.not_valid_after_utc < datetime.now(UTC):
                raise Forbidden(f"the certificate of {peer.name} has expired")
            if is_quick:
                standing = standing_of(peer.name, peer.certificate)
            else:
                standing = await executors.lookups(standing_of, peer.name, peer.certificate)
            if standing.stray:
                standing = await executors.store(authority.record_stray, peer.name, peer.certificate)
            if standing.revoked:
                raise Forbidden(f"the certificate of {peer.name} is revoked")
        caller = Caller(peer=peer)
        scheme, _, text = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            caller = Caller(token=await executors.lookups(tokens.holder, text.strip()))
            request.state.peer = None  # The token alone says what this request may do.
            request.state.claim.client = str(caller)
        request.state.caller = caller
        if not rules.allow(caller, request.method, path := request.scope["path"]):
            raise Forbidden(f"Forbidden request: no rule lets {caller} {request.method} {path}")

    return admit


async def local_programs(request: Request) -> None:
    """A page in a browser on this host can reach loopback too, but gives itself away by its headers."""
    host = request.headers.get("host", "localhost")
    named_loopback = (
        "[" not in host and "]" not in host and urlsplit(f"//{host}").hostname in ("localhost", "127.0.0.1")
    )
    if not named_loopback or "origin" in request.headers:
        raise Forbidden("this port serves only programs that call it as localhost or 127.0.0.1")
    if request.scope["path"].startswith(("/pdb/cmd", "/pdb/admin")):
        raise Forbidden("this port only answers queries: send commands over TLS, with an admin's certificate")
    request.state.caller = Caller()
