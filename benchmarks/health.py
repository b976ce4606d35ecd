"""What the health queries cost for a large fleet. Usage: health.py [DATABASE_URL]

The rows are written straight to the tables, as storing so many runs would take an hour.
"""

import gc
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from sqlalchemy import Table, insert, text

from bunraku_ca.signer import to_pem
from bunraku_ca.tables import certificates
from bunraku_catalog.wire import Json
from bunraku_pdb.jsontext import dumps
from bunraku_pdb.tables import catalogs, events, factsets, nodes, reports
from bunraku_pdb.times import now
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.health.failures import FailureSearch, failures
from bunraku_server.fleet.health.survey import count_by_health
from bunraku_server.fleet.nodes import NodeSearch, statuses
from bunraku_server.settings import DataSettings, ServerSettings
from support.server import make_csr

NODES = 10_000
RUNS = 12
INTERVAL = 30 * 60_000
# One node in this many has failed in its last few runs.
FAILING, FAILED_RUNS = 10, 4


def name_of(node: int) -> str:
    return f"node{node}.example.com"


def sign(data: DataDir) -> None:
    """One certificate stands for all of them."""
    data.authority.submit("sample", make_csr("sample"))
    common = {"pem": to_pem(data.authority.sign("sample")), "issued": 0, "expires": 2**32, "latest": True}
    rows = [common | {"serial": f"f{node:08x}", "name": name_of(node)} for node in range(1, NODES + 1)]
    with data.engine.begin() as connection:
        connection.execute(insert(certificates), rows)


def stored_rows() -> Iterator[tuple[Table, list[dict[str, Json]]]]:
    present, ids = now(), range(1, NODES + 1)
    sent = {"environment": "production", "producer_timestamp": present, "receive_time": present, "hash": ""}
    heard = {"expires_facts": True, "last_heard": present, "run_interval": INTERVAL}
    last = (RUNS - 1) * NODES
    yield nodes, [heard | {"id": node, "certname": name_of(node), "latest_report_id": last + node} for node in ids]
    yield factsets, [sent | {"node_id": node} for node in ids]
    yield catalogs, [sent | {"node_id": node, "exports_digest": "", "version": "1"} for node in ids]
    for run in range(RUNS):
        moment = present - (RUNS - 1 - run) * INTERVAL
        failing = ids[::FAILING] if run >= RUNS - FAILED_RUNS else range(0)
        report = sent | dict.fromkeys(("start_time", "end_time", "producer_timestamp"), moment)
        report |= {"type": "agent", "puppet_version": "8.11.0", "report_format": 12, "configuration_version": "1"}
        runs = [report | {"id": run * NODES + node, "node_id": node, "hash": f"{run}-{node}"} for node in ids]
        yield reports, [each | {"status": "failed" if each["node_id"] in failing else "unchanged"} for each in runs]
        event = {"position": 0, "status": "failure", "timestamp": moment, "old_value": "null", "new_value": "null"}
        event |= {"resource_type": "Package", "resource_title": "nginx"}
        if failing:
            yield events, [event | {"report_id": run * NODES + node, "message": name_of(node)} for node in failing]


def measure(label: str, query: Callable[[], object]) -> None:
    """The best of fifteen, with the answer as JSON. PostgreSQL's own work is only in the time that passes."""
    costs: list[tuple[float, float]] = []
    for _ in range(15):
        processor, wall = time.process_time(), time.perf_counter()
        dumps(query())
        costs.append((time.process_time() - processor, time.perf_counter() - wall))
    processor, wall = (1000 * min(column) for column in zip(*costs, strict=True))
    print(f"{label:45} {processor:5.0f} ms of processor time, {wall:5.0f} ms in all")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        settings = DataSettings(data_dir=Path(scratch), database_url=sys.argv[1] if sys.argv[1:] else None)
        with DataDir(settings, server=ServerSettings(certname="puppet")) as data:
            # As a front does.
            gc.freeze()
            gc.set_threshold(50_000, 20, 100)
            sign(data)
            measure("The counts, when no node has run yet", lambda: count_by_health(data))
            with data.engine.begin() as connection:
                for table, rows in stored_rows():
                    connection.execute(insert(table), rows)
                if data.engine.name == "postgresql":
                    connection.execute(text("ANALYZE"))
            assert count_by_health(data)["failed"] == NODES // FAILING
            measure("The counts, as in /metrics", lambda: count_by_health(data))
            measure("One node", lambda: statuses(data, [name_of(1)]))
            measure("The nodes that fail", lambda: statuses(data, (), NodeSearch(health=["failed"])))
            measure("Every node", lambda: statuses(data, ()))
            measure("Failures by cause", lambda: failures(data, FailureSearch(), withholds=False))


if __name__ == "__main__":
    main()
