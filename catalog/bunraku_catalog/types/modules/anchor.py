"""anchor: a resource that only orders others."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("anchor", "")
