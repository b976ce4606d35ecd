"""isolated python compare_server.py [--stock] [--site DIR] [--basemodulepath DIRS] [--environment E]
           [--clients N] [--requests N] [--warmup N] [--whole-runs N] [--data-dir DIR] [SERVER FLAG...]

Measures `bunraku server` (--stock: Puppet Server) on a site: DIR/environments and DIR/facts/CERTNAME.json,
by default the conformance site over the modules of `forge-modules` (run that once first, outside `isolated`).
An untimed first start makes the CA and enrols the nodes, and compiles nothing; a --data-dir that has
been through it skips it. The second start is timed from launch to the first catalog. Then come the
warm-up and the measured load; then, with --whole-runs, a round of whole agent runs to warm up and N
measured ones.
CPU and memory (PSS) are those of the server's whole process tree.
Other flags, such as --workers or --no-catalog-cache, go to the server. Prints JSON.
"""

import argparse
import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import load
from conformance.https import enrol, is_running
from conformance.site.recordings import SITE
from conformance.tools import forge_modules, is_isolated, stop
from processes import cpu_seconds, pss_bytes
from support import BUNRAKU

URL = "https://puppet:8140"


@contextlib.contextmanager
def running(command: list[str | Path], ssldir: Path, log: Path) -> Iterator[int]:
    with open(log, "a") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 900
        while not ready(ssldir):
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit("the server did not start\n" + log.read_text()[-2000:])
            time.sleep(0.05)
        yield server.pid
    finally:
        stop(server)


def ready(ssldir: Path) -> bool:
    try:
        socket.create_connection(("127.0.0.1", 8140)).close()  # Polling must not slow the start: try TCP first.
    except OSError:
        return False
    return is_running(URL, ssldir)


def bench(args: argparse.Namespace, server_flags: list[str], scratch: Path) -> load.Json:
    data, facts = args.data_dir or scratch / "data", sorted(args.site.glob("facts/*.json"))
    if not facts:
        sys.exit(f"no facts/CERTNAME.json in {args.site}")
    ssldir = data / "ssl"
    if args.basemodulepath is None:
        args.basemodulepath = forge_modules()
    command: list[str | Path] = [BUNRAKU, "server"]
    if args.stock:
        command = [sys.executable, Path(__file__).with_name("stock_server.py")]
    command += [
        "--data-dir",
        data,
        "--environmentpath",
        args.site / "environments",
        "--basemodulepath",
        args.basemodulepath,
        "--certname",
        "puppet",
        "--bind",
        "127.0.0.1",
        "--port",
        "8140",
        "--autosign",
        "true",
        "--puppet-version",
        "7",
        *server_flags,
    ]

    if not all((ssldir / f"nodes/{path.stem}.pem").exists() for path in facts):
        with running(command, ssldir, scratch / "server.log"):
            for path in facts:
                enrol(URL, ssldir, path.stem)
    nodes = [load.Node(path, URL, ssldir, args.environment) for path in facts]

    launch = time.monotonic()
    with running(command, ssldir, scratch / "server.log") as pid:
        until_ready = time.monotonic() - launch
        _, fault = nodes[0].fetch()
        if fault:
            sys.exit(fault)
        until_catalog = time.monotonic() - launch
        warmup = load.measure(nodes, args.clients, args.warmup)
        cpu = cpu_seconds(pid)
        result = load.measure(nodes, args.clients, args.requests)
        figures = {
            "server": "stock" if args.stock else "bunraku",
            "server_flags": server_flags,
            "seconds_to_ready": round(until_ready, 2),
            "seconds_to_first_catalog": round(until_catalog, 2),
            "warmup": args.warmup,
            "warmup_seconds": warmup["seconds"],
            "warmup_errors": warmup["errors"],
            **result,
            "server_cpu_seconds_per_catalog": round((cpu_seconds(pid) - cpu) / args.requests, 4),
            "server_pss_mb": round(pss_bytes(pid) / 2**20),
            "host_cores": os.cpu_count(),
            "host_load": round(os.getloadavg()[0], 1),
        }
        if args.whole_runs:
            load.measure(nodes, args.clients, len(nodes), whole_run=True)
            cpu = cpu_seconds(pid)
            runs = load.measure(nodes, args.clients, args.whole_runs, whole_run=True)
            figures["errors"] += runs["errors"]
            figures["whole_run"] = runs | {"server_cpu_seconds": round((cpu_seconds(pid) - cpu) / args.whole_runs, 4)}
        return figures


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--stock", action="store_true")
    parser.add_argument("--site", type=Path, default=SITE)
    parser.add_argument("--basemodulepath")
    parser.add_argument("--environment", default="production")
    parser.add_argument("--clients", type=int, default=4)
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--warmup", type=int, default=200)
    parser.add_argument("--whole-runs", type=int, default=0)
    parser.add_argument("--data-dir", type=Path)
    args, server_flags = parser.parse_known_args()
    if not is_isolated():
        sys.exit("run it inside isolated")
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        os.chmod(scratch, 0o755)
        result = bench(args, server_flags, Path(scratch))
    print(json.dumps(result, indent=2))
    return 1 if result["errors"] or result["warmup_errors"] else 0


if __name__ == "__main__":
    sys.exit(main())
