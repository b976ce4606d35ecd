"""Environments and their deploys, and how a deploy or a comparison goes."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from bunraku_compiler.layout import environment_names
from bunraku_server.console.visit import Deploying, Given, Paged, Reading
from bunraku_server.deploy.listing import EnvironmentState
from bunraku_server.deploy.repository import environment_of
from bunraku_server.fleet.deploys import environments, past_deploys
from bunraku_server.fleet.inventory import count_by_environment
from bunraku_server.fleet.paging import page_of

router = APIRouter(prefix="/deploys")

_ROWS, _MOST_DEPLOYS, _IMPACTS, _ENTRIES = 20, 1000, 5, 100


@router.get("")
def list_deploys(visit: Reading) -> Response:
    page, data, compiler = visit.parameters(Paged).page, visit.data, visit.parts.compiler
    deployed = environments(data, compiler, withholds=visit.withholds)
    return visit.page(
        "deploys.html",
        deployed=deployed,
        branches={each["environment"]: _own_branch(each) for each in deployed},
        others=sorted(set(environment_names(compiler)) - {each["environment"] for each in deployed}),
        nodes=count_by_environment(data),
        history=page_of(past_deploys(data, _MOST_DEPLOYS, withholds=visit.withholds), page, _ROWS),
        impacts=[] if visit.withholds else visit.parts.background.tasks.recent("impact", _IMPACTS),
        has_repository=bool(visit.parts.settings.control_repo),
    )


def _own_branch(state: EnvironmentState) -> str:
    """After a rollout it has another branch's commit, and a deploy of that branch would not go to it."""
    branch, environment = state["branch"], state["environment"]
    return branch if branch and environment_of(branch) == environment else environment


class _Entries(Paged):
    q: str = ""


@router.get("/tasks/{number}")
def show_task(number: Annotated[int, Path(ge=0, lt=2**63)], visit: Deploying) -> Response:
    task = visit.parts.background.tasks.get(number)
    if task.kind != "impact":
        visit.parameters(Given)
        return visit.page("deploy.html", task=task)
    search = visit.parameters(_Entries)
    sections = task.told["sections"] if task.state == "finished" else {}
    words = search.q.casefold().split()
    entries = [
        entry | {"heading": heading}
        for heading, listed in sections.items()
        for entry in listed
        if all(word in str(entry.values()).casefold() for word in words)
    ]
    return visit.page(
        "impact.html",
        task=task,
        search=search,
        entries=page_of(entries, search.page, _ENTRIES),
        has_repository=bool(visit.parts.settings.control_repo),
    )
