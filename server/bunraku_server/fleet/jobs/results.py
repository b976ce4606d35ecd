"""What an agent's report says of a run, in a line. Messages are left out, as they may hold secrets."""

from bunraku_catalog.locks import was_locked
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import counted, some_of
from bunraku_server.fleet.jobs.model import RunState

LOCKED = "it is disabled, or the fleet is frozen"


def statuses_of(report: dict[str, Json]) -> dict[str, dict[str, Json]]:
    """Those of the resources that had an event."""
    statuses = report.get("resource_statuses")
    found = statuses.items() if isinstance(statuses, dict) else ()
    return {name: each for name, each in found if isinstance(each, dict) and events_of(each)}


def events_of(status: dict[str, Json]) -> list[dict[str, Json]]:
    events = status.get("events")
    return [each for each in events if isinstance(each, dict)] if isinstance(events, list) else []


def resources_with(report: dict[str, Json], outcome: str) -> list[str]:
    return [
        name
        for name, each in statuses_of(report).items()
        if any(one.get("status") == outcome for one in events_of(each))
    ]


def failed_resources(report: dict[str, Json]) -> list[str]:
    """One that has no provider, or cannot be refreshed, fails without an event."""
    statuses = report.get("resource_statuses")
    found = statuses.items() if isinstance(statuses, dict) else ()
    marked = [
        name for name, each in found if isinstance(each, dict) and (each.get("failed") or each.get("failed_to_restart"))
    ]
    return list(dict.fromkeys([*resources_with(report, "failure"), *marked]))


def result_of(report: dict[str, Json]) -> tuple[RunState, str]:
    if was_locked(report):
        return "failed", LOCKED
    if report.get("cached_catalog_status") == "on_failure":
        return "failed", "it got no catalog, and used its last one"
    if failed := failed_resources(report):
        return "failed", f"{some_of(failed, 3)} failed"
    if report.get("status") == "failed":
        return "failed", "the run failed" if report.get("catalog_uuid") else "it got no catalog that it could apply"
    return "succeeded", changes_in(report)


def changes_in(report: dict[str, Json]) -> str:
    changed, pending = (len(resources_with(report, each)) for each in ("success", "noop"))
    parts = [
        f"{counted(count, 'resource')} {verb}"
        for count, verb in ((changed, "changed"), (pending, "would change"))
        if count
    ]
    return ", ".join(parts) or "nothing changed"
