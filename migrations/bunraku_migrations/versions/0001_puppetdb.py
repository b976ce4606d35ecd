"""PuppetDB's tables."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, LargeBinary, Text, column, table

revision = "0001"
down_revision = None

ID = BigInteger().with_variant(Integer, "sqlite")
TIME = BigInteger()
TEXT = Text().with_variant(Text(collation="C"), "postgresql")


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=name == "id")


def _owner(name: str, owner: str) -> Column[Any]:
    return Column(name, ID, ForeignKey(f"{owner}.id", ondelete="CASCADE"), primary_key=True, autoincrement=False)


def upgrade() -> None:
    _nodes()
    _facts()
    _catalogs()
    _reports()
    if op.get_context().dialect.name == "sqlite":
        _statistics()


def _statistics() -> None:
    """SQLite plans by a large fleet's proportions from the start, so that no plan changes as the tables grow.

    Each figure is a number of rows: in all, then for one value of the index's first column, its first two, and so on.
    """
    figures = {
        # Overstated, or the planner starts with these as the cheapest, and then reads the others once for each node.
        ("nodes", "nodes_certname"): "1000000 1",
        ("factsets", None): "1000000",
        ("catalogs", None): "1000000",
        ("fact_paths", "fact_paths_name"): "10000 20 5",
        ("fact_values", "fact_values"): "1500000 500 1",
        ("fact_values", "fact_values_path"): "1500000 150",
        ("resources", "resources_type"): "100000 2000 1000",
        ("resources", "resources_title"): "100000 5",
        ("declarations", "declarations_resource"): "150000 1",
        ("catalog_resources", "catalog_resources"): "1500000 500 1",
        ("catalog_resources", "catalog_resources_declaration"): "1500000 10 1",
        ("edges", "edges"): "3000000 1000 2 1 1",
        ("reports", "reports_node"): "1000000 300",
        ("reports", "reports_end_time"): "1000000 1",
        ("reports", "reports_receive_time"): "1000000 1",
        ("reports", "reports_producer_timestamp"): "1000000 1",
        ("events", "events_timestamp"): "1000000 1",
    }
    # The first ANALYZE creates the table of statistics, and the second loads it.
    op.execute("ANALYZE sqlite_master")
    statistics = table("sqlite_stat1", column("tbl"), column("idx"), column("stat"))
    op.bulk_insert(statistics, [{"tbl": name, "idx": index, "stat": stat} for (name, index), stat in figures.items()])
    op.execute("ANALYZE sqlite_master")


def _nodes() -> None:
    op.create_table(
        "nodes",
        _key("id", ID),
        Column("certname", TEXT, nullable=False),
        Column("deactivated", TIME),
        Column("expired", TIME),
        Column("last_heard", TIME),
        Column("latest_report_id", ID),
        Column("expires_facts", Boolean, nullable=False),
        Column("expires_facts_updated", TIME),
    )
    op.create_index("nodes_certname", "nodes", ["certname"], unique=True)
    op.create_table("environments", _key("name", TEXT), sqlite_with_rowid=False)
    op.create_table("producers", _key("name", TEXT), sqlite_with_rowid=False)


def _facts() -> None:
    op.create_table(
        "factsets",
        _owner("node_id", "nodes"),
        Column("environment", TEXT, nullable=False),
        Column("producer", TEXT),
        Column("producer_timestamp", TIME, nullable=False),
        Column("receive_time", TIME, nullable=False),
        Column("hash", TEXT, nullable=False),
        Column("packages_hash", TEXT),
    )
    op.create_table(
        "fact_paths",
        _key("id", ID),
        Column("digest", TEXT, nullable=False),
        Column("name", TEXT, nullable=False),
        Column("depth", Integer, nullable=False),
        Column("type", TEXT, nullable=False),
        Column("path", TEXT, nullable=False),
    )
    op.create_index("fact_paths_digest", "fact_paths", ["digest"], unique=True)
    op.create_index("fact_paths_name", "fact_paths", ["name", "depth"])
    op.create_table(
        "fact_values",
        _owner("node_id", "nodes"),
        _key("path_id", ID),
        Column("value", TEXT, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("fact_values_path", "fact_values", ["path_id"])
    op.create_table(
        "packages",
        _owner("node_id", "nodes"),
        _key("package_name", TEXT),
        _key("version", TEXT),
        _key("provider", TEXT),
        sqlite_with_rowid=False,
    )


def _catalogs() -> None:
    op.create_table(
        "catalogs",
        _owner("node_id", "nodes"),
        Column("environment", TEXT, nullable=False),
        Column("producer", TEXT),
        Column("producer_timestamp", TIME, nullable=False),
        Column("receive_time", TIME, nullable=False),
        Column("hash", TEXT, nullable=False),
        Column("exports_digest", TEXT, nullable=False),
        Column("version", TEXT, nullable=False),
        Column("transaction_uuid", TEXT),
        Column("catalog_uuid", TEXT),
        Column("code_id", TEXT),
        Column("job_id", TEXT),
    )
    op.create_table(
        "resources",
        _key("id", ID),
        Column("digest", TEXT, nullable=False),
        Column("type", TEXT, nullable=False),
        Column("title", TEXT, nullable=False),
        Column("exported", Boolean, nullable=False),
        Column("hash", TEXT, nullable=False),
        Column("parameters", TEXT, nullable=False),
    )
    op.create_index("resources_digest", "resources", ["digest"], unique=True)
    op.create_index("resources_title", "resources", ["title"], postgresql_using="hash")
    op.create_index("resources_type", "resources", ["type", "exported"])
    op.create_table(
        "declarations",
        _key("id", ID),
        Column("digest", TEXT, nullable=False),
        Column("resource_id", ID, nullable=False),
        Column("file", TEXT),
        Column("line", Integer),
        Column("tags", TEXT, nullable=False),
    )
    op.create_index("declarations_digest", "declarations", ["digest"], unique=True)
    op.create_index("declarations_resource", "declarations", ["resource_id"])
    op.create_table(
        "catalog_resources", _owner("node_id", "nodes"), _key("declaration_id", ID), sqlite_with_rowid=False
    )
    op.create_index("catalog_resources_declaration", "catalog_resources", ["declaration_id", "node_id"])
    op.create_table(
        "edges",
        _owner("node_id", "nodes"),
        _key("source_id", ID),
        _key("target_id", ID),
        _key("relationship", Integer),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "exports",
        _owner("node_id", "nodes"),
        _key("resource_id", ID),
        Column("encrypted", Boolean, nullable=False),
        Column("resource", LargeBinary, nullable=False),
    )
    op.create_table(
        "catalog_inputs",
        _owner("node_id", "nodes"),
        Column("producer_timestamp", TIME, nullable=False),
        Column("catalog_uuid", TEXT, nullable=False),
        Column("hash", TEXT, nullable=False),
    )
    op.create_table(
        "catalog_input_contents",
        _owner("node_id", "nodes"),
        _key("position", Integer),
        Column("type", TEXT, nullable=False),
        Column("name", TEXT, nullable=False),
        sqlite_with_rowid=False,
    )


def _reports() -> None:
    op.create_table(
        "reports",
        _key("id", ID),
        Column("node_id", ID, ForeignKey("nodes.id", ondelete="CASCADE"), nullable=False),
        Column("hash", TEXT, nullable=False),
        Column("type", TEXT, nullable=False),
        Column("environment", TEXT, nullable=False),
        Column("producer", TEXT),
        Column("status", TEXT),
        Column("noop", Boolean),
        Column("noop_pending", Boolean),
        Column("corrective_change", Boolean),
        Column("start_time", TIME, nullable=False),
        Column("end_time", TIME, nullable=False),
        Column("producer_timestamp", TIME, nullable=False),
        Column("receive_time", TIME, nullable=False),
        Column("puppet_version", TEXT, nullable=False),
        Column("report_format", Integer, nullable=False),
        Column("configuration_version", TEXT, nullable=False),
        Column("transaction_uuid", TEXT),
        Column("catalog_uuid", TEXT),
        Column("code_id", TEXT),
        Column("job_id", TEXT),
        Column("cached_catalog_status", TEXT),
    )
    op.create_index("reports_end_time", "reports", ["end_time"])
    op.create_index("reports_hash", "reports", ["hash"], unique=True)
    op.create_index("reports_node", "reports", ["node_id"])
    op.create_index("reports_producer_timestamp", "reports", ["producer_timestamp"])
    op.create_index("reports_receive_time", "reports", ["receive_time"])
    op.create_table(
        "report_bodies",
        _owner("report_id", "reports"),
        Column("logs", LargeBinary, nullable=False),
        Column("metrics", LargeBinary, nullable=False),
    )
    op.create_table(
        "events",
        _owner("report_id", "reports"),
        _key("position", Integer),
        Column("status", TEXT, nullable=False),
        Column("timestamp", TIME, nullable=False),
        Column("resource_type", TEXT, nullable=False),
        Column("resource_title", TEXT, nullable=False),
        Column("property", TEXT),
        Column("name", TEXT),
        Column("containing_class", TEXT),
        Column("corrective_change", Boolean),
        Column("file", TEXT),
        Column("line", Integer),
        Column("containment_path", TEXT),
        Column("old_value", TEXT, nullable=False),
        Column("new_value", TEXT, nullable=False),
        Column("message", TEXT),
    )
    op.create_index("events_timestamp", "events", ["timestamp"])
