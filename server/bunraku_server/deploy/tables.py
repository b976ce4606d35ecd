"""The tables of deploys. Times are in milliseconds."""

from sqlalchemy import BigInteger, Column, Integer, MetaData, Table, Text, bindparam, or_

metadata = MetaData()

# What each environment is to be, on every server.
targets = Table(
    "deploy_targets",
    metadata,
    Column("environment", Text, primary_key=True),
    Column("stamp", BigInteger, nullable=False),
    Column("release", Text),
    Column("branch", Text),
    Column("source", Text),
)

# What each server has.
copies = Table(
    "deploy_copies",
    metadata,
    Column("server", Text, primary_key=True),
    Column("environment", Text, primary_key=True),
    Column("release", Text),
    Column("problem", Text),
    Column("seen", BigInteger, nullable=False),
)

# The nodes that are held in an environment, which stays for their sake.
pins = Table(
    "node_pins",
    metadata,
    Column("certname", Text, primary_key=True),
    Column("environment", Text, nullable=False),
    Column("until", BigInteger),
)
PIN_HOLDS = or_(pins.c.until.is_(None), pins.c.until > bindparam("now"))

# Branches that a server has been asked to deploy.
requests = Table(
    "deploy_requests",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
    Column("server", Text, nullable=False),
    Column("branch", Text, nullable=False),
)

history = Table(
    "deploys",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=True),
    Column("time", BigInteger, nullable=False),
    Column("server", Text, nullable=False),
    Column("environment", Text, nullable=False),
    Column("branch", Text, nullable=False),
    Column("result", Text, nullable=False),
    Column("commit", Text),
    Column("detail", Text, nullable=False),
)
