"""Measures the server, `compile` and `apply` on the generated site. Run it with nothing else running."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from generate import certname, facts, write_site
from measuring import apply_cost, compile_cost, seconds_of, server_megabytes
from support.server import post_catalog, running_server

NODES = 24


def fetch(clients: list[httpx.Client], turn: int) -> httpx.Response:
    """Uptime and free memory differ in every request, as a real node's do."""
    number = turn % len(clients)
    reply: httpx.Response = post_catalog(clients[number], certname(number), facts(number, uptime=turn))
    return reply.raise_for_status()


def measure_server(site: Path, workers: int, requests: int, *flags: str) -> dict[str, str]:
    words = "--environmentpath", site / "environments", "--workers", workers, "--cache-dir", site / "cache", *flags
    with running_server(site / "data", *words) as server:
        for number in range(NODES):
            server.identity(certname(number))
    launch = time.perf_counter()
    with running_server(site / "data", *words) as server, ThreadPoolExecutor(workers) as pool:
        resources = len(fetch([server.enrol(certname(0))], 0).json()["resources"])
        until_first = time.perf_counter() - launch
        clients = [server.enrol(certname(number)) for number in range(NODES)]

        def load(turns: range) -> None:
            list(pool.map(lambda turn: fetch(clients, turn).status_code, turns))

        load(range(4 * NODES))
        rate = requests / seconds_of(lambda: load(range(4 * NODES, 4 * NODES + requests)))
        reused = server.metric("bunraku_catalogs_total", outcome="reused")
        return {
            "catalogs a second": f"{rate:.1f}, of {resources} resources ({reused:.0f} reused)",
            "launch to first catalog": f"{until_first:.1f} s",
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
