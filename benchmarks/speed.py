"""Measures the server, `compile` and `apply` on the generated site. Run it with nothing else running."""

import argparse
import tempfile
import time
from pathlib import Path

import load
from generate import certname, write_site
from measuring import apply_cost, compile_cost, server_megabytes
from processes import cpu_seconds
from support.server import Server, running_server

NODES = 24


def nodes_of(site: Path, server: Server) -> list[load.Node]:
    return [load.Node(path, server.url, server.ssl, "production") for path in sorted(site.glob("facts/*.json"))]


def whole_runs(nodes: list[load.Node], clients: int, count: int) -> float:
    """How many a second. Uptime, load, memory and disk use differ in each."""
    result = load.measure(nodes, clients, count, whole_run=True)
    if result["errors"]:
        raise SystemExit(result["first_error"])
    return float(result["runs_per_second"])


def measure_server(site: Path, workers: int, requests: int, *flags: str) -> dict[str, str]:
    words = "--environmentpath", site / "environments", "--workers", workers, "--cache-dir", site / "cache", *flags
    with running_server(site / "data", *words) as server:
        nodes_of(site, server)  # They enrol.
    launch = time.perf_counter()
    with running_server(site / "data", *words) as server:
        nodes = nodes_of(site, server)
        whole_runs(nodes, 1, 1)
        until_first = time.perf_counter() - launch
        whole_runs(nodes, workers, 4 * NODES)
        before = cpu_seconds(server.process.pid), server.metric("bunraku_catalogs_total", outcome="reused")
        rate = whole_runs(nodes, workers, requests)
        seconds = cpu_seconds(server.process.pid) - before[0]
        reused = server.metric("bunraku_catalogs_total", outcome="reused") - before[1]
        return {
            "whole runs a second": f"{rate:.1f} ({reused:.0f} of {requests} catalogs reused)",
            "processor time for a run": f"{seconds / requests * 1000:.0f} ms",
            "launch to the end of the first run": f"{until_first:.1f} s",
            "memory (PSS)": f"{server_megabytes(server):.0f} MB",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2, help="and as many clients")
    parser.add_argument("--requests", type=int, default=240)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = write_site(Path(scratch), NODES)
        for mode, flags in (("no reuse", ["--no-catalog-cache"]), ("reuse", [])):
            for measure, figure in measure_server(site, arguments.workers, arguments.requests, *flags).items():
                print(f"Server, {mode}: {measure}: {figure}", flush=True)
        cost = compile_cost(site, certname(0), "--facts", site / f"facts/{certname(0)}.json")
        print(f"compile, one node: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB")
        cost = apply_cost(site / "host", 1000)
        print(f"apply, 1,000 resources and no change: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
