"""One node: its runs, its facts, its catalog, its Hiera values and its classification."""

from collections import Counter
from itertools import groupby
from typing import Annotated, Literal

from anyio import from_thread
from fastapi import APIRouter, Response
from pydantic import Field

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference
from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import text_of
from bunraku_server.console.visit import Explaining, Given, Paged, Reading, Search, Visit
from bunraku_server.errors import BadRequest
from bunraku_server.fleet.explanation import explain
from bunraku_server.fleet.fact_names import as_text, dotted, leaves
from bunraku_server.fleet.facts import values_by_node
from bunraku_server.fleet.health.activity import RunFilter, RunSummary, recent_runs
from bunraku_server.fleet.health.report import read_report
from bunraku_server.fleet.health.rules import Evidence
from bunraku_server.fleet.health.runs import RunSearch, runs_of
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.nodes import statuses
from bunraku_server.fleet.paging import page_of
from bunraku_server.fleet.stored_catalog import stored_catalog, stored_resource
from bunraku_server.inspection.question import Lookup

router = APIRouter(prefix="/nodes/{certname}")

_RUNS, _FACTS, _RESOURCES = 100, 500, 200
_KEY_FACTS = {"system": ("os", "name"), "release": ("os", "release", "full"), "address": ("networking", "ip")}


class CatalogSearch(Search):
    """The parameters of a catalog's page."""

    type: str = ""


class ResourceChoice(Given):
    """`explain` asks for the part that takes a compile."""

    ref: str
    explain: bool = False


class LookupForm(Given):
    """The parameters of a lookup."""

    key: Annotated[str, Field(max_length=1000)] = ""
    merge: Literal["first", "unique", "hash", "deep"] | None = None


class _Node:
    """What the head of each of its pages shows."""

    def __init__(self, visit: Visit, certname: str) -> None:
        self.name = certname
        (self.status,) = statuses(visit.data, [certname])
        survey = Survey(visit.data, [certname])
        self.evidence = survey.evidence.get(certname) or Evidence(certname)
        self.is_disabled = certname in survey.locks

    def ask(self, visit: Visit, question: Reference | Lookup) -> dict[str, Json]:
        """A failure is part of the page, and is under `error`."""
        environment = self.evidence.environment or "production"
        try:
            return from_thread.run(visit.parts.inspections.ask, self.name, environment, question)
        except BunrakuError as error:
            return {"error": str(error)}


@router.get("")
def runs(certname: str, visit: Reading) -> Response:
    page, data, node = visit.parameters(Paged).page, visit.data, _Node(visit, certname)
    found = recent_runs(data, RunFilter(node=certname, offset=(page - 1) * _RUNS, limit=_RUNS + 1))
    has_failed = page == 1 and found and found[0].outcome == "failed"
    failed_compile = None
    if node.status["health"] in ("compile-failed", "overdue", "disabled") and node.evidence.node_id:
        failed_compile = runs_of(data, certname, RunSearch(), withholds=visit.withholds)["failed_compile"]
    own = node.evidence.node_id or 0
    facts = {label: values_by_node(data, path, [own]).get(own) for label, path in _KEY_FACTS.items()}
    return visit.page(
        "node/runs.html",
        node=node,
        stretches=[list(alike) for _, alike in groupby(found[:_RUNS], _stretch_of)],
        page=page,
        has_more=len(found) > _RUNS,
        failed_compile=failed_compile,
        failed_report=read_report(data, found[0].hash, withholds=visit.withholds) if has_failed else None,
        facts={label: stored and as_text(stored) for label, stored in facts.items()},
    )


def _stretch_of(run: RunSummary) -> object:
    """Runs in a row that changed nothing, with the same code, are shown as one."""
    is_quiet = run.outcome == "unchanged" and not (run.job or run.is_cached)
    return (run.environment, run.is_commit and run.version, run.noop) if is_quiet else run.hash


@router.get("/facts")
def facts(certname: str, visit: Reading) -> Response:
    search, node = visit.parameters(Search), _Node(visit, certname)
    stored = visit.data.pdb.latest_facts(certname)
    named = [(dotted(path), value) for path, value in leaves(stored)] if stored else []
    matching = [(name, value) for name, value in named if search.finds(f"{name} {value}")]
    rows = page_of(matching, search.page, _FACTS)
    return visit.page("node/facts.html", node=node, search=search, facts=rows, has_facts=bool(stored))


@router.get("/catalog")
def catalog(certname: str, visit: Reading) -> Response:
    search, node = visit.parameters(CatalogSearch), _Node(visit, certname)
    stored = stored_catalog(visit.data, certname)
    resources = stored.resources if stored else []
    matching = [
        each for each in resources if search.type in ("", each.type) and search.finds(f"{each} {each.file or ''}")
    ]
    return visit.page(
        "node/catalog.html",
        node=node,
        search=search,
        catalog=stored,
        types=Counter(each.type for each in resources),
        resources=page_of(matching, search.page, _RESOURCES),
    )


@router.get("/resource")
def resource(certname: str, visit: Reading) -> Response:
    choice, node = visit.parameters(ResourceChoice), _Node(visit, certname)
    try:
        reference = Reference.parse(choice.ref)
    except BunrakuError as error:
        raise BadRequest(str(error)) from None
    if choice.explain:
        visit.require("explain")
    if (stored := stored_resource(visit.data, certname, reference, withholds=visit.withholds)) is None:
        return visit.page("node/no_resource.html", 404, node=node, reference=str(reference))
    return visit.page(
        "node/resource.html",
        node=node,
        reference=str(reference),
        elsewhere=f"resources[certname] {{ type = {text_of(reference.type)} and title = {text_of(reference.title)} }}",
        stored=stored,
        provenance=node.ask(visit, reference) if choice.explain else None,
    )


@router.get("/lookup")
def lookup(certname: str, visit: Explaining) -> Response:
    form, node = visit.parameters(LookupForm), _Node(visit, certname)
    answer = node.ask(visit, Lookup(form.key, form.merge)) if form.key else None
    return visit.page("node/lookup.html", node=node, form=form, answer=answer)


@router.get("/classification")
def classification(certname: str, visit: Explaining) -> Response:
    visit.parameters(Given)
    node, data = _Node(visit, certname), visit.data
    try:
        told = explain(data, certname, visit.parts.classifier, data.authority.settings.trusted_oids)
    except BunrakuError as error:
        told = {"error": str(error)}
    return visit.page(
        "node/classification.html", node=node, told=told, groups_file=visit.parts.compiler.node_groups_file
    )
