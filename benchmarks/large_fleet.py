"""A store of 10,000 nodes. Its rows are written straight to the tables, as so many runs would take hours."""

from collections.abc import Iterator

from sqlalchemy import Table, insert, text

from bunraku_ca.signer import to_pem
from bunraku_ca.tables import certificates
from bunraku_catalog.wire import Json
from bunraku_pdb.tables import catalogs, events, factsets, nodes, reports
from bunraku_pdb.times import now
from bunraku_server.data.folder import DataDir
from support.server import make_csr

NODES = 10_000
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


def store_runs(data: DataDir, count: int) -> None:
    with data.engine.begin() as connection:
        for table, rows in _stored_rows(count):
            connection.execute(insert(table), rows)


def analyze(data: DataDir) -> None:
    """As autovacuum would have."""
    if data.engine.name == "postgresql":
        with data.engine.begin() as connection:
            connection.execute(text("ANALYZE"))


def _stored_rows(count: int) -> Iterator[tuple[Table, list[dict[str, Json]]]]:
    present, ids = now(), range(1, NODES + 1)
    sent = {"environment": "production", "producer_timestamp": present, "receive_time": present, "hash": ""}
    heard = {"expires_facts": True, "last_heard": present, "run_interval": INTERVAL}
    last = (count - 1) * NODES
    yield nodes, [heard | {"id": node, "certname": name_of(node), "latest_report_id": last + node} for node in ids]
    yield factsets, [sent | {"node_id": node} for node in ids]
    yield catalogs, [sent | {"node_id": node, "exports_digest": "", "version": "1"} for node in ids]
    for run in range(count):
        moment = present - (count - 1 - run) * INTERVAL
        failing = ids[::FAILING] if run >= count - FAILED_RUNS else range(0)
        report = sent | dict.fromkeys(("start_time", "end_time", "producer_timestamp", "receive_time"), moment)
        report |= {"type": "agent", "puppet_version": "8.11.0", "report_format": 12, "configuration_version": "1"}
        runs = [report | {"id": run * NODES + node, "node_id": node, "hash": f"{run}-{node}"} for node in ids]
        yield reports, [each | {"status": "failed" if each["node_id"] in failing else "unchanged"} for each in runs]
        event = {"position": 0, "status": "failure", "timestamp": moment, "old_value": "null", "new_value": "null"}
        event |= {"resource_type": "Package", "resource_title": "nginx"}
        if failing:
            yield events, [event | {"report_id": run * NODES + node, "message": name_of(node)} for node in failing]
