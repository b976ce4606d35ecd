"""Puts the console's routes together."""

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from bunraku_server.console.actions import routes as actions
from bunraku_server.console.pages import access, deploys, facts, node, nodes, overview, progress, query, reports
from bunraku_server.console.parts import Parts
from bunraku_server.console.replying import error_page
from bunraku_server.console.sign_in import sign_in_router
from bunraku_server.http.replies import EXPECTED_ERRORS

ROUTERS = [each.router for each in (overview, nodes, node, reports, facts, query, deploys, progress, access, actions)]


def console_app(parts: Parts) -> FastAPI:
    # A redirect for a final slash would be built from the Host header.
    app = FastAPI(
        openapi_url=None, redirect_slashes=False, exception_handlers=dict.fromkeys(EXPECTED_ERRORS, _answer_error)
    )
    app.state.parts = parts
    app.include_router(sign_in_router(parts))
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("bunraku_server.console", "static")]))
    return app


async def _answer_error(request: Request, error: Exception) -> Response:
    return error_page(request, error)
