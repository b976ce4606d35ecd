"""The store's tables. Times are milliseconds, and JSON is text, so that both databases hold the same bytes.

What nodes have in common (fact paths, resources, declarations) is stored once, and swept when nothing refers to it.
No foreign key points at those rows: on PostgreSQL each would lock them against every other node's command.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    literal_column,
)

metadata = MetaData()

ID = BigInteger().with_variant(Integer, "sqlite")
TIME = BigInteger()
# Sorted by bytes on both databases, whatever the locale.
TEXT = Text().with_variant(Text(collation="C"), "postgresql")

RELATIONSHIPS = ("contains", "before", "required-by", "notifies", "subscription-of")


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _key(name: str, kind: Any = ID) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=name == "id")


def _owned_in_bulk() -> tuple[Column[Any], ForeignKeyConstraint]:
    """For hundreds of rows of a node. PostgreSQL takes longer to check each than to write it, so it has no such key."""
    key = ForeignKeyConstraint(["node_id"], ["nodes.id"], ondelete="CASCADE", info={"only_on": "sqlite"})
    return _key("node_id"), key


def _owner(name: str, table: str) -> Column[Any]:
    return Column(name, ID, ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=True, autoincrement=False)


nodes = Table(
    "nodes",
    metadata,
    _key("id"),
    _required("certname", TEXT),
    Column("deactivated", TIME),
    Column("expired", TIME),
    # The newest producer_timestamp of its facts, catalogs and reports.
    Column("last_heard", TIME),
    Column("latest_report_id", ID),
    _required("expires_facts", Boolean),
    Column("expires_facts_updated", TIME),
    # When its last few scheduled runs began, as a JSON array, and how often it runs if that is known.
    Column("run_starts", Text),
    Column("run_interval", TIME),
    # While its latest report is that of a locked run: the last one that is not, or 0.
    Column("unlocked_report_id", ID),
    Index("nodes_certname", "certname", unique=True),
)
# The spans of time in which a server ran, in the order in which they happened, whatever the clock said.
uptime = Table("uptime", metadata, _key("id"), _required("began", TIME), _required("ended", TIME))
environments = Table("environments", metadata, _key("name", TEXT), sqlite_with_rowid=False)
producers = Table("producers", metadata, _key("name", TEXT), sqlite_with_rowid=False)

factsets = Table(
    "factsets",
    metadata,
    _owner("node_id", "nodes"),
    _required("environment", TEXT),
    Column("producer", TEXT),
    _required("producer_timestamp", TIME),
    _required("receive_time", TIME),
    _required("hash", TEXT),
    Column("packages_hash", TEXT),
)
# A row for each leaf of a fact, and one for the whole of a fact that is an array or an object.
fact_paths = Table(
    "fact_paths",
    metadata,
    _key("id"),
    _required("digest", TEXT),
    _required("name", TEXT),
    _required("depth", Integer),
    _required("type", TEXT),
    _required("path", TEXT),
    Index("fact_paths_digest", "digest", unique=True),
    Index("fact_paths_name", "name", "depth"),
)
fact_values = Table(
    "fact_values",
    metadata,
    *_owned_in_bulk(),
    _key("path_id"),
    _required("value", TEXT),
    Index("fact_values_path", "path_id"),
    sqlite_with_rowid=False,
)
packages = Table(
    "packages",
    metadata,
    _owner("node_id", "nodes"),
    _key("package_name", TEXT),
    _key("version", TEXT),
    _key("provider", TEXT),
    sqlite_with_rowid=False,
)

catalogs = Table(
    "catalogs",
    metadata,
    _owner("node_id", "nodes"),
    _required("environment", TEXT),
    Column("producer", TEXT),
    _required("producer_timestamp", TIME),
    _required("receive_time", TIME),
    _required("hash", TEXT),
    # Keyed, and never shown: it covers secrets.
    _required("exports_digest", TEXT),
    _required("version", TEXT),
    Column("transaction_uuid", TEXT),
    Column("catalog_uuid", TEXT),
    Column("code_id", TEXT),
    Column("job_id", TEXT),
)
resources = Table(
    "resources",
    metadata,
    _key("id"),
    _required("digest", TEXT),
    _required("type", TEXT),
    _required("title", TEXT),
    _required("exported", Boolean),
    _required("hash", TEXT),
    _required("parameters", TEXT),
    Index("resources_digest", "digest", unique=True),
    Index("resources_type", "type", "exported"),
    # A title can be longer than PostgreSQL's B-trees allow.
    Index("resources_title", "title", postgresql_using="hash"),
)
# Apart from its resource, because tags differ between nodes more often than parameters do.
declarations = Table(
    "declarations",
    metadata,
    _key("id"),
    _required("digest", TEXT),
    _required("resource_id", ID),
    Column("file", TEXT),
    Column("line", Integer),
    _required("tags", TEXT),
    Index("declarations_digest", "digest", unique=True),
    Index("declarations_resource", "resource_id"),
)
catalog_resources = Table(
    "catalog_resources",
    metadata,
    *_owned_in_bulk(),
    _key("declaration_id"),
    Index("catalog_resources_declaration", "declaration_id", "node_id"),
    sqlite_with_rowid=False,
)
edges = Table(
    "edges",
    metadata,
    *_owned_in_bulk(),
    _key("source_id"),
    _key("target_id"),
    _key("relationship", Integer),  # its place in RELATIONSHIPS
    sqlite_with_rowid=False,
)
# Each exported resource as it was compiled, for collectors alone. One that holds a secret is encrypted.
exports = Table(
    "exports",
    metadata,
    _owner("node_id", "nodes"),
    _key("resource_id"),
    _required("encrypted", Boolean),
    _required("resource", LargeBinary),
)
# At most one row. Its token is random, and is replaced with each change to exports or to which nodes are active.
exports_version = Table(
    "exports_version",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _required("token", Text),
)
# Where the secrets of a node's catalogs are and were, by which its reports are concealed. No query shows it.
secret_marks = Table(
    "secret_marks",
    metadata,
    _owner("node_id", "nodes"),
    # A keyed digest of what the last catalog added.
    _required("latest", Text),
    _required("marks", Text),
)
catalog_inputs = Table(
    "catalog_inputs",
    metadata,
    _owner("node_id", "nodes"),
    _required("producer_timestamp", TIME),
    _required("catalog_uuid", TEXT),
    _required("hash", TEXT),
)
catalog_input_contents = Table(
    "catalog_input_contents",
    metadata,
    _owner("node_id", "nodes"),
    _key("position", Integer),
    _required("type", TEXT),
    _required("name", TEXT),
    sqlite_with_rowid=False,
)

reports = Table(
    "reports",
    metadata,
    _key("id"),
    Column("node_id", ID, ForeignKey("nodes.id", ondelete="CASCADE"), nullable=False),
    _required("hash", TEXT),
    _required("type", TEXT),
    _required("environment", TEXT),
    Column("producer", TEXT),
    Column("status", TEXT),
    Column("noop", Boolean),
    Column("noop_pending", Boolean),
    Column("corrective_change", Boolean),
    _required("start_time", TIME),
    _required("end_time", TIME),
    _required("producer_timestamp", TIME),
    _required("receive_time", TIME),
    _required("puppet_version", TEXT),
    _required("report_format", Integer),
    _required("configuration_version", TEXT),
    Column("transaction_uuid", TEXT),
    Column("catalog_uuid", TEXT),
    Column("code_id", TEXT),
    Column("job_id", TEXT),
    Column("cached_catalog_status", TEXT),
    Index("reports_hash", "hash", unique=True),
    Index("reports_node", "node_id", "id"),
    Index("reports_end_time", "end_time"),
    Index("reports_receive_time", "receive_time"),
    Index("reports_producer_timestamp", "producer_timestamp"),
)
# Few runs are, so they can be counted and listed without a look at the rest. SQLite uses this index only for a query
# that spells its condition alike, and so without parameters.
IS_EVENTFUL = (
    reports.c.status.in_([literal_column("'changed'"), literal_column("'failed'")])
    | reports.c.noop_pending
    | (reports.c.cached_catalog_status == literal_column("'on_failure'"))
)
Index(
    "reports_eventful",
    *reports.c["receive_time", "status", "noop_pending", "cached_catalog_status"],
    sqlite_where=IS_EVENTFUL,
    postgresql_where=IS_EVENTFUL,
)
# JSON, compressed with zlib. Kept apart so that a scan of the reports does not read it.
report_bodies = Table(
    "report_bodies",
    metadata,
    _owner("report_id", "reports"),
    _required("logs", LargeBinary),
    _required("metrics", LargeBinary),
    # Plain JSON: [type, title, seconds] of the slowest resources, slowest first. Only an agent's own report has it.
    Column("slowest", Text),
)
events = Table(
    "events",
    metadata,
    _owner("report_id", "reports"),
    _key("position", Integer),
    _required("status", TEXT),
    _required("timestamp", TIME),
    _required("resource_type", TEXT),
    _required("resource_title", TEXT),
    Column("property", TEXT),
    Column("name", TEXT),
    Column("containing_class", TEXT),
    Column("corrective_change", Boolean),
    Column("file", TEXT),
    Column("line", Integer),
    Column("containment_path", TEXT),
    _required("old_value", TEXT),
    _required("new_value", TEXT),
    Column("message", TEXT),
    Index("events_timestamp", "timestamp"),
)
