"""The routes that each listener serves."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI

from bunraku_server.api import (
    bucket,
    ca,
    catalogs,
    certificates,
    deploys,
    environments,
    files,
    fleet,
    health,
    impact,
    jobs,
    nodes,
    orders,
    rollouts,
    sessions,
    status,
    tokens,
)
from bunraku_server.api.openapi import ERRORS
from bunraku_server.api.pdb import routes as puppetdb
from bunraku_server.http.replies import EXPECTED_ERRORS, answer_error

_STORE_READS = (puppetdb.status, puppetdb.queries)


def whole() -> FastAPI:
    # Routes are tried in order, at a cost for each. So the busiest come first.
    busiest = (catalogs.router, nodes.router, orders.router, puppetdb.commands, files.router)
    own = (
        deploys.router,
        impact.router,
        certificates.router,
        fleet.router,
        health.router,
        tokens.router,
        sessions.router,
        jobs.router,
        rollouts.router,
    )
    app = _app(*busiest, bucket.router, environments.router, ca.router, *_STORE_READS, status.router, *own)
    app.add_api_route("/openapi.json", app.openapi, summary="This document", responses=ERRORS, response_model=None)
    return app


def store_only() -> FastAPI:
    return _app(puppetdb.commands, *_STORE_READS, status.router)


def store_read_only() -> FastAPI:
    return _app(*_STORE_READS, status.router)


def _app(*routers: APIRouter) -> FastAPI:
    app = FastAPI(
        title="bunraku",
        version=version("bunraku"),
        summary="Puppet Server, its CA and PuppetDB. Callers are known by a client certificate, or by a bearer token.",
        openapi_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(EXPECTED_ERRORS, answer_error),
    )
    for router in routers:
        app.include_router(router, responses=ERRORS)
    return app
