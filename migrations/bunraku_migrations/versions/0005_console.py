"""The console's sign-in links, sessions and tasks, and the index of its chart."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Text, column

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "console_links",
        Column("digest", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("token", Text),
        Column("expires", BigInteger, nullable=False),
    )
    op.create_table(
        "console_sessions",
        Column("id", Text, primary_key=True),
        Column("digest", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("token", Text),
        Column("via", Text, nullable=False),
        Column("client", Text, nullable=False),
        Column("created", BigInteger, nullable=False),
        Column("seen", BigInteger, nullable=False),
        Column("idle_timeout", BigInteger, nullable=False),
        Column("expires", BigInteger, nullable=False),
        Index("console_sessions_digest", "digest", unique=True),
    )
    op.create_table(
        "tasks",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
        Column("kind", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("actor", Text, nullable=False),
        Column("created", BigInteger, nullable=False),
        Column("touched", BigInteger, nullable=False),
        Column("state", Text, nullable=False),
        Column("told", Text, nullable=False),
    )
    is_eventful = (
        column("status").in_(["changed", "failed"])
        | column("noop_pending", Boolean)
        | (column("cached_catalog_status") == "on_failure")
    )
    op.create_index(
        "reports_eventful",
        "reports",
        ["receive_time", "status", "noop_pending", "cached_catalog_status"],
        sqlite_where=is_eventful,
        postgresql_where=is_eventful,
    )
