"""What `bunraku run` calls from another host."""

from typing import Annotated

from fastapi import APIRouter, Path, Request

from bunraku_server.api.common import ADMIN_BODY, actor_of, is_viewer, services_of
from bunraku_server.api.openapi import takes_model
from bunraku_server.fleet.jobs.model import Job, JobRequest
from bunraku_server.fleet.jobs.operations import start_job, stop_job
from bunraku_server.http.bodies import read_model

router = APIRouter(prefix="/bunraku/v1/jobs", tags=["Jobs"])

JobId = Annotated[str, Path(max_length=100)]


@router.post("", openapi_extra=takes_model(JobRequest))
async def start(request: Request) -> Job:
    """Has agents run now. It answers at once: ask for the job to see how it goes."""
    services = services_of(request)
    wanted = await read_model(request, JobRequest, *ADMIN_BODY)
    return await services.executors.store(start_job, services.data, actor_of(request), wanted, services.compiler)


@router.get("/{job}")
def show(job: JobId, request: Request) -> Job:
    found = services_of(request).jobs.get(job)
    return found.for_a_viewer() if is_viewer(request) else found


@router.post("/{job}/stop")
def stop(job: JobId, request: Request) -> Job:
    """Starts no more runs. Those that have begun go on."""
    return stop_job(services_of(request).data, actor_of(request), job)
