"""What a node does in its ordinary runs, which a rollout must not take for its own doing."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from bunraku_pdb.tables import events, nodes, reports

_RUNS = 2


class Habits(NamedTuple):
    changes: set[str]  # the resources that changed, or would have, in each of its last runs
    is_always_noop: bool


def habits_of(connection: Connection, certname: str) -> Habits:
    of_the_node = select(reports.c.id, reports.c.noop).join(nodes, nodes.c.id == reports.c.node_id)
    last = connection.execute(
        of_the_node.where(nodes.c.certname == certname).order_by(reports.c.id.desc()).limit(_RUNS)
    ).all()
    changed = select(events.c.resource_type, events.c.resource_title).where(events.c.status.in_(("success", "noop")))
    each_run = [
        {f"{kind}[{title}]" for kind, title in connection.execute(changed.where(events.c.report_id == run.id))}
        for run in last
    ]
    return Habits(
        set.intersection(*each_run) if len(last) == _RUNS else set(), bool(last) and all(run.noop for run in last)
    )
