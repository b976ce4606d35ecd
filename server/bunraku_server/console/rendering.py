"""Turns a template into a reply."""

from functools import partial
from http import HTTPStatus
from urllib.parse import quote, unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from bunraku_server.console import wording
from bunraku_server.console.links import here, url
from bunraku_server.console.permissions import may

# Not in the URL, where anyone could put words in the console's mouth.
_NOTICE = "__Host-bunraku-notice"
_LONGEST_NOTICE = 300
_THEMES = ("light", "dark")


def _finalized(value: object) -> object:
    return wording.visible(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=PackageLoader("bunraku_server.console"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_finalized,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["url"] = url
_TEMPLATES.filters |= {
    name: getattr(wording, name)
    for name in "ago as_code clock counted diff_lines duration iso number place sentence short stamp".split()
}


def compile_templates() -> None:
    """So that the first visitor of a page does not wait for it."""
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def page(request: Request, template: str, status: int = 200, **values: object) -> Response:
    theme, notice = request.cookies.get("theme"), unquote(request.cookies.get(_NOTICE, ""))
    # A page that only refreshes itself must leave the notice for the page that it was meant for.
    shows_notice = bool(notice) and "x-requested-with" not in request.headers
    text = _TEMPLATES.get_template(template).render(
        path=request.scope["path"],
        caller_=getattr(request.state, "caller", None),
        csrf=getattr(request.state, "csrf", None),
        may=partial(may, request),
        here=partial(here, request),
        theme=theme if theme in _THEMES else None,
        notice=notice if shows_notice else None,
        **values,
    )
    reply = HTMLResponse(text.encode(errors="backslashreplace"), status)
    if shows_notice:
        reply.delete_cookie(_NOTICE, secure=True, httponly=True)
    return reply


def problem(request: Request, status: int, message: str) -> Response:
    is_signed_in = getattr(request.state, "csrf", None) is not None
    layout = "base.html" if is_signed_in else "plain.html"
    phrase = HTTPStatus(status).phrase
    return page(request, "problem.html", status, layout=layout, code=status, phrase=phrase, message=message)


def redirect(target: str, notice: str = "") -> Response:
    """The next page shows the notice, once."""
    reply = RedirectResponse(target, HTTPStatus.SEE_OTHER)
    if notice:
        reply.set_cookie(_NOTICE, quote(notice[:_LONGEST_NOTICE]), max_age=60, secure=True, httponly=True)
    return reply
