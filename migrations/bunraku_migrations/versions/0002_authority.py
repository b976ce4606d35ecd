"""The certificate authority's tables, and the filebucket's."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "ca_state",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("next_serial", Text, nullable=False),
        Column("chain", Text, nullable=False),
        Column("chain_changed", Double, nullable=False),
        Column("crl", Text, nullable=False),
        Column("issuer_crls", Text, nullable=False),
        Column("crl_changed", Double, nullable=False),
        Column("crl_due", Double, nullable=False),
    )
    op.create_table("ca_requests", Column("name", Text, primary_key=True), Column("pem", Text, nullable=False))
    op.create_table(
        "ca_certificates",
        Column("serial", Text, primary_key=True),
        Column("name", Text, nullable=False, index=True),
        Column("pem", Text, nullable=False),
        Column("issued", Double, nullable=False),
        Column("expires", Double, nullable=False),
        Column("latest", Boolean, nullable=False),
    )
    op.create_table(
        "ca_revocations", Column("serial", Text, primary_key=True), Column("revoked", Double, nullable=False)
    )
    op.create_table(
        "ca_revoked_names", Column("name", Text, primary_key=True), Column("revoked", Double, nullable=False)
    )
    op.create_table("ca_server_names", Column("name", Text, primary_key=True))
    op.create_table(
        "bucket_contents", Column("sha256", Text, primary_key=True), Column("content", LargeBinary, nullable=False)
    )
    op.create_table(
        "bucket_entries",
        Column("checksum", Text, primary_key=True),
        Column("certname", Text, primary_key=True),
        Column("path", Text, primary_key=True),
        Column("sha256", Text, ForeignKey("bucket_contents.sha256"), nullable=False),
        Column("stored", Double, nullable=False),
    )
