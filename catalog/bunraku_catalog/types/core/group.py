"""group: a local group."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "group",
    "allowdupe attribute_membership attributes auth_membership ensure forcelocal gid ia_load_module members provider "
    "system",
)
