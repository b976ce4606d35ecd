"""The message that tells of changes of health. It has names and reasons, and nothing that a run printed."""

import html
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bunraku_catalog.uuids import new_uuid
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import counted, printable, some_of
from bunraku_pdb.times import format_time

FAILING = ("compile-failed", "failed")

_MORE_MAY_FAIL = "More nodes that fail in the same way bring no message: `bunraku failures` has them all."
_MOST_LISTED = 100
_WORST_FIRST = ("compile-failed", "failed", "overdue", "drifted", "noop-pending", "disabled", "ok")


class Change(NamedTuple):
    """A node whose health, or cause of failure, is not what the last message said."""

    certname: str
    was: str
    health: str
    reason: str


def message_of(changes: Sequence[Change], server: str, time: int) -> dict[str, Json]:
    by_health = defaultdict(list)
    for change in changes:
        by_health[change.health].append(change)
    groups = [(health, by_health[health]) for health in _WORST_FIRST if health in by_health]
    lines = [
        f"{counted(len(members), 'node')} now {health}: {some_of([each.certname for each in members])}"
        for health, members in groups
    ]
    if not by_health.keys().isdisjoint(FAILING):
        lines.append(_MORE_MAY_FAIL)
    return {
        "id": new_uuid(),
        "time": format_time(time),
        "server": server,
        # Slack takes <...> for a link or a mention.
        "text": html.escape("\n".join(map(printable, [f"bunraku on {server}", *lines])), quote=False),
        "changes": [
            {"health": health, "count": len(members), "nodes": list(map(_node, members[:_MOST_LISTED]))}
            for health, members in groups
        ],
    }


def _node(change: Change) -> Json:
    return {"certname": change.certname, "was": change.was, "reason": change.reason}
