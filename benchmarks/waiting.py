"""PYTHONPATH=tests python benchmarks/waiting.py [--agents N]

Holds N agents' requests for orders open at one server, each on a connection of its own with its own certificate. Prints
JSON: the memory that they cost the server, and how long after `POST /bunraku/v1/jobs` a real daemon begins its run.
"""

import argparse
import asyncio
import json
import resource
import ssl
import statistics
import tempfile
import time
from pathlib import Path

from bunraku_ca.signer import to_pem
from bunraku_server.data.folder import DataDir
from bunraku_server.settings import DataSettings
from processes import cpu_seconds, pss_bytes
from support.daemons import Node, daemons
from support.server import Server, key_pem, make_csr, node_key, running_server

_STARTS = 9
_CONNECTING_AT_ONCE = 50


def identities(server: Server, count: int) -> dict[str, Path]:
    files = {}
    with DataDir(DataSettings(data_dir=server.data_dir)) as data:
        for name in (f"node{number}.example.test" for number in range(count)):
            server.anonymous.put(f"/puppet-ca/v1/certificate_request/{name}", content=make_csr(name)).raise_for_status()
            certificate = data.authority.certificate(name)
            assert certificate
            files[name] = server.scratch / f"{name}.pem"
            files[name].write_bytes(key_pem(node_key()) + to_pem(certificate).encode())
    return files


async def keep_waiting(server: Server, name: str, identity: Path, turn: asyncio.Semaphore, ready: list[str]) -> None:
    request = f"GET /bunraku/v1/orders/{name}?wait=true HTTP/1.1\r\nHost: puppet\r\n\r\n".encode()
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


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--agents", type=int, default=5000)
    count = parser.parse_args().agents
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as scratch, running_server(Path(scratch, "data")) as server:
        files = identities(server, count)
        with daemons(node := Node(Path(scratch), "real.example.test", server)):
            print(json.dumps(asyncio.run(measure(server, node, files)), indent=2))


if __name__ == "__main__":
    main()
