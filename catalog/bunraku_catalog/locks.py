"""A lock that a server has put on a node, and the catalog that the node gets while it holds."""

import time
from datetime import UTC, datetime
from typing import NamedTuple, cast

from bunraku_catalog.uuids import new_uuid
from bunraku_catalog.wire import Json, WireCatalog
from bunraku_catalog.wording import printable

# Every agent repeats its catalog's version in its report, so that is how a locked run is known.
LOCKED_VERSION = "locked by the server: "
_KEY = "bunraku_lock"
_TITLE = "the server has disabled this node"


class Lock(NamedTuple):
    """Why a node may apply nothing."""

    reason: str
    until: int | None  # in milliseconds
    is_freeze: bool  # whether it holds the whole fleet

    def __str__(self) -> str:
        what = "the fleet is frozen" if self.is_freeze else "the node is disabled"
        end = f" until {datetime.fromtimestamp(self.until // 1000, UTC):%Y-%m-%dT%H:%M:%SZ}" if self.until else ""
        return f"{what}{end} ({printable(self.reason)})"

    @property
    def has_ended(self) -> bool:
        return self.until is not None and self.until <= time.time() * 1000


def lock_catalog(lock: Lock, certname: str, environment: str, *, is_own_agent: bool) -> WireCatalog:
    """One that changes nothing, and takes the place of the agent's cached catalog. An error would have that applied.

    A bunraku agent that does not know the lock must refuse it, or it would prune all that the catalog lacks. Puppet
    passes over a whit, which is a type that bunraku lacks. Two files with one path also stop its `--destroy`.
    """
    resources: list[Json] = [{"type": "Stage", "title": "main"}, {"type": "Whit", "title": _TITLE}]
    if is_own_agent:
        clashing = {"type": "File", "parameters": {"path": "/nonexistent"}}
        resources += [clashing | {"title": title} for title in ("bunraku node disable", _TITLE)]
    catalog = {
        "name": certname,
        "version": f"{LOCKED_VERSION}{lock}",
        "code_id": None,
        "catalog_uuid": new_uuid(),
        "catalog_format": 2,
        "environment": environment,
        "tags": [],
        "classes": [],
        "resources": [each | {"tags": [], "exported": False, "kind": "compilable_type"} for each in resources],
        "edges": [],
        _KEY: lock._asdict(),
    }
    return cast(WireCatalog, catalog)


def lock_in(catalog: WireCatalog) -> Lock | None:
    match cast(Json, catalog).get(_KEY):
        case {"reason": str(reason), "until": int() | None as until, "is_freeze": bool(is_freeze)}:
            return Lock(reason, until, is_freeze)
    return None


def is_locked_version(version: object) -> bool:
    return isinstance(version, str) and version.startswith(LOCKED_VERSION)


def was_locked(report: dict[str, Json]) -> bool:
    """Whether the run of this report applied nothing because of a lock, whatever its status says."""
    return is_locked_version(report.get("configuration_version"))
