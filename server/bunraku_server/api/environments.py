"""Environments, their classes, and the flush that deploy hooks call."""

import hashlib

from fastapi import APIRouter, Request, Response

from bunraku_catalog.wire import Json
from bunraku_compiler.layout import environment_names, find_layout
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.api import common
from bunraku_server.api.common import JSON, Environment, services_of
from bunraku_server.api.openapi import OBJECT, STRING, array, gives, mapping, record
from bunraku_server.errors import HttpError, NotFound
from bunraku_server.fronts.orders import Flush
from bunraku_server.pool import messages
from bunraku_server.worker.environments import check_environment, has_environment

router = APIRouter(tags=["Environments"])

_SETTINGS = record(modulepath=array(STRING), manifest=STRING, config_version=STRING)


@router.get(
    "/puppet/v3/environments",
    responses=gives(
        "Every environment.", record(search_paths=array(STRING), environments=mapping(record(settings=_SETTINGS))), JSON
    ),
)
async def list_environments(request: Request) -> Response:
    services = services_of(request)
    return common.json_reply(request, await services.executors.files(_listing, services.compiler))


@router.get(
    "/puppet/v3/environment_classes",
    responses=gives("Each manifest, with its classes or its error.", record(name=STRING, files=array(OBJECT)), JSON)
    | {304: {"description": "They match If-None-Match."}},
)
async def environment_classes(environment: Environment, request: Request) -> Response:
    services = services_of(request)
    if not has_environment(services.compiler, environment):
        raise NotFound(f"Could not find environment '{environment}'")
    with common.departure(request) as left:
        outcome = await services.pool.run(messages.ClassesJob(environment), _no_store, left)
    if isinstance(outcome, messages.Failure):
        raise HttpError(outcome.message)
    assert isinstance(outcome, messages.Classes)
    tag = hashlib.sha256(outcome.body).hexdigest()
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers={"ETag": f'"{tag}"'})
    return Response(outcome.body, headers={"ETag": f'"{tag}"'}, media_type=JSON)


@router.delete("/puppet-admin-api/v1/environment-cache", status_code=204)
async def flush_environments(request: Request, environment: str | None = None) -> None:
    """Drops what the workers hold of one environment, or of all. A deploy is noticed without it."""
    services = services_of(request)
    if environment is not None and not has_environment(services.compiler, check_environment(environment)):
        environment = None  # Hooks also report deleted branches. Their names are not kept, as they have no bound.
    await services.fronts.tell(Flush(environment))


async def _no_store(message: messages.StoreRequest) -> None:
    raise AssertionError("listing classes evaluates nothing")


def _listing(settings: CompilerSettings) -> Json:
    layouts = [find_layout(settings, name) for name in environment_names(settings)]
    described = {
        layout.name: {
            "settings": {
                "modulepath": layout.modulepath,
                "manifest": layout.manifest,
                "environment_timeout": 0,
                "config_version": layout.config_version or "",
            }
        }
        for layout in layouts
    }
    return {"search_paths": [folder.as_uri() for folder in settings.environmentpath], "environments": described}
