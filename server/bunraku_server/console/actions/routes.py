"""/actions/NAME: a GET says what the action will do, and a POST does it."""

from fastapi import APIRouter, Response

from bunraku_catalog.errors import BunrakuError
from bunraku_server.console.actions import access, code, nodes
from bunraku_server.console.actions.model import Action, Form
from bunraku_server.console.visit import Reading, Visit
from bunraku_server.errors import NotFound
from bunraku_server.http.replies import explain_error

router = APIRouter(prefix="/actions/{name}")

ACTIONS = nodes.ACTIONS | code.ACTIONS | access.ACTIONS


@router.get("")
def propose(name: str, visit: Reading) -> Response:
    return visit.page("action.html", proposal=_allowed(name, visit).propose(visit), typed=None, fault=None)


@router.post("")
def perform(name: str, visit: Reading) -> Response:
    action = _allowed(name, visit)
    form = Form([pair for pair in visit.request.state.form.multi_items() if pair[0] != "csrf"])
    try:
        return action.perform(visit, form)
    except BunrakuError as error:
        status, message, _ = explain_error(error)
        return visit.page("action.html", status, proposal=action.propose(visit), typed=form, fault=message)


def _allowed(name: str, visit: Visit) -> Action:
    if name not in ACTIONS:
        raise NotFound("there is no such action")
    visit.require(ACTIONS[name].permission)
    return ACTIONS[name]
