"""The tables of jobs. Times are in milliseconds."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, MetaData, Table, Text

metadata = MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("noop", Boolean, nullable=False),
    Column("environment", Text),
    Column("concurrency", Integer, nullable=False),
    Column("max_failures", Integer),
    Column("timeout", BigInteger, nullable=False),
    # How long servers have worked on it, and when one last did. Its limits go by the first, so downtime does not count.
    Column("age", BigInteger, nullable=False),
    Column("touched", BigInteger, nullable=False),
    Index("jobs_state", "state"),
)

runs = Table(
    "job_runs",
    metadata,
    Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("certname", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("since", BigInteger, nullable=False),  # the job's age when the node was asked
    Column("detail", Text, nullable=False),
    Index("job_runs_state", "state", "job", "position"),
)
