"""The filebucket's tables."""

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Index, LargeBinary, MetaData, Table, Text

metadata = MetaData()

contents = Table(
    "bucket_contents",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

entries = Table(
    "bucket_entries",
    metadata,
    Column("checksum", Text, primary_key=True),  # As the node named it: `{md5}…`, `{sha256}…`.
    Column("certname", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("sha256", Text, ForeignKey("bucket_contents.sha256"), nullable=False),
    Column("stored", Double, nullable=False),  # When the node last backed it up.
    Column("size", BigInteger, nullable=False, server_default="0"),
    Index("bucket_entries_certname", "certname", "size"),
    Index("bucket_entries_sha256", "sha256"),
)
