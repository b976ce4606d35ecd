"""Refusals, each with its HTTP status."""

import random

from bunraku_catalog.errors import BunrakuError

_RETRY_SECONDS = (5, 30)


class HttpError(BunrakuError):
    status = 500
    kind = "RUNTIME_ERROR"  # Puppet's `issue_kind`.


class CompileFailed(HttpError):
    """It knows which code failed, unless the node could not be classified."""

    def __init__(self, message: str, environment: str | None, version: str | None) -> None:
        super().__init__(message)
        self.environment, self.version = environment, version


class BadRequest(HttpError):
    status = 400


class MissingHeader(BadRequest):
    kind = "MISSING_HEADER_FIELD"


class Unauthorized(HttpError):
    status = 401
    kind = "FAILED_AUTHORIZATION"


class Forbidden(HttpError):
    status = 403
    kind = "FAILED_AUTHORIZATION"


class NotFound(HttpError):
    status = 404
    kind = "RESOURCE_NOT_FOUND"


class NotAcceptable(HttpError):
    status = 406
    kind = "UNSUPPORTED_FORMAT"


class Stalled(HttpError):
    status = 408


class Conflict(HttpError):
    status = 409


class Gone(HttpError):
    status = 410


class TooLarge(HttpError):
    status = 413


class UnsupportedBody(HttpError):
    status = 415
    kind = "UNSUPPORTED_MEDIA_TYPE"


class ClientLeft(HttpError):
    """Nobody reads this reply. The status is for the log, and is the one that proxies use."""

    status = 499


class NoRoom(HttpError):
    status = 507


class Unwell(HttpError):
    """The answer of a health check."""

    status = 503


class Busy(HttpError):
    status = 503

    def __init__(self, reason: str) -> None:
        super().__init__(f"the server is busy: {reason}")
        # At random, so that those who were turned away together do not come back together.
        self.retry_after = random.randint(*_RETRY_SECONDS)
