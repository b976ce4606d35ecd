"""sysctl: a kernel parameter in sysctl.conf."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("sysctl", "ensure provider target val")
