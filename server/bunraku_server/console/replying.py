"""What every request gets, whatever answers it: protective headers, a page in place of a failure, and a log line."""

import logging
import time

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bunraku_server.console.rendering import problem
from bunraku_server.errors import ClientLeft
from bunraku_server.http.replies import EXPECTED_ERRORS, explain_error

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, a browser would send `Origin: null` with the console's own forms.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
# It is no template, as the bug may be in one.
_BUG = """\
<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Something went wrong</title>
<link rel="stylesheet" href="/static/console.css">
<main class="plain"><div class="card padded stack">
<h1>Something went wrong</h1>
<p>The console met a bug of its own. The server's log has the traceback.</p>
<p><a class="button" href="/">Go to the overview</a></p>
</div></main>
</html>
"""


class Replying:
    """The outermost middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status, path = time.perf_counter(), 0, scope["path"]

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if path.startswith("/static/") else "no-store"
            await send(message)

        try:
            try:
                await self._app(scope, receive, send_with_headers)
            except EXPECTED_ERRORS as error:
                if status:
                    raise
                await error_page(Request(scope), error)(scope, receive, send_with_headers)
        except Exception:
            log.exception("a bug stopped a page of the console")
            if not status:
                await HTMLResponse(_BUG, 500)(scope, receive, send_with_headers)
        finally:
            _record(scope, status or ClientLeft.status, time.perf_counter() - start)


def error_page(request: Request, error: Exception) -> Response:
    status, message, headers = explain_error(error)
    if status >= 500:  # Other refusals may quote what was typed.
        request.state.error = message
        if getattr(request.state, "csrf", None) is None:
            message = "the console cannot work now. The server's log says why"
    reply = problem(request, status, message)
    reply.headers.update(headers)
    return reply


def _record(scope: Scope, status: int, seconds: float) -> None:
    state = scope["state"]
    session = state["caller"].session if "caller" in state else None
    # Without the query string, which may hold a link's code.
    fields = {
        "method": scope["method"],
        "path": scope["path"],
        "status": status,
        "person": session and session.name,
        "client": scope["client"][0],
        "duration_ms": round(seconds * 1000, 1),
    }
    if "error" in state:
        fields["error"] = state["error"]
    # An open page asks again every few seconds, all day.
    is_routine = status < 400 and (state.get("is_refresh") or scope["path"].startswith("/static/"))
    level = logging.ERROR if status >= 500 else logging.DEBUG if is_routine else logging.INFO
    log.log(level, "console", extra={"fields": fields})
