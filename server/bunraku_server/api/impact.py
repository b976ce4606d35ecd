"""What a change to the code does to the fleet."""

from functools import partial

from fastapi import APIRouter, Request, Response

from bunraku_server.api.common import actor_of, services_of
from bunraku_server.api.openapi import INTEGER, OBJECT, STRING, gives_events, record, takes_model
from bunraku_server.http.bodies import read_model
from bunraku_server.http.streams import EventStream
from bunraku_server.impact.question import Question

router = APIRouter(prefix="/bunraku/v1", tags=["Deploys"])

_ANSWER = record(
    {"json": OBJECT, "outline": OBJECT, **dict.fromkeys(("text", "terminal", "markdown", "html"), STRING)},
    exit_status=INTEGER,
)


@router.post("/impact", responses=gives_events(_ANSWER), openapi_extra=takes_model(Question))
async def impact(request: Request) -> Response:
    """Compiles the nodes with two versions of the code, and compares their catalogs. It runs the branch's code."""
    services = services_of(request)
    question = await read_model(request, Question, services.data.pdb.settings.max_query_size, "max_query_size")
    return EventStream(partial(services.comparisons.run, actor_of(request), question))
