"""Loads a generated fleet into `bunraku server` or PuppetDB, and prints measurements as JSON. Run it inside `isolated`.

The clock runs until queries show every node. The second round is the next Puppet run of each.
Disk is the data folder after both rounds; write-ahead logs are counted apart, and an outside database not at all.
Memory is the PSS of the server and its descendants (PostgreSQL too, with --stock) after the queries.
Stock PuppetDB gets a 1 GiB heap and the JVM's defaults, unless PUPPETDB_JAVA_ARGS says otherwise.
"""

import argparse
import contextlib
import json
import os
import shlex
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from conformance.query.store import Request, StoreClient, empty_store
from conformance.tools import is_isolated
from fleet import Json, certname, facts, requests
from processes import pss_bytes

START = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=2)


def ingest(connect: Callable[[], StoreClient], nodes: int, turn: int, senders: int) -> float:
    """Submits a round; returns nodes a second. The requests are made before the clock starts."""
    stamp = (START + timedelta(minutes=30 * turn)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    fleet = [requests(n, turn, stamp) for n in range(nodes)]

    def send(share: list[list[Request]]) -> None:
        client = connect()
        for node in share:
            for request in node:
                client.answer(request)

    began, client = time.monotonic(), connect()
    with ThreadPoolExecutor(senders) as pool:
        list(pool.map(send, [fleet[i::senders] for i in range(senders)]))
    for entity in ("factsets", "catalogs", "reports"):
        while client.query(f'{entity}[count()] {{ producer_timestamp = "{stamp}" }}')[0]["count"] != nodes:
            if time.monotonic() - began > 120 + 3 * nodes:
                raise OSError(f"the {entity} never all became visible")
            time.sleep(min(0.5, (time.monotonic() - began) / 50))
    return round(nodes / (time.monotonic() - began), 2)


def queries(nodes: int) -> dict[str, tuple[str, Json, int]]:
    """Name: path, request body and the number of rows that is right."""

    def count(test: Callable[[int], bool]) -> int:
        return sum(map(test, range(nodes)))

    one = certname(nodes // 2)
    debian_web = 'facts.os.family = "Debian" and facts.role = "web"'
    return {
        "all_nodes": ("/nodes", {}, nodes),
        "facts_of_a_node": ("/facts", {"query": ["=", "certname", one]}, len(facts(0, 0))),
        "one_fact_of_all_nodes": ("/facts/os", {}, nodes),
        "inventory_by_dotted_facts": (
            "",
            {"query": f"inventory[certname, facts.networking.ip] {{ {debian_web} }}"},
            count(lambda n: n % 3 < 2 and n % 5 == 0),
        ),
        "fact_contents_by_path": (
            "/fact-contents",
            {"query": ["=", "path", ["networking", "interfaces", "eth1", "ip"]]},
            nodes,
        ),
        "collector": (
            "/resources",
            {"query": ["and", ["=", "type", "Sshkey"], ["=", "exported", True], ["not", ["=", "certname", one]]]},
            nodes - 1,
        ),
        "collector_by_parameter": (
            "/resources",
            {
                "query": [
                    "and",
                    ["=", "type", "Prometheus::Scrape_job"],
                    ["=", "exported", True],
                    ["=", ["parameter", "job_name"], "db"],
                ]
            },
            count(lambda n: n % 5 == 1),
        ),
        "nodes_with_a_class": (
            "",
            {"query": 'nodes[certname] { resources { type = "Class" and title = "Web3" } }'},
            count(lambda n: n % 5 == 0),
        ),
        "resources_counted_by_type": ("", {"query": "resources[type, count()] { group by type }"}, 9),
        "catalog_of_a_node": ("/catalogs", {"query": ["=", "certname", one]}, 1),
        "page_of_reports": (
            "/reports",
            {"order_by": [{"field": "end_time", "order": "desc"}], "limit": 25, "include_total": True},
            min(25, 2 * nodes),
        ),
        "latest_event_counts": (
            "/event-counts",
            {"query": ["=", "latest_report?", True], "summarize_by": "certname"},
            count(lambda n: n % 25 == 0 or n % 5 == 1),
        ),
    }


def latency(client: StoreClient, name: str, path: str, body: Json, rows: int, repeats: int) -> float:
    """The median in milliseconds, after three runs to warm up."""
    times = []
    for _ in range(3 + repeats):
        began = time.perf_counter()
        status, _, text = client.send(Request("POST", f"/pdb/query/v4{path}", json.dumps(body).encode()))
        times.append(time.perf_counter() - began)
        if status != 200 or len(json.loads(text)) != rows:
            raise OSError(f"{name} should give {rows} rows, but gave status {status}: {text[:200]!r}")
    return round(1000 * statistics.median(times[3:]), 1)


def disk(data: Path) -> dict[str, int]:
    sizes = {"disk_bytes": 0, "write_ahead_log_bytes": 0}
    for file in data.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            if file.relative_to(data).parts[0] not in ("log", "ssl"):
                sizes[
                    "write_ahead_log_bytes" if "pg_wal" in file.parts or file.name.endswith("-wal") else "disk_bytes"
                ] += 512 * file.lstat().st_blocks
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stock", action="store_true", help="measure stock PuppetDB")
    parser.add_argument("--nodes", type=int, default=500)
    parser.add_argument("--senders", type=int, default=4, help="connections that submit at once")
    parser.add_argument("--repeats", type=int, default=11, help="timed runs of each query")
    parser.add_argument(
        "--server-args", type=shlex.split, default=[], help="more flags for bunraku, as --server-args='--workers 2'"
    )
    args = parser.parse_args()
    if not is_isolated():
        sys.exit("run it inside isolated")
    os.environ.setdefault("PUPPETDB_JAVA_ARGS", "-Xmx1g")

    with empty_store(args.stock, args.server_args) as server:
        result = {"server": "stock" if args.stock else "bunraku", "nodes": args.nodes}
        result["empty_disk_bytes"] = disk(server.data_dir)["disk_bytes"]
        result["ingest_nodes_per_second"] = ingest(server.connect, args.nodes, 0, args.senders)
        result["resubmit_nodes_per_second"] = ingest(server.connect, args.nodes, 1, args.senders)
        client = server.connect()
        result["query_median_ms"] = {
            name: latency(client, name, *query, args.repeats) for name, query in queries(args.nodes).items()
        }
        result |= {**disk(server.data_dir), "pss_bytes": pss_bytes(server.pid)}
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
