"""Environments and their deploys, and how a deploy or a comparison goes."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from bunraku_compiler.layout import environment_names
from bunraku_server.console.visit import Deploying, Given, Paged, Reading, Search
from bunraku_server.deploy.repository import environment_of
from bunraku_server.fleet.deploys import branches, environments, past_deploys
from bunraku_server.fleet.inventory import count_by_environment
from bunraku_server.fleet.paging import page_of

router = APIRouter(prefix="/deploys")

_ROWS, _BRANCHES, _IMPACTS, _ENTRIES = 20, 6, 5, 100
_MOST_DEPLOYS = 1000


@router.get("")
def list_deploys(visit: Reading) -> Response:
    page, data, compiler = visit.parameters(Paged).page, visit.data, visit.parts.compiler
    deployed = environments(data, compiler, withholds=visit.withholds)
    return visit.page(
        "deploys.html",
        deployed=deployed,
        others=sorted(set(environment_names(compiler)) - {each["environment"] for each in deployed}),
        nodes=count_by_environment(data),
        history=page_of(past_deploys(data, _MOST_DEPLOYS, withholds=visit.withholds), page, _ROWS),
        impacts=[] if visit.withholds else visit.parts.background.tasks.recent("impact", _IMPACTS),
        has_repository=bool(visit.parts.settings.control_repo),
    )


@router.get("/branches")
def list_branches(visit: Deploying) -> Response:
    search, heads = visit.parameters(Search), branches(visit.parts.settings)
    live = {
        each["environment"]: each["commit"] for each in environments(visit.data, visit.parts.compiler, withholds=False)
    }
    names = sorted(filter(search.finds, heads), key=lambda name: (name != "production", name))
    rows = [(name, heads[name], live.get(environment_of(name))) for name in names]
    return visit.page("branches.html", search=search, branches=page_of(rows, search.page, _BRANCHES))


@router.get("/tasks/{number}")
def show_task(number: Annotated[int, Path(ge=0, lt=2**63)], visit: Deploying) -> Response:
    task = visit.parts.background.tasks.get(number)
    if task.kind != "impact":
        visit.parameters(Given)
        return visit.page("deploy.html", task=task)
    search = visit.parameters(Search)
    sections = task.told["sections"] if task.state == "finished" else {}
    entries = [
        entry | {"heading": heading}
        for heading, listed in sections.items()
        for entry in listed
        if search.finds(" ".join([entry["title"], entry["place"], *entry["lines"], *entry["nodes"]]))
    ]
    return visit.page(
        "impact.html",
        task=task,
        search=search,
        entries=page_of(entries, search.page, _ENTRIES),
        has_repository=bool(visit.parts.settings.control_repo),
    )
