"""What the console's pages take for a large fleet, and what they cost its agents. Usage: console.py [DATABASE_URL]"""

import contextlib
import json
import statistics
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import httpx
from sqlalchemy import String, cast, insert, literal, select, true, update

import load
from bunraku_pdb.tables import fact_paths, fact_values, nodes, report_bodies, reports
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.jobs.model import JobRequest
from bunraku_server.fleet.jobs.operations import stop_job
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.settings import DataSettings, ServerSettings
from generate import certname, write_site
from large_fleet import NODES, analyze, name_of, sign, store_runs
from speed import nodes_of, whole_runs
from support import PROJECT
from support.console import running_console

RUNS = 48  # a day's
AGENTS = 8
LIMIT_MS = 300
TRIES = 9
FACTS = PROJECT / "tests/conformance/site/facts/app01.ams.example.test.json"


def store_facts(data: DataDir) -> None:
    """Each node has a real node's facts, with an address of its own."""
    data.pdb.store_facts(name_of(1), "production", json.loads(FACTS.read_text()), datetime.now(UTC))
    first = fact_values.alias()
    copies = select(nodes.c.id, first.c.path_id, first.c.value).join_from(nodes, first, true())
    address = select(fact_paths.c.id).where(fact_paths.c.path == '["networking","ip"]').scalar_subquery()
    own = literal('"10.0.') + cast(fact_values.c.node_id, String) + '"'
    with data.engine.begin() as connection:
        others = copies.where(first.c.node_id == 1, nodes.c.id > 1).order_by(nodes.c.id)
        connection.execute(insert(fact_values).from_select(fact_values.c.keys(), others))
        connection.execute(update(fact_values).where(fact_values.c.path_id == address).values(value=own))


def fill(data: DataDir) -> str:
    """Gives the id of a job that is for every node."""
    sign(data)
    store_runs(data, RUNS)
    store_facts(data)
    names, nothing = [name_of(node) for node in range(1, NODES + 1)], literal(zlib.compress(b"[]"))
    with data.engine.begin() as connection:
        bodies = select(reports.c.id, nothing.label("logs"), nothing.label("metrics"))
        connection.execute(insert(report_bodies).from_select(["report_id", "logs", "metrics"], bodies))
        job = JobRecords(data.engine).create(connection, JobRequest(nodes=names), names)
    AuditLog(data).record(actor := Actor("benchmark", "command"), "run", names)
    stop_job(data, actor, job)
    analyze(data)
    return job


def pages(job: str) -> list[str]:
    real = f"/nodes/{certname(0)}"
    return [
        *"/ /nodes /nodes?health=failed&sort=-last_run /nodes?q=node99 /nodes?fact=os.family=Debian&page=100".split(),
        "/nodes?columns=os.name,networking.ip,processors.count&sort=facts.networking.ip",
        *(f"/nodes/{name_of(1)}{tab}" for tab in ("", "/facts", "/classification")),
        *(f"{real}{tab}" for tab in ("/catalog", "/resource?ref=Stage[main]")),
        *f"/failures /drift /reports /reports?outcome=failed /reports?outcome=changed /reports/{RUNS - 1}-1".split(),
        *"/facts /facts?q=release /facts/os /facts/os.name /facts/networking.ip /query?q=nodes{}".split(),
        *f"/deploys /rollouts /jobs /jobs/{job} /certificates /certificates/{name_of(1)} /tokens /audit".split(),
    ]


def milliseconds(client: httpx.Client, url: str) -> float:
    start = time.perf_counter()
    client.get(url).raise_for_status()
    return 1000 * (time.perf_counter() - start)


@contextlib.contextmanager
def browsing(client: httpx.Client, urls: list[str]) -> Iterator[None]:
    """Without a pause, so that the console is always at work."""
    is_done = threading.Event()

    def browse() -> None:
        while not is_done.is_set():
            for url in urls:
                client.get(url).raise_for_status()

    (thread := threading.Thread(target=browse)).start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


def compare_runs(agents: list[load.Node], client: httpx.Client) -> None:
    alone, beside = [], []
    for _ in range(5):
        alone.append(whole_runs(agents, 2, 80))
        with browsing(client, ["/", "/nodes", "/failures"]):
            beside.append(whole_runs(agents, 2, 80))
    print(f"Whole runs a second: {statistics.median(alone):.1f} alone, {statistics.median(beside):.1f} beside pages")


def main() -> int:
    url = sys.argv[1] if sys.argv[1:] else None
    with tempfile.TemporaryDirectory() as scratch:
        site = write_site(Path(scratch), AGENTS)
        settings = DataSettings(data_dir=site / "data", database_url=url)
        with DataDir(settings, server=ServerSettings(certname="puppet")) as data:
            job = fill(data)
        flags = ["--environmentpath", site / "environments", *(["--database-url", url] if url else [])]
        with running_console(site / "data", *flags) as server:
            agents, client = nodes_of(site, server), server.signed_in()
            whole_runs(agents, 2, 4 * AGENTS)
            print(f"{'Milliseconds':80} {'first':>6} {'median':>6}")
            medians = []
            for page in [*pages(job), "/nodes.csv"]:
                first, *later = (milliseconds(client, page) for _ in range(1 + TRIES))
                medians.append(statistics.median(later))
                print(f"{page:80} {first:6.0f} {medians[-1]:6.0f}", flush=True)
            compare_runs(agents, client)
    return int(max(medians[:-1]) > LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())
