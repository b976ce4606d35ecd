"""selmodule: an SELinux policy module. Puppet's packages bundle it."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("selmodule", "ensure provider selmoduledir selmodulepath syncversion")
