"""What the health queries cost for a large fleet. Usage: health.py [DATABASE_URL]"""

import gc
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bunraku_pdb.jsontext import dumps
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.health.failures import FailureSearch, failures
from bunraku_server.fleet.health.survey import count_by_health
from bunraku_server.fleet.nodes import NodeSearch, statuses
from bunraku_server.settings import DataSettings, ServerSettings
from large_fleet import FAILING, NODES, analyze, name_of, sign, store_runs

RUNS = 12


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
            store_runs(data, RUNS)
            analyze(data)
            assert count_by_health(data)["failed"] == NODES // FAILING
            measure("The counts, as in /metrics", lambda: count_by_health(data))
            measure("One node", lambda: statuses(data, [name_of(1)]))
            measure("The nodes that fail", lambda: statuses(data, (), NodeSearch(health=["failed"])))
            measure("Every node", lambda: statuses(data, ()))
            measure("Failures by cause", lambda: failures(data, FailureSearch(), withholds=False))


if __name__ == "__main__":
    main()
