"""What bunraku's daemon asks, so that it can be told to run."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Request, Response
from pydantic import BaseModel, ConfigDict

from bunraku_server.api import common
from bunraku_server.api.common import JSON, Certname, services_of
from bunraku_server.api.openapi import NULLABLE_STRING, STRING, gives, record, takes_model
from bunraku_server.errors import Conflict
from bunraku_server.fleet.rollouts.reports import take_contact
from bunraku_server.http.bodies import read_model

router = APIRouter(prefix="/bunraku/v1/orders", tags=["Jobs"])

_ORDER = record(job=STRING, noop={"type": "boolean"}, environment=NULLABLE_STRING)
_LARGEST_BODY = 2**14


class Progress(BaseModel):
    """A node takes an order, or says how its run ended. A report that came first counts in place of that."""

    model_config = ConfigDict(extra="forbid", strict=True)

    state: Literal["running", "succeeded", "failed"]
    detail: str = ""


@router.get(
    "/{certname}",
    responses=gives("An order to run.", _ORDER, JSON) | {204: {"description": "There is none."}},
    openapi_extra={"parameters": [{"name": "wait", "in": "query", "schema": {"enum": ["true"]}}]},
)
async def next_order(certname: Certname, request: Request) -> Response:
    """With `wait`, the reply comes as soon as there is an order, or after 50 seconds."""
    services = services_of(request)
    order = await services.executors.lookups(services.jobs.offer, certname)
    return common.json_reply(request, order._asdict()) if order else Response(status_code=204)


@router.put("/{certname}/{job}", status_code=204, openapi_extra=takes_model(Progress))
async def tell_progress(certname: Certname, job: Annotated[str, Path(max_length=100)], request: Request) -> None:
    services = services_of(request)
    progress = await read_model(request, Progress, _LARGEST_BODY, "the limit on this route")
    if progress.state != "running":
        await services.executors.store(take_contact, services.data.engine, certname, job)
        await services.executors.store(services.jobs.end, job, certname, progress.state, progress.detail)
    elif not await services.executors.store(services.jobs.accept, job, certname):
        raise Conflict("the order no longer stands")
