"""Builders of what the store takes, and a small fleet."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from bunraku_pdb.prepare import prepare_catalog
from bunraku_pdb.settings import StoreSettings
from bunraku_pdb.sql.dialect import Dialect
from bunraku_pdb.sql.sqlite import SQLite
from bunraku_pdb.store import PuppetDB

NOW = datetime.now(UTC).replace(microsecond=0)
KEY = bytes(32)


def store_on(engine, key=KEY, **settings):
    return PuppetDB(engine, StoreSettings(**settings), secret_key=key, producer="puppet")


def seen_by_events():
    """Sends all of SQLite's statements through SQLAlchemy, whose events then tell of them."""
    return patch.object(SQLite, "fetch", Dialect.fetch)


def ago(**span):
    return (NOW - timedelta(**span)).isoformat()


def _origin(certname, changes):
    origin = {"certname": certname, "environment": "production", "producer": "puppet"}
    return origin | {"producer_timestamp": ago(hours=1)} | changes


def facts(certname, values, **changes):
    return "replace facts", 5, _origin(certname, {"values": values} | changes)


def resource(kind, title, exported=False, tags=(), line=1, **parameters):
    place = {"file": "/code/site.pp", "line": line, "tags": [kind.lower(), *tags]}
    return {"type": kind, "title": title, "exported": exported, "parameters": parameters, **place}


def edge(source, target, relationship="contains"):
    source, target = ({"type": each["type"], "title": each["title"]} for each in (source, target))
    return {"source": source, "target": target, "relationship": relationship}


def catalog(certname, resources, edges=(), **changes):
    contents = {"version": "1", "resources": list(resources), "edges": list(edges)}
    return "replace catalog", 9, _origin(certname, contents | changes)


def change(title, status="success", old="absent", new="file", time=None):
    time = time or ago(hours=1)
    event = {"status": status, "timestamp": time, "property": "ensure", "old_value": old, "new_value": new}
    return {
        "resource_type": "File",
        "resource_title": title,
        "timestamp": time,
        "containment_path": ["Stage[main]", "Base", f"File[{title}]"],
        "skipped": status == "skipped",
        "events": [] if status == "skipped" else [event],
    }


def report(certname, *resources, **changes):
    time = changes.get("producer_timestamp", ago(hours=1))
    log = {"level": "notice", "message": "Done", "source": "Puppet", "tags": [], "time": time}
    run = {
        "puppet_version": "8.4.0",
        "report_format": 12,
        "configuration_version": "1",
        "start_time": time,
        "end_time": time,
        "status": "changed" if resources else "unchanged",
        "resources": list(resources),
        "logs": [log],
        "metrics": [{"category": "time", "name": "total", "value": 1.5}],
    }
    return "store report", 8, _origin(certname, run | changes)


def deactivation(certname, time):
    return "deactivate node", 3, {"certname": certname, "producer_timestamp": time}


def store_compiled(pdb, certname, resources, edges=()):
    """As the server does after a compile."""
    compiled = {"name": certname, "environment": "production", "code_id": None, "resources": resources, "edges": edges}
    prepared = prepare_catalog(compiled)
    pdb.store_catalog(prepared, catalog_uuid="c", transaction_uuid="t", version=1, timestamp=datetime.now(UTC))
    return prepared


def column(pdb, query):
    """The one field of each row, sorted unless the query orders."""
    values = [value for row in pdb.query_all(query) for value in row.values()]
    return values if "order" in str(query) else sorted(values, key=str)


def fleet():
    stage, nginx = resource("Stage", "main"), resource("Package", "nginx", tags=["web"], line=7, ensure="1.2")
    user = resource("User", "ops", line=None, uid=999, groups=["adm", "ops"], limits={"open files": 1024})
    web = {"os": {"family": "Debian", "release": {"major": "12"}}, "cpus": 4, "ports": [80, 443], "mixed": 1}
    return [
        facts("web1", web | {"trusted": {"certname": "web1"}}, package_inventory=[["curl", "7.88", "apt"]]),
        facts("web2", web | {"cpus": 8, "ports": [], "mixed": "1", "site": "Zürich"}, environment="staging"),
        facts("db1", {"os": {"family": "RedHat"}, "cpus": 16, "mixed": None, "load": 0.5, "a.b": {'q"': True}}),
        facts("Old1", {"cpus": 1, "mixed": [1, "a"], "site": "oslo"}, producer=None),
        catalog("web1", [stage, nginx, resource("Host", "web1", True, ip="192.0.2.1")], [edge(stage, nginx)]),
        catalog("web2", [stage, nginx], [edge(stage, nginx, "before")], environment="staging"),
        catalog("db1", [stage, user], [edge(stage, user)]),
        catalog("Old1", [stage, resource("Host", "old1", True)]),
        report(
            "web1", change("/a", time=ago(hours=3)), change("/b", time=ago(hours=3)), producer_timestamp=ago(hours=3)
        ),
        report("web1", change("/a", "noop", "file", [1]), configuration_version="2"),
        report("db1", change("/a", "failure"), change("/c", "skipped"), status="failed"),
        report("Old1"),
        report("web2", type="plan"),
        deactivation("Old1", ago(minutes=30)),
    ]
