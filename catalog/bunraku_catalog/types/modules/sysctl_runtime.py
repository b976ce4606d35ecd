"""sysctl_runtime: a parameter of the running kernel."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("sysctl_runtime", "provider val")
