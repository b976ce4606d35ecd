"""The tables of tokens, sessions, the audit log, locks and health. Times are in milliseconds."""

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, Table, Text

metadata = MetaData()

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("expires", BigInteger, nullable=False),
    Index("tokens_digest", "digest", unique=True),
)

console_links = Table(
    "console_links",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("token", Text),  # the digest of the token that asked for it
    Column("expires", BigInteger, nullable=False),
)

console_sessions = Table(
    "console_sessions",
    metadata,
    Column("id", Text, primary_key=True),  # It is shown, and opens nothing.
    Column("digest", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("token", Text),  # as in its link
    Column("via", Text, nullable=False),
    Column("client", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("seen", BigInteger, nullable=False),
    Column("idle_timeout", BigInteger, nullable=False),
    Column("expires", BigInteger, nullable=False),
    Index("console_sessions_digest", "digest", unique=True),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
    Column("time", BigInteger, nullable=False),
    Column("server", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("via", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Index("audit_log_time", "time"),
)

locks = Table(
    "node_locks",
    metadata,
    Column("certname", Text, primary_key=True),  # Empty for a freeze.
    Column("reason", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("since", BigInteger, nullable=False),
    Column("until", BigInteger),
)

# The nodes whose last compile failed.
compile_failures = Table(
    "compile_failures",
    metadata,
    Column("certname", Text, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("message", Text, nullable=False),
    Column("environment", Text),
    Column("version", Text),
    # The first of its compiles in a row that failed for this cause.
    Column("began", BigInteger, nullable=False),
    Column("began_version", Text),
)

# What the health webhook last said of each node that is not well.
alerted_health = Table(
    "alerted_health",
    metadata,
    Column("certname", Text, primary_key=True),
    Column("health", Text, nullable=False),
    Column("causes", Text, nullable=False, server_default="[]"),  # JSON: digests of why it fails
    Column("mended", BigInteger),  # when it was first seen to fail no more
)

# One row, by which servers take turns at the health webhook.
alert_state = Table(
    "alert_state",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("next_look", BigInteger, nullable=False),
    Column("noticed", BigInteger),  # when the oldest change that is due was first seen
    Column("last_told", Text, nullable=False),  # JSON: when each health was lately in a message
    Column("message", Text),  # one that the receiver has not taken yet
    Column("causes", Text, nullable=False, server_default="{}"),  # JSON: when each lasting cause of failure was told
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("touched", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("told", Text, nullable=False),  # JSON
)
