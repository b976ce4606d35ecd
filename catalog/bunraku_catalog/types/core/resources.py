"""resources: purging of another type's unmanaged instances."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("resources", "purge unless_system_user unless_uid")
