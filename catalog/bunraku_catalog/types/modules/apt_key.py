"""apt_key: a key in apt's keyring."""

from bunraku_catalog.types.declaring import declare, named_by

SCHEMA = declare(
    "apt_key",
    "content ensure options provider refresh server source weak_ssl",
    namevars=("id",),
    requires=named_by("File", "source"),
)
