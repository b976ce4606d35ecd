"""A node's stored runs, with what the agent printed."""

import zlib
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Row, or_, select

from bunraku_catalog.locks import LOCKED_VERSION, is_locked_version
from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import clean, loads
from bunraku_pdb.tables import nodes, report_bodies, reports
from bunraku_pdb.times import format_time, now
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import NotFound
from bunraku_server.fleet.tables import compile_failures

# Of an agent, and not stopped by a lock. SQLite's LIKE ignores case, which does no harm here.
IS_REAL = (reports.c.type == "agent") & ~reports.c.configuration_version.startswith(LOCKED_VERSION)
HAS_FAILED = or_(
    reports.c.status.is_not_distinct_from("failed"), reports.c.cached_catalog_status.is_not_distinct_from("on_failure")
)
_COPIED = (
    *("id", "hash", "status", "noop", "noop_pending", "corrective_change", "cached_catalog_status"),
    *("environment", "code_id", "configuration_version", "job_id"),
)


class RunSearch(BaseModel):
    """Which runs are wanted. Of those that match, the newest are given."""

    model_config = ConfigDict(extra="forbid")
    failed: bool = False
    since: Annotated[float | None, Field(ge=0, le=1e12, description="Seconds before now.")] = None
    before: Annotated[int | None, Field(ge=0, lt=2**63, description="Only those older than the run with this id.")] = (
        None
    )
    limit: Annotated[int, Field(ge=1, le=1000)] = 1


def runs_of(data: DataDir, certname: str, search: RunSearch, *, withholds: bool) -> dict[str, Json]:
    """The oldest comes first. The node's last compile is given if it failed. A viewer gets no logs and no message."""
    arrived = reports.c.producer_timestamp
    since = 0 if search.since is None else now() - int(search.since * 1000)
    query = select(reports).join(nodes).where(nodes.c.certname == clean(certname), reports.c.type == "agent")
    query = query.where(arrived >= since).order_by(arrived.desc(), reports.c.id.desc()).limit(search.limit)
    if search.failed:
        query = query.where(HAS_FAILED, IS_REAL)
    with data.engine.connect() as connection:
        is_stored = connection.scalar(select(nodes.c.id).where(nodes.c.certname == clean(certname)))
        if not (is_stored or data.authority.knows(certname)):
            raise NotFound(f"neither the store nor the CA knows {certname}")
        if search.before is not None:
            mark = connection.scalar(select(arrived).where(reports.c.id == search.before)) or 0
            query = query.where((arrived < mark) | ((arrived == mark) & (reports.c.id < search.before)))
        rows = connection.execute(query).all()
        bodies = select(*report_bodies.c["report_id", "logs"])
        wanted = [] if withholds else [row.id for row in rows]
        logs = {
            row.report_id: row.logs for row in connection.execute(bodies.where(report_bodies.c.report_id.in_(wanted)))
        }
        failure = connection.execute(
            select(compile_failures).where(compile_failures.c.certname == clean(certname))
        ).first()
    is_shown = failure is not None and failure.time >= since and search.before is None
    return {
        "certname": certname,
        "runs": [_run(row, None if withholds else unpacked(logs.get(row.id))) for row in reversed(rows)],
        "failed_compile": _failed_compile(failure, withholds) if failure and is_shown else None,
    }


def unpacked(stored: bytes | None) -> list[dict[str, Json]]:
    """A report's logs, or its metrics."""
    return (loads(zlib.decompress(stored)) if stored else None) or []


def _run(row: Row[Any], lines: Iterable[dict[str, Json]] | None) -> dict[str, Json]:
    return {
        **{name: getattr(row, name) for name in _COPIED},
        "start_time": format_time(row.start_time),
        "end_time": format_time(row.end_time),
        "locked": is_locked_version(row.configuration_version),
        "logs": lines,
    }


def _failed_compile(row: Row[Any], withholds: bool) -> dict[str, Json]:
    return {
        "time": format_time(row.time),
        "environment": row.environment,
        "version": row.version,
        "began": format_time(row.began),
        "began_version": row.began_version,
        "message": None if withholds else row.message,
    }
