"""Turns each kind of error into the reply that Puppet's clients expect."""

import orjson
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from bunraku_ca.errors import Refused, Replaced, TooMany, UnknownName, WrongState
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.layout import UnknownEnvironment
from bunraku_server.data.outages import DATABASE_FAILURES, database_failure
from bunraku_server.errors import Busy, HttpError, Stalled, Unauthorized

EXPECTED_ERRORS = (BunrakuError, HTTPException, RequestValidationError, *DATABASE_FAILURES)
_STATUSES: dict[type, int] = {
    Refused: 400,
    UnknownName: 404,
    UnknownEnvironment: 404,
    WrongState: 409,
    TooMany: 429,
    Replaced: 503,
}


async def answer_error(request: Request, error: Exception) -> Response:
    status, message, headers = explain_error(error)
    request.scope["state"]["error"] = message
    if isinstance(error, Stalled):
        headers["Connection"] = "close"
    kind = error.kind if isinstance(error, HttpError) else HttpError.kind
    return error_reply(request.scope["path"], status, message, kind, headers)


def error_reply(path: str, status: int, message: str, kind: str, headers: dict[str, str]) -> Response:
    """An agent shows the `message` of a JSON error under /puppet/, and other bodies whole."""
    text = message.encode(errors="backslashreplace")
    if not path.startswith("/puppet/"):
        return Response(text, status, headers, "text/plain")
    return Response(orjson.dumps({"message": text.decode(), "issue_kind": kind}), status, headers, "application/json")


def explain_error(error: Exception) -> tuple[int, str, dict[str, str]]:
    """The status, the message and the headers of its reply."""
    if isinstance(error, Busy):
        return error.status, str(error), {"Retry-After": str(error.retry_after)}
    if isinstance(error, Unauthorized):
        return error.status, str(error), {"WWW-Authenticate": "Bearer"}
    if isinstance(error, HttpError):
        return error.status, str(error), {}
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, dict(error.headers or {})
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return 400, f"the {first['loc'][0]} parameter '{first['loc'][-1]}' is wrong: {first['msg']}", {}
    if isinstance(error, DATABASE_FAILURES):
        return 503, database_failure(error), {}
    return _STATUSES.get(type(error), 500), str(error), {}
