"""The filebucket's tables."""

from sqlalchemy import Column, Double, ForeignKey, LargeBinary, MetaData, Table, Text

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
    Column("stored", Double, nullable=False),
)
