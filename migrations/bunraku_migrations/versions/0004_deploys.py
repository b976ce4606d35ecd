"""Each environment's commit, where each server is, past and waiting deploys, pins, tokens and the audit log."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "deploy_targets",
        Column("environment", Text, primary_key=True),
        Column("stamp", BigInteger, nullable=False),
        Column("release", Text),
        Column("branch", Text),
        Column("source", Text),
    )
    op.create_table(
        "deploy_copies",
        Column("server", Text, primary_key=True),
        Column("environment", Text, primary_key=True),
        Column("release", Text),
        Column("problem", Text),
        Column("seen", BigInteger, nullable=False),
    )
    op.create_table(
        "node_pins",
        Column("certname", Text, primary_key=True),
        Column("environment", Text, nullable=False),
        Column("until", BigInteger),
    )
    op.create_table(
        "deploy_requests",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
        Column("server", Text, nullable=False),
        Column("branch", Text, nullable=False),
    )
    op.create_table(
        "deploys",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
        Column("time", BigInteger, nullable=False),
        Column("server", Text, nullable=False),
        Column("environment", Text, nullable=False),
        Column("branch", Text, nullable=False),
        Column("result", Text, nullable=False),
        Column("commit", Text),
        Column("detail", Text, nullable=False),
    )
    op.create_table(
        "tokens",
        Column("name", Text, primary_key=True),
        Column("digest", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("created", BigInteger, nullable=False),
        Column("expires", BigInteger, nullable=False),
    )
    op.create_index("tokens_digest", "tokens", ["digest"], unique=True)
    op.create_table(
        "audit_log",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
        Column("time", BigInteger, nullable=False),
        Column("server", Text, nullable=False),
        Column("actor", Text, nullable=False),
        Column("via", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("detail", Text, nullable=False),
    )
    op.create_index("audit_log_time", "audit_log", ["time"])
