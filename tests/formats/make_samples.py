"""Usage: PYTHONPATH=tests python tests/formats/make_samples.py

Has the product write a database and a backup of its current formats. Run it when either gets a new number, and keep
the old samples. Their CA is named "test only", and its key is public.
"""

import gzip
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from bunraku.cli import main
from bunraku_migrations.database import REVISIONS
from bunraku_server.data.backup import FORMAT
from support.moving import PuppetCaFolder, origin
from support.server import back_up, notices, post_catalog, running_server, write_files

HERE = Path(__file__).parent
SITE = """
@@notify { 'plain': message => $facts['os']['name'] }
@@notify { 'secret': message => Sensitive('test-only') }
notify { 'own': }
"""


def send(server, command, version, payload):
    query = {"command": command, "version": version, "certname": "web"}
    server.admin.post("/pdb/cmd/v1", params=query, json=payload).raise_for_status()


def fill(server, web):
    (server.environments / "production/manifests/site.pp").write_text(SITE)
    assert notices(post_catalog(web, "web", {"os": {"name": "Debian"}})) == {"own": None}
    back_up(web, b"\x00\xff saved").raise_for_status()
    run = origin("web")
    time = run["producer_timestamp"]
    facts = {"values": {"os": {"name": "Debian"}, "snow": "☃"}, "package_inventory": [["ruby", "3.1", "apt"]]}
    send(server, "replace_facts", 5, run | facts)
    inputs = {"certname": "web", "producer_timestamp": time, "catalog_uuid": "u", "inputs": [["hiera", "key"]]}
    send(server, "replace_catalog_inputs", 1, inputs)
    event = {"status": "success", "timestamp": time, "property": "message", "old_value": "absent", "new_value": "own"}
    report = {
        "puppet_version": "8.11.0",
        "report_format": 12,
        "configuration_version": "1",
        "status": "changed",
        "start_time": time,
        "end_time": time,
        "metrics": [{"category": "time", "name": "total", "value": 1.5}],
        "logs": [{"level": "notice", "message": "own", "source": "Puppet", "tags": [], "time": time}],
        "resources": [
            {"resource_type": "Notify", "resource_title": "own", "timestamp": time, "skipped": False, "events": [event]}
        ],
    }
    send(server, "store_report", 8, run | report)


with tempfile.TemporaryDirectory() as scratch:
    ca, data = PuppetCaFolder(Path(scratch, "ca")), Path(scratch, "data")
    assert main(["ca", "import", str(ca.path), "--data-dir", str(data)]) == 0
    assert main(["ca", "revoke", "retired", "--data-dir", str(data)]) == 0
    write_files(data, {"vardir/shop/password": "test-only"})
    with running_server(data) as running:
        fill(running, running.client(ca.identity("web")))
    # A released sample stays: its older schema is what a later release must still restore.
    backup = HERE / f"backup-{FORMAT}.zip"
    assert backup.exists() or main(["backup", str(backup), "--data-dir", str(data)]) == 0
    with closing(sqlite3.connect(data / "bunraku.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (HERE / f"database-{REVISIONS[-1]}.db.gz").write_bytes(gzip.compress((data / "bunraku.db").read_bytes(), mtime=0))
    (HERE / f"database-{REVISIONS[-1]}.test-only-key.pem").write_bytes((data / "ca/ca_key.pem").read_bytes())
