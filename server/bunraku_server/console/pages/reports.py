"""The fleet's reports, one report, failures by cause, and drift."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import field_validator

from bunraku_pdb.times import milliseconds
from bunraku_server.console.visit import Paged, Reading, Visit
from bunraku_server.fleet.health.activity import Outcome, RunFilter, recent_runs
from bunraku_server.fleet.health.failures import FailureSearch, failures
from bunraku_server.fleet.health.report import read_report
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.paging import Page, page_of

router = APIRouter()

_RUNS, _CAUSES, _RESOURCES, _LOG_LINES = 50, 25, 200, 500


class ReportList(Paged):
    """The parameters of the list. A time without a zone is in UTC."""

    node: str = ""
    outcome: Outcome | None = None
    environment: str = ""
    since: datetime | None = None
    until: datetime | None = None

    @field_validator("since", "until")
    @classmethod
    def _is_in_range(cls, moment: datetime) -> datetime:
        if not 1970 <= moment.year <= 9000:
            raise ValueError("it is out of range")
        return moment


class CauseList(Paged):
    """The parameters of the failures, and of the drift."""

    environment: str = ""


@router.get("/reports")
def list_reports(visit: Reading) -> Response:
    wanted = visit.parameters(ReportList)
    runs = RunFilter(
        node=wanted.node,
        outcome=wanted.outcome,
        environment=wanted.environment,
        since=milliseconds(wanted.since) if wanted.since else None,
        until=milliseconds(wanted.until) if wanted.until else None,
        offset=(wanted.page - 1) * _RUNS,
        limit=_RUNS + 1,
    )
    found = recent_runs(visit.data, runs)
    return visit.page("reports.html", wanted=runs, page=wanted.page, runs=found[:_RUNS], has_more=len(found) > _RUNS)


@router.get("/reports/{report_hash}")
def show_report(report_hash: str, visit: Reading) -> Response:
    page = visit.parameters(Paged).page
    report = read_report(visit.data, report_hash, withholds=visit.withholds)
    return visit.page(
        "report.html",
        report=report,
        happenings=page_of(report.happenings, page, _RESOURCES),
        log=page_of(report.logs or [], 1, _LOG_LINES),
    )


@router.get("/reports/{report_hash}/log")
def show_log(report_hash: str, visit: Reading) -> Response:
    page = visit.parameters(Paged).page
    report = read_report(visit.data, report_hash, withholds=visit.withholds)
    return visit.page("report_log.html", report=report, log=page_of(report.logs or [], page, _LOG_LINES))


@router.get("/failures")
def list_failures(visit: Reading) -> Response:
    return _causes(visit, "failures")


@router.get("/drift")
def list_drift(visit: Reading) -> Response:
    return _causes(visit, "drift")


def _causes(visit: Visit, kind: Literal["failures", "drift"]) -> Response:
    wanted, survey = visit.parameters(CauseList), Survey(visit.data)
    search = FailureSearch(environment=wanted.environment or None, offset=(wanted.page - 1) * _CAUSES, limit=_CAUSES)
    found = failures(visit.data, search, withholds=visit.withholds, survey=survey)
    return visit.page(
        f"{kind}.html",
        wanted=wanted,
        causes=Page(found[kind], found[f"total_{kind}"], wanted.page, _CAUSES),
        environments=sorted({node.environment for node in survey.evidence.values() if node.environment}),
    )
