"""Deploys: the webhook, and what `bunraku deploy` calls from another host."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field

from bunraku_catalog.wire import Json
from bunraku_server.api.common import ADMIN_BODY, JSON, actor_of, is_viewer, json_reply, services_of
from bunraku_server.api.openapi import NULLABLE_STRING, STRING, array, gives, gives_events, record, takes, takes_model
from bunraku_server.deploy import pushes
from bunraku_server.deploy.deployer import Order
from bunraku_server.errors import BadRequest, NotFound
from bunraku_server.fleet.deploys import check_order, deploy_from_a_front, environments
from bunraku_server.http.bodies import parse_within_limits, read_body, read_model
from bunraku_server.http.streams import EventStream, Tell

router = APIRouter(prefix="/bunraku/v1", tags=["Deploys"])

_LARGEST_PUSH = 25 * 2**20  # GitHub's own limit
_OUTCOME = record(environment=STRING, branch=STRING, result=STRING, commit=NULLABLE_STRING, detail=STRING)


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


class DeployOrder(BaseModel):
    """The body of a request to deploy or to roll back."""

    model_config = ConfigDict(extra="forbid")
    branches: list[Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=255)]] = []
    all: Annotated[bool, Field(description="Every branch, in place of `branches`.")] = False
    rollback: bool = False
    force: bool = False


@router.get("/deploys", responses=gives("Each environment.", array(record(environment=STRING)), JSON))
def list_deploys(request: Request) -> Response:
    """Each environment's commit, and where each server is."""
    services = services_of(request)
    return json_reply(request, environments(services.data, services.compiler, withholds=is_viewer(request)))


@router.post("/deploys", responses=gives_events(array(_OUTCOME)), openapi_extra=takes_model(DeployOrder))
async def deploy(request: Request) -> Response:
    """Deploys from control_repo, or rolls back. It goes on if the client leaves."""
    services, actor = services_of(request), actor_of(request)
    wanted = await read_model(request, DeployOrder, *ADMIN_BODY)
    if wanted.all == bool(wanted.branches) or (wanted.rollback and (wanted.all or wanted.force)):
        raise BadRequest("give either `branches` or `all`; `rollback` goes with neither `all` nor `force`")
    order = Order(None if wanted.all else list(dict.fromkeys(wanted.branches)), wanted.rollback, wanted.force)
    check_order(order, services.settings)

    async def work(tell: Tell) -> Json:
        outcomes = await deploy_from_a_front(
            services.data, actor, order, services.settings, services.compiler, lambda text: tell({"message": text})
        )
        return [each._asdict() for each in outcomes]

    return EventStream(work, outlasts_client=True)
