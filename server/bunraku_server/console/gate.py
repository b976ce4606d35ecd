"""Stands before every page: finds who is signed in, turns strangers away, and refuses forged forms."""

import hmac
from http import HTTPStatus
from urllib.parse import parse_qsl, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from bunraku_server.budget import Budget, Claim
from bunraku_server.console import sign_in
from bunraku_server.console.parts import Parts
from bunraku_server.console.rendering import problem, redirect
from bunraku_server.console_settings import public_url
from bunraku_server.errors import BadRequest, Forbidden, TooLarge, UnsupportedBody
from bunraku_server.fleet.sessions import Sessions
from bunraku_server.http.bodies import read_body
from bunraku_server.http.callers import Caller

_READING = ("GET", "HEAD")
_FORM = "application/x-www-form-urlencoded"
_LARGEST_FORM = 16 * 2**20
_MOST_FIELDS = 20_000


class Gate:
    """Gives the request's state its `caller`; for the signed-in its `csrf`; and for their POST its `form`."""

    def __init__(self, app: ASGIApp, parts: Parts) -> None:
        self._app = app
        self._sessions = Sessions(parts.data)
        self._budget = Budget(parts.settings.max_request_memory)
        self._origin = parts.settings.console_url and public_url(parts.settings, parts.data.ssl.certname)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = Request(scope, receive), scope["path"]
        request.state.caller = Caller()
        request.state.is_refresh = request.headers.get("x-requested-with") == "fetch"
        if not path.isprintable():
            raise BadRequest("a path may hold no control characters")
        if request.method in _READING and path.startswith("/static/"):
            await self._app(scope, receive, send)
            return
        await self._identify(request)
        session = request.state.caller.session
        if request.method in _READING and (session or path in sign_in.OPEN_PATHS):
            await self._app(scope, receive, send)
        elif session is None:
            await _turn_away(request)(scope, receive, send)
        else:
            request.state.claim = Claim(self._budget, session.name)
            try:
                request.state.form = await self._read_form(request)
                await self._app(scope, receive, send)
            finally:
                request.state.claim.resize(0)

    async def _identify(self, request: Request) -> None:
        secret = request.cookies.get(sign_in.SESSION_COOKIE)
        if not secret:
            return
        if session := await run_in_threadpool(self._sessions.holder, secret, prolong=not request.state.is_refresh):
            request.state.caller = Caller(session=session)
            # Only the holder of the cookie can work it out, and the database does not have it.
            request.state.csrf = hmac.digest(secret.encode(), b"csrf", "sha256").hex()

    async def _read_form(self, request: Request) -> ImmutableMultiDict[str, str]:
        self._check_origin(request)
        if request.headers.get("content-type", _FORM).partition(";")[0].strip().lower() != _FORM:
            raise UnsupportedBody(f"a form must be sent as {_FORM}")
        form = await run_in_threadpool(_parse_form, await read_body(request, _LARGEST_FORM, "a form may be"))
        if not hmac.compare_digest(form.get("csrf", "").encode(), request.state.csrf.encode()):
            raise Forbidden("this form is not from your present session, so nothing was done")
        return form

    def _check_origin(self, request: Request) -> None:
        # Another site's page can choose neither of these, nor the Host that the browser sends with them.
        own = self._origin or f"https://{request.headers.get('host', '').lower()}"
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise Forbidden("this form came from another site, so nothing was done")
        if request.headers.get("origin", own) != own:
            cure = f"Use the console at {own}" if self._origin else "Behind a proxy, set console_url"
            raise Forbidden(f"this form came from another address, so nothing was done. {cure}")


def _parse_form(body: bytes) -> ImmutableMultiDict[str, str]:
    try:
        fields = parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS)
    except UnicodeDecodeError:
        raise BadRequest("the form is not in UTF-8") from None
    except ValueError:
        raise TooLarge(f"a form may have at most {_MOST_FIELDS:,} fields") from None
    return ImmutableMultiDict(fields)


def _turn_away(request: Request) -> Response:
    if request.scope["path"] == "/sign-out":
        return redirect(sign_in.PATH)
    if request.method not in _READING or request.state.is_refresh:
        return problem(request, HTTPStatus.UNAUTHORIZED, "nothing was done. Sign in, and try again")
    target = b"?".join(filter(None, (request.scope["raw_path"], request.scope["query_string"]))).decode("latin-1")
    target = sign_in.local_target(target)
    return redirect(sign_in.PATH if target == "/" else f"{sign_in.PATH}?{urlencode({'next': target})}")
