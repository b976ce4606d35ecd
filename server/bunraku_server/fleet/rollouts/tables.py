"""The tables of rollouts. Times are in milliseconds."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, MetaData, Table, Text

metadata = MetaData()
_ID = BigInteger().with_variant(Integer, "sqlite")

rollouts = Table(
    "rollouts",
    metadata,
    Column("id", _ID, primary_key=True, autoincrement=True),
    Column("created", BigInteger, nullable=False),
    Column("environment", Text, nullable=False),
    # The environment again, until the rollout is over. So the database allows only one at a time.
    Column("holds", Text),
    Column("request", Text, nullable=False),  # JSON
    Column("state", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("planner", Text),  # the server that makes its plan
    Column("base", Text, nullable=False),  # the release that was live when it began
    Column("release", Text),
    Column("source", Text),
    Column("plan", Text, nullable=False),  # JSON
    Column("stage", Integer, nullable=False),
    Column("is_dry_run", Boolean, nullable=False),
    Column("job", Text),
    # It goes up whenever a node moves between the old code and the new.
    Column("revision", BigInteger, nullable=False),
    # How long servers have worked on its present step, and when one last did.
    Column("age", BigInteger, nullable=False),
    Column("touched", BigInteger, nullable=False),
    Index("rollouts_holds", "holds", unique=True),
)

nodes = Table(
    "rollout_nodes",
    metadata,
    Column("rollout", _ID, ForeignKey("rollouts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("certname", Text, primary_key=True),
    Column("stage", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("expected", Text, nullable=False),  # JSON: the resources that may change
    Column("is_always_noop", Boolean, nullable=False),
    Column("stored_catalog", Text),  # null unless the store may have its catalog from the rollout's release
    Index("rollout_nodes_stage", "rollout", "stage", "state"),
    Index("rollout_nodes_stored_catalog", "stored_catalog"),
)
