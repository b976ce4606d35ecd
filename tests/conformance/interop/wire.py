"""The requests that the interop tests send by hand, and the awkward texts that they carry."""

import json
from collections.abc import Mapping

from conformance.https import CATALOG_HEADERS, Client, Headers, Reply, catalog_form, escape_twice

URL = "https://puppet:8140"
CA = "/puppet-ca/v1"
V3 = "/puppet/v3"
PRODUCTION = "?environment=production"
JSON = {"Accept": "application/json", "Content-Type": "application/json"}
TEXT = {"Accept": "text/plain", "Content-Type": "text/plain"}
BYTES = {"Accept": "application/octet-stream", "Content-Type": "application/octet-stream"}
ODD_NAMES = ["with space.txt", "plus+sign", "percent%20", "ünï-☃", "a&b=c", ".hidden"]
ODD_TEXT = 'a+b c%20d&e=f "é" \\ ☃ 𝄞'


def ok(reply: Reply) -> bytes:
    """The body of a reply that must be a success."""
    assert reply.status == 200, f"status {reply.status}: {reply.body[:300]!r}"
    return reply.body


def post_catalog(
    client: Client,
    name: str,
    facts: Mapping[str, object] | None = None,
    facts_name: str | None = None,
    headers: Headers | None = None,
) -> Reply:
    document = json.dumps({"name": facts_name or name, "values": facts or {"scenario": "hello"}}, ensure_ascii=False)
    form = catalog_form(escape_twice(document), "production")
    return client.request("POST", f"{V3}/catalog/{name}{PRODUCTION}", form, {**CATALOG_HEADERS, **(headers or {})})


def put_report(client: Client, name: str, host: str) -> Reply:
    report = {
        "host": host,
        "time": "2026-01-01T00:00:00.000000000+00:00",
        "configuration_version": 1,
        "report_format": 12,
        "transaction_uuid": "6d1c9c2e-5a53-4c0e-9d0e-0123456789ab",
        "puppet_version": "7.23.0",
        "status": "unchanged",
        "transaction_completed": True,
        "noop": False,
        "noop_pending": False,
        "corrective_change": False,
        "cached_catalog_status": "not_used",
        "environment": "production",
        "logs": [],
        "resource_statuses": {},
        "metrics": {"time": {"name": "time", "label": "Time", "values": [["total", "Total", 1.5]]}},
    }
    return client.request("PUT", f"{V3}/report/{name}{PRODUCTION}", json.dumps(report), JSON)
