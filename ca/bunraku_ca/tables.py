"""The authority's records. Times are seconds since 1970, and serials are hexadecimal, as they may pass 64 bits."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text, false

metadata = MetaData()

# One row. Every change locks it first, which puts the changes of all servers in one order.
state = Table(
    "ca_state",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("next_serial", Text, nullable=False),
    Column("chain", Text, nullable=False),  # The signing CA, then its issuers up to the root.
    Column("chain_changed", Double, nullable=False),
    Column("crl", Text, nullable=False),
    Column("issuer_crls", Text, nullable=False),
    Column("crl_changed", Double, nullable=False),
    Column("crl_due", Double, nullable=False),
)

requests = Table(
    "ca_requests",
    metadata,
    Column("name", Text, primary_key=True),
    Column("pem", Text, nullable=False),
    Column("origin", Text),  # The address or network that sent it, if that is known.
)

certificates = Table(
    "ca_certificates",
    metadata,
    Column("serial", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("pem", Text, nullable=False),  # Empty for one that only an imported inventory knew.
    Column("issued", Double, nullable=False),
    Column("expires", Double, nullable=False),
    # False once renewed or cleaned. The row stays, so that revoking a name reaches all its certificates.
    Column("latest", Boolean, nullable=False),
    # A former CA signed it. The PEM says so too, but is too slow to read for a whole fleet.
    Column("replaced", Boolean, nullable=False, server_default=false()),
    Column("admin", Boolean, nullable=False, server_default=false()),  # Also in the PEM.
    # Has all that a list of the fleet reads, so that it need not step over the PEMs.
    Index("ca_certificates_name", "name", "latest", "replaced", "admin", "serial"),
)

revocations = Table(
    "ca_revocations",
    metadata,
    Column("serial", Text, primary_key=True),
    Column("revoked", Double, nullable=False),
)

# When each name was last revoked or cleaned here. That also reaches its certificates which have no row above.
revoked_names = Table(
    "ca_revoked_names",
    metadata,
    Column("name", Text, primary_key=True),
    Column("revoked", Double, nullable=False),
)

# A node that held one of these names could pose as a server.
server_names = Table("ca_server_names", metadata, Column("name", Text, primary_key=True))
