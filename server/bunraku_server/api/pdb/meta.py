"""PuppetDB's version, status and population metrics, which dashboards read."""

import time
from collections.abc import Callable

from fastapi import Request, Response

from bunraku_pdb.store import PuppetDB
from bunraku_pdb.times import format_time, now
from bunraku_server.api.pdb.replies import json_reply
from bunraku_server.errors import Unwell

# The release of PuppetDB whose API this is. Clients choose features by it, and some refuse a low one.
API_VERSION = "7.12.1"
_DOMAIN = "puppetlabs.puppetdb.population"


def _count(pdb: PuppetDB, entity: str, state: str = "active") -> int:
    query = ["from", entity, ["extract", [["function", "count"]], ["=", "node_state", state]]]
    return int(pdb.query_all(query)[0]["count"])


_METRICS: dict[str, Callable[[PuppetDB], float]] = {
    "name=num-nodes": lambda pdb: _count(pdb, "nodes"),
    "name=num-active-nodes": lambda pdb: _count(pdb, "nodes"),
    "name=num-inactive-nodes": lambda pdb: _count(pdb, "nodes", "inactive"),
    "name=num-resources": lambda pdb: _count(pdb, "resources"),
    "name=avg-resources-per-node": lambda pdb: _count(pdb, "resources") / max(_count(pdb, "nodes"), 1),
}


async def version() -> Response:
    return json_reply({"version": API_VERSION})


async def latest_version() -> Response:
    """What PuppetDB answers when it is told not to check for updates."""
    return json_reply({"version": API_VERSION, "newer": False, "link": None})


async def server_time() -> Response:
    return json_reply({"server_time": format_time(now())})


def status(request: Request) -> Response:
    up = request.app.state.pdb.is_reachable()
    try:
        request.app.state.services.health.check()
        writable = up
    except Unwell:
        writable = False
    # Commands are stored before they are acknowledged, so there is no queue.
    details = {"maintenance_mode?": False, "queue_depth": 0, "read_db_up?": up, "write_db_up?": writable}
    reply = {
        "service_name": "puppetdb-status",
        "service_version": API_VERSION,
        "service_status_version": 1,
        "detail_level": "info",
        "state": "running" if writable else "error",
        "status": details,
        "active_alerts": [],
    }
    return json_reply(reply, 200 if writable else 503)


async def list_metrics() -> Response:
    described = {"attr": {"Value": {"rw": False, "type": "java.lang.Object"}}}
    value = {_DOMAIN: dict.fromkeys(_METRICS, described)}
    return json_reply({"request": {"type": "list"}, "value": value, "timestamp": int(time.time()), "status": 200})


def read_metric(name: str, request: Request) -> Response:
    """As Jolokia does, it gives the status in the body."""
    asked = {"request": {"mbean": name, "type": "read"}, "timestamp": int(time.time())}
    domain, _, key = name.partition(":")
    if domain != _DOMAIN or key not in _METRICS:
        return json_reply({**asked, "error": f"there is no metric {name}", "status": 404})
    return json_reply({**asked, "value": {"Value": _METRICS[key](request.app.state.pdb)}, "status": 200})
