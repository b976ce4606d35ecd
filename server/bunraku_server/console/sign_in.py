"""The routes that sign people in and out."""

import contextlib
import re
from typing import Annotated
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from bunraku_server.console.oidc import ATTEMPT_SECONDS, RETURN_PATH, START_PATH, Provider
from bunraku_server.console.parts import Parts
from bunraku_server.console.rendering import page, redirect
from bunraku_server.console_settings import public_url
from bunraku_server.errors import HttpError, NotFound
from bunraku_server.fleet.sessions import LINK_PATH, Sessions

PATH = "/sign-in"
OPEN_PATHS = (PATH, LINK_PATH, START_PATH, RETURN_PATH)
SESSION_COOKIE = "__Host-bunraku-session"

_ATTEMPT_COOKIE = "__Host-bunraku-attempt"
# A browser takes `//host` and `/\host` for another site, and drops tabs and newlines first. It must fit in a cookie.
_LOCAL = re.compile(r"/(?![/\\])[!-~]{0,2000}")

Target = Annotated[str, Query(alias="next")]


def local_target(wanted: str) -> str:
    """Where to go after signing in: never to another site."""
    return wanted if _LOCAL.fullmatch(wanted) else "/"


def sign_in_router(parts: Parts) -> APIRouter:
    routes, router = _SignIn(parts), APIRouter()
    router.get(PATH)(routes.show)
    router.get(LINK_PATH)(routes.follow_link)
    router.get(START_PATH)(routes.go_to_provider)
    router.get(RETURN_PATH)(routes.return_from_provider)
    router.post("/sign-out")(routes.sign_out)
    return router


class _SignIn:
    def __init__(self, parts: Parts) -> None:
        self._settings = parts.settings
        self._sessions = Sessions(parts.data)
        self._url = public_url(parts.settings, parts.data.ssl.certname)
        self._provider = (
            Provider(parts.settings, self._url, parts.data.authority) if parts.settings.oidc_issuer else None
        )

    def show(self, request: Request, target: Target = "/") -> Response:
        if request.state.caller.session:
            return redirect(local_target(target))
        return self._page(request, local_target(target))

    def follow_link(self, request: Request, code: str = "") -> Response:
        try:
            secret = self._sessions.open_by_link(code, request.scope["client"][0], self._settings)
        except HttpError as refusal:
            return self._page(request, "/", refusal)
        return self._enter(request, secret, "/")

    async def go_to_provider(self, request: Request, target: Target = "/") -> Response:
        try:
            url, attempt = await self._the_provider().start(local_target(target))
        except HttpError as refusal:
            return self._page(request, local_target(target), refusal)
        reply = redirect(url)
        _set_cookie(reply, _ATTEMPT_COOKIE, attempt, ATTEMPT_SECONDS)
        return reply

    async def return_from_provider(self, request: Request) -> Response:
        try:
            arrival = await self._the_provider().finish(request.cookies.get(_ATTEMPT_COOKIE, ""), request.query_params)
            client = request.scope["client"][0]
            secret = await run_in_threadpool(
                self._sessions.open_by_provider, arrival.person, arrival.subject, client, self._settings
            )
        except HttpError as refusal:
            return self._page(request, "/", refusal)
        reply = await run_in_threadpool(self._enter, request, secret, arrival.target)
        _set_cookie(reply, _ATTEMPT_COOKIE, "", 0)
        return reply

    def sign_out(self, request: Request) -> Response:
        self._end_session(request)
        reply = redirect(PATH, "You have signed out.")
        _set_cookie(reply, SESSION_COOKIE, "", 0)
        return reply

    def _the_provider(self) -> Provider:
        if self._provider is None:
            raise NotFound("this server has no OpenID provider")
        return self._provider

    def _enter(self, request: Request, secret: str, target: str) -> Response:
        self._end_session(request)  # Its cookie is about to be replaced.
        reply = redirect(target)
        _set_cookie(reply, SESSION_COOKIE, secret, int(self._settings.console_session_ttl.total_seconds()) + 1)
        return reply

    def _end_session(self, request: Request) -> None:
        caller = request.state.caller
        if caller.session:
            with contextlib.suppress(NotFound):  # It has ended since this request began.
                self._sessions.end(caller.actor, [caller.session.id])

    def _page(self, request: Request, target: str, refusal: HttpError | None = None) -> Response:
        if refusal:
            request.state.error = str(refusal)
        return page(
            request,
            "sign_in.html",
            refusal.status if refusal else 200,
            refusal=refusal and str(refusal),
            provider=urlsplit(self._settings.oidc_issuer or "").hostname,
            # At the public address, since the provider sends the browser back there, and its cookie must be there too.
            provider_url=f"{self._url}{START_PATH}?{urlencode({'next': target})}",
        )


def _set_cookie(reply: Response, name: str, value: str, seconds: int) -> None:
    # Lax, not Strict: a page's URL must work when it is followed from a chat or an alert.
    reply.set_cookie(name, value, max_age=seconds, secure=True, httponly=True, samesite="lax")
