"""Deploys and pins; tokens and the audit log; jobs and rollouts; nodes' health and locks."""

import secrets

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Text, false, text

from bunraku_ca.extensions import is_admin_pem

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
    op.create_table(
        "jobs",
        Column("id", Text, primary_key=True),
        Column("created", BigInteger, nullable=False),
        Column("state", Text, nullable=False),
        Column("noop", Boolean, nullable=False),
        Column("environment", Text),
        Column("concurrency", Integer, nullable=False),
        Column("max_failures", Integer),
        Column("timeout", BigInteger, nullable=False),
        Column("age", BigInteger, nullable=False),
        Column("touched", BigInteger, nullable=False),
        Index("jobs_state", "state"),
    )
    op.create_table(
        "job_runs",
        Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        Column("certname", Text, primary_key=True),
        Column("position", Integer, nullable=False),
        Column("state", Text, nullable=False),
        Column("since", BigInteger, nullable=False),
        Column("detail", Text, nullable=False),
        Index("job_runs_state", "state", "job", "position"),
    )
    number = BigInteger().with_variant(Integer, "sqlite")
    op.create_table(
        "rollouts",
        Column("id", number, primary_key=True, autoincrement=True),
        Column("created", BigInteger, nullable=False),
        Column("environment", Text, nullable=False),
        Column("holds", Text),
        Column("request", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("planner", Text),
        Column("base", Text, nullable=False),
        Column("release", Text),
        Column("source", Text),
        Column("plan", Text, nullable=False),
        Column("stage", Integer, nullable=False),
        Column("is_dry_run", Boolean, nullable=False),
        Column("job", Text),
        Column("revision", BigInteger, nullable=False),
        Column("age", BigInteger, nullable=False),
        Column("touched", BigInteger, nullable=False),
        Index("rollouts_holds", "holds", unique=True),
    )
    op.create_table(
        "rollout_nodes",
        Column("rollout", number, ForeignKey("rollouts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
        Column("certname", Text, primary_key=True),
        Column("stage", Integer, nullable=False),
        Column("state", Text, nullable=False),
        Column("detail", Text, nullable=False),
        Column("expected", Text, nullable=False),
        Column("is_always_noop", Boolean, nullable=False),
        Column("stored_catalog", Text),
        Index("rollout_nodes_stage", "rollout", "stage", "state"),
        Index("rollout_nodes_stored_catalog", "stored_catalog"),
    )
    _add_health()
    _mark_admins()
    _add_to_reports()
    _add_exports_version()


def _add_exports_version() -> None:
    op.create_table(
        "exports_version",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("token", Text, nullable=False),
    )
    # A new database stays empty, so that a backup can be restored into it.
    first = text("INSERT INTO exports_version SELECT 1, :token WHERE EXISTS (SELECT 1 FROM exports)")
    op.execute(first.bindparams(token=secrets.token_hex(16)))


def _add_to_reports() -> None:
    op.add_column("report_bodies", Column("slowest", Text))
    number = BigInteger().with_variant(Integer, "sqlite")
    op.create_table(
        "secret_marks",
        Column("node_id", number, ForeignKey("nodes.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
        Column("latest", Text, nullable=False),
        Column("marks", Text, nullable=False),
    )


def _add_health() -> None:
    op.add_column("nodes", Column("run_starts", Text))
    op.add_column("nodes", Column("run_interval", BigInteger))
    op.add_column("nodes", Column("unlocked_report_id", BigInteger().with_variant(Integer, "sqlite")))
    op.drop_index("reports_node", "reports")
    op.create_index("reports_node", "reports", ["node_id", "id"])
    op.create_table(
        "node_locks",
        Column("certname", Text, primary_key=True),
        Column("reason", Text, nullable=False),
        Column("actor", Text, nullable=False),
        Column("since", BigInteger, nullable=False),
        Column("until", BigInteger),
    )
    op.create_table(
        "compile_failures",
        Column("certname", Text, primary_key=True),
        Column("time", BigInteger, nullable=False),
        Column("message", Text, nullable=False),
        Column("environment", Text),
        Column("version", Text),
        Column("began", BigInteger, nullable=False),
        Column("began_version", Text),
    )
    op.create_table(
        "alerted_health",
        Column("certname", Text, primary_key=True),
        Column("health", Text, nullable=False),
        Column("causes", Text, nullable=False, server_default="[]"),
        Column("mended", BigInteger),
    )
    op.create_table(
        "alert_state",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("next_look", BigInteger, nullable=False),
        Column("noticed", BigInteger),
        Column("last_told", Text, nullable=False),
        Column("message", Text),
        Column("causes", Text, nullable=False, server_default="{}"),
    )


def _mark_admins() -> None:
    op.add_column("ca_certificates", Column("admin", Boolean, nullable=False, server_default=false()))
    op.drop_index("ix_ca_certificates_name", "ca_certificates")
    op.create_index("ca_certificates_name", "ca_certificates", ["name", "latest", "replaced", "admin", "serial"])
    for serial, pem in op.get_bind().execute(text("SELECT serial, pem FROM ca_certificates WHERE pem != ''")).all():
        if is_admin_pem(pem):
            op.execute(text("UPDATE ca_certificates SET admin = TRUE WHERE serial = :serial").bindparams(serial=serial))
