"""When servers ran, which vardir is theirs, the sizes in the filebucket, and more about certificates and requests.

PostgreSQL also loses three foreign keys, whose checks took longer than the writes that they guarded.
"""

import time

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text, false, text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "uptime",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
        Column("began", BigInteger, nullable=False),
        Column("ended", BigInteger, nullable=False),
    )
    op.create_table(
        "vardir",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("identity", Text, nullable=False),
        Column("server", Text, nullable=False),
    )
    op.add_column("ca_certificates", Column("replaced", Boolean, nullable=False, server_default=false()))
    op.add_column("ca_requests", Column("origin", Text))
    op.add_column("bucket_entries", Column("size", BigInteger, nullable=False, server_default="0"))
    op.create_index("bucket_entries_certname", "bucket_entries", ["certname", "size"])
    op.create_index("bucket_entries_sha256", "bucket_entries", ["sha256"])
    # These were stored with no lifetime, so theirs starts now.
    measure = """
        UPDATE bucket_entries
        SET stored = :now, size = (SELECT length(content) FROM bucket_contents WHERE sha256 = bucket_entries.sha256)
    """
    op.execute(text(measure).bindparams(now=time.time()))
    if op.get_context().dialect.name == "postgresql":
        for table in ("fact_values", "catalog_resources", "edges"):
            op.drop_constraint(f"{table}_node_id_fkey", table, type_="foreignkey")
