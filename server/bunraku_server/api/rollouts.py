"""What `bunraku rollout` calls from another host."""

from typing import Annotated

from fastapi import APIRouter, Path, Request

from bunraku_server.api.common import ADMIN_BODY, Environment, actor_of, is_viewer, services_of
from bunraku_server.api.openapi import takes_model
from bunraku_server.fleet.rollouts import operations
from bunraku_server.fleet.rollouts.model import Rollout, RolloutRequest, Verb
from bunraku_server.http.bodies import read_model

router = APIRouter(prefix="/bunraku/v1/rollouts", tags=["Rollouts"])

Number = Annotated[int, Path(ge=0, lt=2**63)]


@router.post("", openapi_extra=takes_model(RolloutRequest))
async def create(request: Request) -> Rollout:
    """It answers at once. The rollout is `planned` when there is a plan to agree to."""
    services = services_of(request)
    wanted = await read_model(request, RolloutRequest, *ADMIN_BODY)
    return await services.executors.store(
        operations.create, services.data, actor_of(request), wanted, services.settings, services.compiler
    )


@router.get("")
def latest(environment: Environment, request: Request) -> Rollout:
    """An environment's newest rollout."""
    return _shown(operations.latest(services_of(request).data, environment), request)


@router.get("/{rollout}")
def show(rollout: Number, request: Request) -> Rollout:
    return _shown(operations.get(services_of(request).data, rollout), request)


@router.post("/{rollout}/{verb}")
def steer(rollout: Number, verb: Verb, request: Request) -> Rollout:
    return operations.steer(services_of(request).data, actor_of(request), rollout, verb)


def _shown(rollout: Rollout, request: Request) -> Rollout:
    return rollout.for_a_viewer() if is_viewer(request) else rollout
