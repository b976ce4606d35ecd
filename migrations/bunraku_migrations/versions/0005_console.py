"""The console's sign-in links and sessions."""

from alembic import op
from sqlalchemy import BigInteger, Column, Index, Text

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
