"""The webhook that starts a deploy."""

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from bunraku_server.api.common import JSON, services_of
from bunraku_server.api.openapi import STRING, record, takes
from bunraku_server.deploy import pushes
from bunraku_server.errors import NotFound
from bunraku_server.http.bodies import parse_within_limits, read_body

router = APIRouter(prefix="/bunraku/v1", tags=["Deploys"])

_LARGEST_PUSH = 25 * 2**20  # GitHub's own limit


@router.post(
    "/webhook", status_code=202, response_class=PlainTextResponse, openapi_extra=takes(record(ref=STRING), JSON)
)
async def webhook(request: Request) -> str:
    """Takes a push from GitHub, GitLab or Gitea, and queues a deploy of its branch."""
    services = services_of(request)
    if (file := services.settings.webhook_secret_file) is None:
        raise NotFound("the webhook is off, as webhook_secret_file is not set")
    body = await read_body(request, _LARGEST_PUSH, "the limit on a webhook")
    await services.executors.enrolment(lambda: pushes.check_signature(request.headers, body, pushes.read_secret(file)))
    branch = await parse_within_limits(request, body, lambda: pushes.pushed_branch(request.headers, body))
    if branch is None:
        return "Nothing to deploy: this event moves no branch.\n"
    await services.executors.store(services.deploys.request, branch)
    return f"Queued a deploy of {branch}.\n"
