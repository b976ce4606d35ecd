"""Runs by their outcome: how many there were over time, and which."""

from collections import Counter
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Row, bindparam, case, func, literal_column, select

from bunraku_catalog.locks import is_locked_version
from bunraku_pdb.jsontext import clean
from bunraku_pdb.tables import IS_EVENTFUL, nodes, report_bodies, reports
from bunraku_pdb.times import now
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.health.runs import HAS_FAILED, unpacked

Outcome = Literal["failed", "noop-pending", "changed", "unchanged"]

# For a run that IS_EVENTFUL. It reads only what that index holds.
_EVENTFUL_OUTCOME = case(
    (HAS_FAILED, literal_column("'failed'")),
    (reports.c.noop_pending, literal_column("'noop-pending'")),
    else_=literal_column("'changed'"),
)
OUTCOME = case((IS_EVENTFUL, _EVENTFUL_OUTCOME), else_=literal_column("'unchanged'")).label("outcome")
_IN_THE_PERIOD = (reports.c.receive_time >= bindparam("start")) & (reports.c.receive_time < bindparam("end"))
_ALL = select(func.count()).where(_IN_THE_PERIOD)
_EVENTFUL = (
    select(_EVENTFUL_OUTCOME.label("outcome"), func.count()).where(IS_EVENTFUL, _IN_THE_PERIOD).group_by("outcome")
)


class Period(NamedTuple):
    """How many reports arrived in it, by outcome."""

    start: int
    end: int
    counts: dict[Outcome, int]


class RunFilter(BaseModel):
    """Which runs are wanted. Times are in milliseconds, and say when a report arrived."""

    model_config = ConfigDict(extra="forbid")
    node: str = ""
    outcome: Outcome | None = None
    environment: str = ""
    since: int | None = None
    until: int | None = None
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0
    limit: int = 50


class RunSummary(NamedTuple):
    """A run, without what it printed."""

    certname: str
    hash: str
    outcome: Outcome | Literal["locked"]
    arrived: int
    started: int
    seconds: float
    environment: str
    version: str | None  # the commit, or else the configuration version
    is_commit: bool
    noop: bool
    is_corrective: bool
    is_cached: bool
    job: str | None
    resources: dict[str, int]  # how many failed, changed and so on

    @property
    def is_trial(self) -> bool:
        """A dry run that was asked for may try other code than the node is on."""
        return self.noop and self.job is not None


def runs_over_time(data: DataDir, length: int, count: int) -> list[Period]:
    """In periods of that many milliseconds. The last is the present one."""
    present = now() // length * length
    periods = []
    with data.engine.connect() as connection:
        for start in range(present - (count - 1) * length, present + 1, length):
            span = {"start": start, "end": start + length}
            counts = Counter(dict(connection.execute(_EVENTFUL, span).all()))
            counts["unchanged"] = connection.execute(_ALL, span).scalar_one() - counts.total()
            periods.append(Period(start, start + length, {outcome: counts[outcome] for outcome in get_args(Outcome)}))
    return periods


def first_run(data: DataDir) -> int | None:
    with data.engine.connect() as connection:
        arrived: int | None = connection.scalar(select(func.min(reports.c.receive_time)))
    return arrived


def recent_runs(data: DataDir, wanted: RunFilter) -> list[RunSummary]:
    """The newest comes first."""
    query = select(reports, nodes.c.certname, OUTCOME).join_from(reports, nodes).where(*_conditions(wanted))
    # With a node's own index, the database need not look at the other nodes' runs.
    newest_first = reports.c.id.desc() if wanted.node else reports.c.receive_time.desc()
    with data.engine.connect() as connection:
        rows = connection.execute(query.order_by(newest_first).offset(wanted.offset).limit(wanted.limit)).all()
        of_these = report_bodies.c.report_id.in_([row.id for row in rows])
        metrics: dict[int, bytes] = dict(
            connection.execute(select(*report_bodies.c["report_id", "metrics"]).where(of_these)).all()
        )
    return [summary_of(row, metrics.get(row.id)) for row in rows]


def summary_of(row: Row[Any], metrics: bytes | None) -> RunSummary:
    is_locked = is_locked_version(row.configuration_version)
    return RunSummary(
        certname=row.certname,
        hash=row.hash,
        outcome="locked" if is_locked else row.outcome,
        arrived=row.receive_time,
        started=row.start_time,
        seconds=max(row.end_time - row.start_time, 0) / 1000,
        environment=row.environment,
        version=None if is_locked else row.code_id or row.configuration_version,
        is_commit=bool(row.code_id),
        noop=bool(row.noop),
        is_corrective=bool(row.corrective_change),
        is_cached=row.cached_catalog_status in ("on_failure", "explicitly_requested"),
        job=row.job_id,
        resources={each["name"]: int(each["value"]) for each in unpacked(metrics) if each["category"] == "resources"},
    )


def _conditions(wanted: RunFilter) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if wanted.node:
        conditions.append(nodes.c.certname == clean(wanted.node))
    if wanted.outcome:
        conditions.append(OUTCOME.element == wanted.outcome)
    if wanted.outcome not in (None, "unchanged"):
        conditions.append(IS_EVENTFUL)
    if wanted.environment:
        conditions.append(reports.c.environment == clean(wanted.environment))
    if wanted.since is not None:
        conditions.append(reports.c.receive_time >= wanted.since)
    if wanted.until is not None:
        conditions.append(reports.c.receive_time < wanted.until)
    return conditions
