"""What a node does in its ordinary runs, which a rollout must not take for its own doing."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from bunraku_catalog.locks import LOCKED_VERSION
from bunraku_pdb.tables import events, nodes, reports

_RUNS = 2
# Or trying a halted rollout again would make a habit of what halted it. A run with no catalog shows nothing.
_IS_ORDINARY = (
    ~reports.c.configuration_version.like("% (rollout %)")
    & ~reports.c.configuration_version.startswith(LOCKED_VERSION)
    & reports.c.catalog_uuid.is_not(None)
)


class Habits(NamedTuple):
    changes: set[str]  # the resources that changed, or would have, in each of its last runs
    held_up: set[str]  # those that failed in its last run, or were skipped for that: a fix lets them change
    is_always_noop: bool


def habits_of(connection: Connection, certname: str) -> Habits:
    def resources_of(report: int, *statuses: str) -> set[str]:
        found = select(events.c.resource_type, events.c.resource_title).where(
            events.c.report_id == report, events.c.status.in_(statuses)
        )
        return {f"{kind}[{title}]" for kind, title in connection.execute(found)}

    runs = select(*reports.c["id", "noop", "status"]).join(nodes, nodes.c.id == reports.c.node_id)
    last = connection.execute(
        runs.where(nodes.c.certname == certname, _IS_ORDINARY).order_by(reports.c.id.desc()).limit(_RUNS)
    ).all()
    if not last:
        return Habits(set(), set(), is_always_noop=False)
    each_run = [resources_of(run.id, "success", "noop") for run in last]
    return Habits(
        changes=set.intersection(*each_run) if len(last) == _RUNS else set(),
        held_up=resources_of(last[0].id, "failure", "skipped") if last[0].status == "failed" else set(),
        is_always_noop=all(run.noop for run in last),
    )
