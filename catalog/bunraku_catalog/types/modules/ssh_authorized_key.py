"""ssh_authorized_key: a key in authorized_keys."""

from bunraku_catalog.types.declaring import declare, named_by

SCHEMA = declare(
    "ssh_authorized_key",
    "drop_privileges ensure key options provider target type user",
    requires=named_by("User", "user"),
)
