"""The one definition of a node's health. Times are in milliseconds. No reason holds a message or a resource's title."""

from typing import Literal, NamedTuple

from bunraku_catalog.locks import Lock, is_locked_version

Health = Literal[
    "ok", "changed", "drifted", "noop-pending", "failed", "compile-failed", "disabled", "overdue", "never-ran"
]
WORST_FIRST: tuple[Health, ...] = (
    *("compile-failed", "failed", "overdue", "drifted", "noop-pending"),
    *("disabled", "never-ran", "changed", "ok"),
)

_MISSED_RUNS = 2
_LEAST_GRACE = 5000
_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000))


class Evidence(NamedTuple):
    """What the store has of a node."""

    certname: str
    node_id: int | None = None
    deactivated: int | None = None
    expired: int | None = None
    last_heard: int | None = None
    interval: int | None = None
    facts_time: int | None = None
    catalog_time: int | None = None
    # Of its latest report. Only `arrived` is by the server's clock.
    arrived: int | None = None
    started: int | None = None
    ended: int | None = None
    latest_status: str | None = None
    latest_version: str | None = None
    # Of its last run that was not locked.
    run_id: int | None = None
    status: str | None = None
    noop_pending: bool | None = None
    corrective: bool | None = None
    cached_catalog: str | None = None
    environment: str | None = None


class Verdict(NamedTuple):
    """A node's health, and why. One that is retired, or is no agent, has none."""

    health: Health | None
    reason: str


_OK = Verdict("ok", "its last run changed nothing")
_CHANGED = Verdict("changed", "its last run made changes")
_NEVER_RAN = Verdict("never-ran", "the store has no run of it")


def judge(
    node: Evidence, *, certificate: str | None, lock: Lock | None, failed_compile: int | None, interval: int, time: int
) -> Verdict:
    """The first that holds wins. `interval` is for a node whose own is not known."""
    if node.deactivated:
        return Verdict(None, "it is deactivated")
    if node.expired and certificate not in ("signed", "replaced"):
        return Verdict(None, "it has expired, and has no certificate")
    if lock:
        is_told = is_locked_version(node.latest_version)
        return Verdict("disabled", str(lock) if is_told else f"{lock}; it has not reported a locked run yet")
    interval = node.interval or interval
    # This spares a fleet the sums below: nearly every node has just run.
    if not (failed_compile or node.expired) and _has_run_since(node, time - _MISSED_RUNS * interval):
        return _outcome(node)
    last_run = max(_last_run(node), failed_compile or 0)
    if not last_run:
        return _NEVER_RAN
    if node.expired:
        return Verdict(
            "overdue", f"no run for {_spelled(time - last_run)}, so it has expired, and queries leave it out"
        )
    if time - last_run > _patience(node, interval):
        pace = "it runs" if node.interval else "it is expected"
        return Verdict("overdue", f"no run for {_spelled(time - last_run)}, and {pace} every {_spelled(interval)}")
    if failed_compile:
        return Verdict("compile-failed", "its last catalog did not compile")
    return _outcome(node)


def _has_run_since(node: Evidence, time: int) -> bool:
    return node.arrived is not None and node.ended is not None and node.arrived >= time and node.ended >= time


def _last_run(node: Evidence) -> int:
    if node.arrived is None or node.ended is None:
        return node.last_heard or 0
    # A report may be sent long after its run. But a node's clock may also be slow, and then its facts are as recent.
    return min(node.arrived, max(node.ended, node.facts_time or 0))


def _patience(node: Evidence, interval: int) -> int:
    duration = max(node.ended - node.started, 0) if node.ended and node.started else 0
    return _MISSED_RUNS * interval + max(interval // 10, _LEAST_GRACE) + min(duration, 3_600_000)


def _outcome(node: Evidence) -> Verdict:
    if node.run_id is None:
        return Verdict("never-ran", "it has been heard from, but the store has no report of a real run")
    if node.status == "failed":
        return Verdict("failed", "its last run failed")
    if node.cached_catalog == "on_failure":
        return Verdict("failed", "it got no catalog, and applied its cached one")
    if node.status == "changed" and node.corrective and not node.noop_pending:
        return Verdict("drifted", "its last run corrected what had been changed on the node")
    if node.noop_pending:
        return Verdict("noop-pending", f"noop held back {'a correction of drift' if node.corrective else 'changes'}")
    if node.status == "changed":
        return _CHANGED
    return _OK


def _spelled(span: int) -> str:
    for unit, size in _UNITS:
        if span >= 2 * size:
            return f"{round(span / size)}{unit}"
    return f"{round(span / 1000)}s"
