"""Whether the server is well, and its metrics."""

import asyncio
from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from bunraku_catalog.wire import Json
from bunraku_server.api import common
from bunraku_server.api.common import JSON, services_of
from bunraku_server.api.openapi import OBJECT, STRING, gives, mapping, record
from bunraku_server.errors import NotFound
from bunraku_server.fleet.health.survey import count_by_health

router = APIRouter(tags=["Status"])

Level = Literal["critical", "info", "debug"]

_SERVICES = ("server", "master", "ca", "status-service", "puppetdb-status")
_VERSION = version("bunraku")
_STATUS = record(service_version=STRING, state=STRING, detail_level=STRING, status=OBJECT)


@router.get("/status/v1/simple", response_class=PlainTextResponse)
async def simple(request: Request) -> str:
    """`running`, or 503 while the database cannot be read or written."""
    services = services_of(request)
    await services.executors.lookups(services.data.authority.changed)
    services.health.check()
    return "running"


@router.get("/status/v1/simple/{service}", response_class=PlainTextResponse)
async def simple_service(service: str, request: Request) -> str:
    _check_known(service)
    return await simple(request)


@router.get("/status/v1/services", responses=gives("Each service's state.", mapping(_STATUS), JSON))
async def all_services(request: Request, level: Level = "info") -> Response:
    state = await simple(request)
    return common.json_reply(request, {service: _status(state, level) for service in _SERVICES})


@router.get("/status/v1/services/{service}", responses=gives("One service's state.", _STATUS, JSON))
async def one_service(service: str, request: Request, level: Level = "info") -> Response:
    _check_known(service)
    return common.json_reply(request, _status(await simple(request), level) | {"service_name": service})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """In Prometheus' text format."""
    services = services_of(request)
    figures = await services.fronts.figures()
    text = await asyncio.to_thread(lambda: services.metrics.render(figures, count_by_health(services.data)))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _check_known(service: str) -> None:
    if service not in _SERVICES:
        raise NotFound(f"there is no service {service!r}; these are: {', '.join(_SERVICES)}")


def _status(state: str, level: Level) -> Json:
    return {
        "service_version": _VERSION,
        "service_status_version": 1,
        "detail_level": level,
        "state": state,
        "status": {},
        "active_alerts": [],
    }
