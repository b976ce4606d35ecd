"""PYTHONPATH=tests python benchmarks/waiting.py [--agents N]

Holds N agents' requests for orders open at one server, each on a connection of its own with its own certificate. Prints
JSON: the memory that they cost the server, and how long after `POST /bunraku/v1/jobs` a real daemon begins its run.
Exits with 1 if 5,000 would cost 250 MB, if the server drops one, or if a start takes a second.
"""

import argparse
import asyncio
import json
import resource
import ssl
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bunraku_ca.keys import new_key
from bunraku_ca.signer import Grant, to_pem
from bunraku_server.data.folder import DataDir
from bunraku_server.settings import DataSettings
from processes import cpu_seconds, pss_bytes
from support.daemons import Node, daemons
from support.server import Server, key_pem, running_server

_STARTS = 9
_CONNECTING_AT_ONCE = 50
_MOST_MB_AN_AGENT = 250 / 5000
_MOST_SECONDS_TO_START = 1
# A daemon's key, unless it is told otherwise. It costs the server more than a P-256 one.
_KEY_BITS = 4096
_HEADERS = "Host: puppet\r\nAccept: application/json\r\nAccept-Encoding: gzip\r\nUser-Agent: bunraku\r\n"


def identities(server: Server, count: int) -> dict[str, Path]:
    files = {}
    key = new_key(_KEY_BITS)
    with DataDir(DataSettings(data_dir=server.data_dir)) as data:
        for name in (f"node{number}.example.test" for number in range(count)):
            certificate = data.authority.generate(Grant(name, key.public_key()))
            files[name] = server.scratch / f"{name}.pem"
            files[name].write_bytes(key_pem(key) + to_pem(certificate).encode())
    return files


async def keep_waiting(server: Server, name: str, identity: Path, turn: asyncio.Semaphore, ready: list[str]) -> None:
    request = f"GET /bunraku/v1/orders/{name}?wait=true HTTP/1.1\r\n{_HEADERS}\r\n".encode()
    async with turn:
        context = ssl.create_default_context(cafile=server.ssl / "certs/ca.pem")
        context.load_cert_chain(identity)
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port, ssl=context, server_hostname="puppet")
    ready.append(name)
    while True:
        writer.write(request)
        assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 204")


def seconds_to_start(server: Server, node: Node) -> float:
    asked = time.monotonic()
    job = server.admin.post("/bunraku/v1/jobs", json={"nodes": [node.name]}).raise_for_status().json()["id"]
    while job not in node.log:
        time.sleep(0.005)
    seconds = time.monotonic() - asked
    while server.admin.get(f"/bunraku/v1/jobs/{job}").json()["state"] != "finished":
        time.sleep(0.13)
    return seconds


async def measure(server: Server, node: Node, files: dict[str, Path]) -> dict[str, float]:
    pid = server.process.pid
    before = pss_bytes(pid)
    turn = asyncio.Semaphore(_CONNECTING_AT_ONCE)
    ready: list[str] = []
    waiting = [asyncio.create_task(keep_waiting(server, name, file, turn, ready)) for name, file in files.items()]
    while len(ready) < len(files) and not any(each.done() for each in waiting):
        await asyncio.sleep(0.5)
    # Long enough for each to be answered, and to ask again.
    cpu, began = cpu_seconds(pid), time.monotonic()
    await asyncio.sleep(55)
    share = (cpu_seconds(pid) - cpu) / (time.monotonic() - began)
    starts = [await asyncio.to_thread(seconds_to_start, server, node) for _ in range(_STARTS)]
    return {
        "waiting_agents": sum(not each.done() for each in waiting),
        "more_pss_mb": round((pss_bytes(pid) - before) / 2**20),
        "share_of_a_core": round(share, 3),
        "median_seconds_to_start": round(statistics.median(starts), 2),
        "longest_seconds_to_start": round(max(starts), 2),
    }


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--agents", type=int, default=5000)
    count = parser.parse_args().agents
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as scratch, running_server(Path(scratch, "data")) as server:
        files = identities(server, count)
        with daemons(node := Node(Path(scratch), "real.example.test", server)):
            figures = asyncio.run(measure(server, node, files))
    print(json.dumps(figures, indent=2))
    return int(
        figures["waiting_agents"] < count
        or figures["more_pss_mb"] >= count * _MOST_MB_AN_AGENT
        or figures["longest_seconds_to_start"] >= _MOST_SECONDS_TO_START
    )


if __name__ == "__main__":
    sys.exit(main())
