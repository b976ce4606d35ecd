"""Rollouts and jobs."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Path, Response

from bunraku_server.console.visit import Given, Paged, Reading
from bunraku_server.fleet.jobs.model import RunState
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.paging import page_of
from bunraku_server.fleet.rollouts import operations
from bunraku_server.fleet.rollouts.model import NodeState

router = APIRouter()

_LISTED, _NODES, _ROLLOUTS = 25, 100, 100
_RUNS_BY_URGENCY = "failed lost unreachable running offered succeeded pending skipped".split()


class JobView(Paged):
    """Which of a job's runs are shown."""

    state: RunState | None = None


class RolloutView(Paged):
    """Which of a rollout's nodes are shown."""

    state: NodeState | None = None
    stage: int | None = None


@router.get("/jobs")
def list_jobs(visit: Reading) -> Response:
    page = visit.parameters(Paged).page
    found = JobRecords(visit.data.engine).recent((page - 1) * _LISTED, _LISTED + 1)
    return visit.page("jobs.html", jobs=found[:_LISTED], page=page, has_more=len(found) > _LISTED)


@router.get("/jobs/{job_id}")
def show_job(job_id: str, visit: Reading) -> Response:
    view, job = visit.parameters(JobView), JobRecords(visit.data.engine).get(job_id)
    if visit.withholds:
        job = job.for_a_viewer()
    runs = sorted(job.runs, key=lambda run: _RUNS_BY_URGENCY.index(run.state))
    shown = page_of([run for run in runs if view.state in (None, run.state)], view.page, _NODES)
    return visit.page("job.html", job=job, view=view, counts=Counter(run.state for run in runs), runs=shown)


@router.get("/rollouts")
def list_rollouts(visit: Reading) -> Response:
    visit.parameters(Given)
    return visit.page(
        "rollouts.html",
        rollouts=operations.recent(visit.data, _ROLLOUTS),
        has_repository=bool(visit.parts.settings.control_repo),
    )


@router.get("/rollouts/{number}")
def show_rollout(number: Annotated[int, Path(ge=0, lt=2**63)], visit: Reading) -> Response:
    view, rollout = visit.parameters(RolloutView), operations.get(visit.data, number)
    if visit.withholds:
        rollout = rollout.for_a_viewer()
    chosen = [node for node in rollout.nodes if view.state in (None, node.state) and view.stage in (None, node.stage)]
    return visit.page(
        "rollout.html",
        rollout=rollout,
        view=view,
        stages={stage: Counter(node.state for node in nodes) for stage, nodes in rollout.stages.items()},
        nodes=page_of(sorted(chosen, key=lambda node: node.state != "failed"), view.page, _NODES),
        verbs=operations.verbs_for(rollout),
    )
