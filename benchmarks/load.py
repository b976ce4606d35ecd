"""Closed-loop load on a server: each client posts a catalog request as the agent does, waits, and posts the next.

Uptime, load, free memory and disk use differ in every request. A whole run is all that an agent with nothing to change
asks for, on a new connection: the plugin listings, the catalog, the metadata of each served file, and a report.
"""

import http.client
import itertools
import json
import random
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from conformance.https import CATALOG_HEADERS, Reply, catalog_form, enrol, escape_twice

Json = dict[str, Any]
PARSE_EVERY = 25  # Parsing every catalog would take CPU from the server; the rest get a cheaper check.


def usage_of(total: int) -> Json:
    free = random.randrange(total // 10, total)
    return {
        "available_bytes": free,
        "available": f"{free / 2**30:.2f} GiB",
        "used_bytes": total - free,
        "used": f"{(total - free) / 2**30:.2f} GiB",
        "capacity": f"{1 - free / total:.2%}",
    }


def volatile_facts(facts: Json) -> Json:
    """The facts that differ between any two runs. Legacy names appear only if the node sends them."""
    seconds = random.randrange(200_000, 9_000_000)
    uptime = {
        "seconds": seconds,
        "hours": seconds // 3600,
        "days": seconds // 86400,
        "uptime": f"{seconds // 86400} days",
    }
    memory = facts.get("memory", {})
    usage = usage_of(memory.get("system", {}).get("total_bytes", 2**33))
    mounts = {
        path: mount | usage_of(mount.get("size_bytes") or 2**30) for path, mount in facts.get("mountpoints", {}).items()
    }
    legacy = {
        "uptime": uptime["uptime"],
        "uptime_seconds": seconds,
        "uptime_hours": uptime["hours"],
        "uptime_days": uptime["days"],
        "memoryfree": usage["available"],
        "memoryfree_mb": usage["available_bytes"] / 2**20,
    }
    return {
        "system_uptime": uptime,
        "memory": memory | {"system": memory.get("system", {}) | usage},
        "load_averages": {span: round(random.uniform(0, 4), 2) for span in ("1m", "5m", "15m")},
        **{name: value for name, value in (legacy | {"mountpoints": mounts}).items() if name in facts},
    }


def served_files(catalog: Json, environment: str) -> Iterator[str]:
    """The path of each metadata request that applying the catalog makes."""
    for resource in catalog["resources"]:
        given = resource.get("parameters", {})
        source = given.get("source")
        source = source[-1] if isinstance(source, list) and source else source
        if resource["type"] == "File" and isinstance(source, str) and source.startswith("puppet:///"):
            route, more = ("file_metadatas", "&recurse=true") if given.get("recurse") else ("file_metadata", "")
            yield (
                f"/puppet/v3/{route}/{quote(source.removeprefix('puppet:///'))}?environment={environment}"
                f"&links=manage&checksum_type=sha256&source_permissions=ignore{more}"
            )


def unchanged_report(catalog: Json) -> bytes:
    """A report of format 12, with @TIME@ and @UUID@ to fill in."""
    statuses = {}
    for resource in catalog["resources"]:
        if resource["type"] not in ("Class", "Stage", "Node") and "::" not in resource["type"]:
            name = f"{resource['type']}[{resource['title']}]"
            statuses[name] = {
                "title": resource["title"],
                "file": resource.get("file"),
                "line": resource.get("line"),
                "resource": name,
                "resource_type": resource["type"],
                "provider_used": "posix",
                "containment_path": ["Stage[main]", "Main", name],
                "evaluation_time": 0.000412,
                "tags": resource["tags"],
                "time": "@TIME@",
                "failed": False,
                "failed_to_restart": False,
                "changed": False,
                "out_of_sync": False,
                "skipped": False,
                "change_count": 0,
                "out_of_sync_count": 0,
                "events": [],
                "corrective_change": False,
            }
    figures: dict[str, dict[str, float]] = {
        "resources": {"total": len(statuses), "changed": 0, "failed": 0},
        "time": {"config_retrieval": 1.5, "total": 9.5},
        "changes": {"total": 0},
        "events": {"total": 0, "failure": 0, "success": 0},
    }
    return json.dumps(
        {
            "host": catalog["name"],
            "time": "@TIME@",
            "configuration_version": catalog["version"],
            "transaction_uuid": "@UUID@",
            "report_format": 12,
            "puppet_version": "7.23.0",
            "status": "unchanged",
            "transaction_completed": True,
            "noop": False,
            "noop_pending": False,
            "environment": catalog["environment"],
            "corrective_change": False,
            "server_used": "puppet:8140",
            "catalog_uuid": catalog["catalog_uuid"],
            "cached_catalog_status": "not_used",
            "resource_statuses": statuses,
            "logs": [
                {
                    "level": "notice",
                    "message": "Applied catalog in 8.00 seconds",
                    "source": "Puppet",
                    "tags": ["notice"],
                    "time": "@TIME@",
                    "file": None,
                    "line": None,
                }
            ],
            "metrics": {
                group: {"name": group, "label": group.title(), "values": [[k, k.title(), v] for k, v in values.items()]}
                for group, values in figures.items()
            },
        },
        separators=(",", ":"),
    ).encode()


class Node:
    """A node that is known by its file of facts, CERTNAME.json."""

    def __init__(self, path: Path, url: str, ssldir: Path, environment: str) -> None:
        self.name = path.stem
        self.environment = environment
        self.files: list[str] = []
        self.report: bytes | None = None
        self.client = enrol(url, ssldir, self.name)
        document = json.loads(path.read_text())
        self.facts = {"clientcert": self.name} | document.get("values", document)
        volatile = volatile_facts(self.facts)
        stable = {name: value for name, value in self.facts.items() if name not in volatile}
        # The stable facts are escaped once; each request appends the volatile ones and closes the braces.
        self.head = escape_twice(json.dumps({"name": self.name, "values": stable}, separators=(",", ":"))[:-2] + ",")
        self.named = re.compile(rb'"name": ?"%s"' % re.escape(self.name.encode()))
        self.turns = itertools.count()

    def fetch(self, whole_run: bool = False) -> tuple[float, str | None]:
        """Returns the seconds that one catalog took, and what was wrong with it or None."""
        now = datetime.now(UTC).isoformat()
        tail = json.dumps(volatile_facts(self.facts), separators=(",", ":"))[1:] + f',"timestamp":"{now}"}}'
        body = catalog_form(self.head + escape_twice(tail), self.environment).encode()
        start = time.perf_counter()
        try:
            if whole_run:
                self.list_plugins()
            reply = self.client.request(
                "POST", f"/puppet/v3/catalog/{self.name}?environment={self.environment}", body, CATALOG_HEADERS
            )
            fault = self.fault(reply)
            if whole_run and not fault:
                self.finish_run(reply, now)
            return time.perf_counter() - start, fault
        except (OSError, EOFError, ValueError, http.client.HTTPException) as error:
            return 0, f"{self.name}: {error!r}"

    def ask(self, method: str, path: str, body: bytes | None = None, allowed: Sequence[int] = (200,)) -> None:
        reply = self.client.request(method, path, body, CATALOG_HEADERS | {"Content-Type": "application/json"})
        if reply.status not in allowed:
            raise ValueError(f"{method} {path}: {reply.status} {reply.body[:200]!r}")

    def list_plugins(self) -> None:
        for mount, recurse in ("plugins", "false"), ("pluginfacts", "true"), ("plugins", "true"):
            self.ask(
                "GET",
                f"/puppet/v3/file_metadatas/{mount}?environment={self.environment}&recurse={recurse}&max_files=-1"
                "&links=follow&checksum_type=sha256&source_permissions=ignore&ignore=.svn&ignore=CVS&ignore=.git&ignore=.hg",
            )

    def finish_run(self, reply: Reply, now: str) -> None:
        if self.report is None:
            catalog = json.loads(reply.body)
            self.files, self.report = list(served_files(catalog, self.environment)), unchanged_report(catalog)
        for path in self.files:
            self.ask("GET", path, allowed=(200, 404))
        report = self.report.replace(b"@TIME@", now.encode()).replace(b"@UUID@", str(uuid.uuid4()).encode())
        self.ask("PUT", f"/puppet/v3/report/{self.name}?environment={self.environment}", report)
        self.client.close()

    def fault(self, reply: Reply) -> str | None:
        good = reply.status == 200 and self.named.search(reply.body) and b'"resources"' in reply.body
        if good and next(self.turns) % PARSE_EVERY == 0:
            catalog = json.loads(reply.body)
            good = (catalog.get("name"), catalog.get("environment")) == (self.name, self.environment) and catalog.get(
                "resources"
            )
        return (
            None
            if good
            else f"{self.name}: not its catalog: {reply.status} {reply.body[:300].decode(errors='replace')}"
        )


def measure(nodes: Sequence[Node], clients: int, requests: int, whole_run: bool = False) -> Json:
    start, cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(clients) as pool:
        results = list(pool.map(lambda node: node.fetch(whole_run), itertools.islice(itertools.cycle(nodes), requests)))
    seconds = time.perf_counter() - start
    times = sorted(took for took, fault in results if not fault)
    faults = [fault for _, fault in results if fault]

    def percentile(share: float) -> float | None:
        return round(times[min(int(len(times) * share), len(times) - 1)] * 1000, 1) if times else None

    return {
        "nodes": len(nodes),
        "clients": clients,
        "requests": requests,
        "seconds": round(seconds, 2),
        "runs_per_second" if whole_run else "catalogs_per_second": round(len(times) / seconds, 2),
        "p50_ms": percentile(0.5),
        "p99_ms": percentile(0.99),
        "errors": len(faults),
        "first_error": faults[0] if faults else None,
        "load_cpu_seconds": round(time.process_time() - cpu, 2),
    }
