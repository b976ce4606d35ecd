"""Every database and backup that a release wrote must open whole. Nothing here depends on the date."""

import gzip
import hashlib
from pathlib import Path

import pytest

from bunraku_ca.chain import load_crls
from bunraku_ca.records import Records
from bunraku_migrations.database import REVISIONS
from bunraku_server.data.backup import FORMAT
from bunraku_server.data.folder import DataDir
from bunraku_server.restore import restore
from bunraku_server.settings import DataSettings
from support.moving import all_rows
from support.server import write_files

HERE = Path(__file__).parent
SAMPLES = sorted(file.name for pattern in ("backup-*.zip", "database-*.db.gz") for file in HERE.glob(pattern))
SINCE_SCHEMA_0002 = {
    *("uptime", "vardir", "secret_marks", "exports_version"),
    *("jobs", "job_runs", "rollouts", "rollout_nodes"),
    *("deploys", "deploy_copies", "deploy_requests", "deploy_targets", "node_pins"),
    *("tokens", "audit_log", "console_links", "console_sessions", "tasks"),
    *("node_locks", "compile_failures", "alerted_health", "alert_state"),
}
SAVED = b"\x00\xff saved"


def test_the_current_formats_have_samples():
    assert {f"backup-{FORMAT}.zip", f"database-{REVISIONS[-1]}.db.gz"} <= set(SAMPLES)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_opens_whole(name, tmp_path):
    settings = DataSettings(data_dir=tmp_path)
    if name.startswith("backup"):
        if restore(HERE / name, settings).format >= 2:
            assert (tmp_path / "vardir/shop/password").read_text() == "test-only"
    else:
        key = (HERE / name.replace(".db.gz", ".test-only-key.pem")).read_text()
        write_files(tmp_path, {"ca/ca_key.pem": key, "server.json": '{"certname": "puppet", "database_url": null}'})
        (tmp_path / "bunraku.db").write_bytes(gzip.decompress((HERE / name).read_bytes()))
    empty = {table for table, rows in all_rows(f"sqlite:///{tmp_path}/bunraku.db").items() if not rows}
    assert empty <= SINCE_SCHEMA_0002

    with DataDir(settings) as data:
        states = {status.name: status.state for status in data.authority.statuses()}
        assert states == {"puppet": "signed", "web": "signed", "retired": "revoked", "waiting": "requested"}
        assert data.authority.states() == states
        with data.engine.connect() as connection:
            assert Records(connection).admins() == {"puppet"}
        assert {entry.serial_number for entry in load_crls(data.authority.crls().pem)[0]} == {3, 4}
        assert data.pdb.latest_facts("web") == {"os": {"name": "Debian"}, "snow": "☃"}
        exports = {each["title"]: each["parameters"] for _, each in data.pdb.exports(["=", "exported", True])}
        assert exports == {"plain": {"message": "Debian"}, "secret": {"message": "test-only"}}
        (catalog,), (report,) = map(data.pdb.query_all, ("catalogs {}", "reports {}"))
        assert (len(catalog["resources"]["data"]), len(catalog["edges"]["data"])) == (6, 5)
        assert [report[part]["data"][0][key] for part, key in (("logs", "message"), ("metrics", "value"))] == [
            "own",
            1.5,
        ]
        assert [event["new_value"] for event in report["resource_events"]["data"]] == ["own"]
        entry = "web", "sha256", hashlib.sha256(SAVED).hexdigest(), ""
        assert (data.bucket.get(*entry), data.bucket.size(*entry)) == (SAVED, len(SAVED))
