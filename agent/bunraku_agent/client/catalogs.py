"""Asking for a catalog, and keeping the last one."""

import json
import re
import time
from pathlib import Path
from typing import cast
from urllib.parse import quote

from bunraku_agent.client.connection import Connection, Rejected
from bunraku_agent.errors import Failure
from bunraku_agent.facts.machine import Facts
from bunraku_agent.host.disk import save_private
from bunraku_agent.log import Log
from bunraku_catalog.reports import Report, timestamp
from bunraku_catalog.wire import Json, WireCatalog

_CACHE = "catalog.json"
_FIELDS = {"name": str, "environment": str, "version": int | str, "resources": list, "edges": list}


def assigned_environment(connection: Connection, report: Report, log: Log) -> str:
    """The one that the server would choose, so that the right plugins are synced the first time."""
    parameters = {"environment": report.environment, "transaction_uuid": report.transaction_uuid}
    try:
        response = connection.request("GET", f"/puppet/v3/node/{report.host}", params=parameters)
    except Rejected as refusal:
        if refusal.status != 500:
            raise
        # A classifier may need the facts that only the request for a catalog brings.
        log.warning(f"The server could not classify this node without new facts, so the run goes on: {refusal}")
        return report.environment
    node = connection.json(response) if response.is_success else None
    return str(node.get("environment") or report.environment) if isinstance(node, dict) else report.environment


def request_catalog(connection: Connection, report: Report, facts: Facts, configured: str | None) -> WireCatalog:
    now = time.time()
    document = {"name": report.host, "values": facts, "timestamp": timestamp(now), "expiration": timestamp(now + 1800)}
    form = {
        "facts_format": "application/json",
        # The protocol escapes them twice: here, and as a part of the form.
        "facts": quote(json.dumps(document), safe=""),
        "environment": report.environment,
        **({"configured_environment": configured} if configured else {}),
        "check_environment": "true",
        "transaction_uuid": report.transaction_uuid,
        **({"job_uuid": report.job_id} if report.job_id else {}),
        "static_catalog": "false",
        "checksum_type": "sha256",
    }
    response = connection.require(
        "POST",
        f"/puppet/v3/catalog/{report.host}",
        params={"environment": report.environment},
        data=form,
        headers={"Accept": "application/vnd.puppet.rich+json, application/json"},
    )
    return _checked(connection.json(response), report.host, f"The answer of {connection.address}")


def save_catalog(data_dir: Path, catalog: WireCatalog, name: str = _CACHE) -> None:
    save_private(data_dir / name, json.dumps(catalog).encode())


def cached_catalog(data_dir: Path, certname: str, name: str = _CACHE) -> WireCatalog:
    path = data_dir / name
    try:
        return _checked(json.loads(path.read_bytes()), certname, str(path))
    except FileNotFoundError:
        raise Failure("There is no cached catalog") from None
    except ValueError:
        raise Failure(f"The cached catalog {path} is damaged") from None


def _checked(document: Json, certname: str, origin: str) -> WireCatalog:
    fits = isinstance(document, dict) and all(isinstance(document.get(name), kind) for name, kind in _FIELDS.items())
    if not (fits and re.fullmatch(r"\w+", document["environment"], re.ASCII)):
        raise Failure(f"{origin} is not a catalog")
    if document["name"] != certname:
        raise Failure(f"{origin} is the catalog of {document['name']}, not of {certname}")
    return cast(WireCatalog, document)
